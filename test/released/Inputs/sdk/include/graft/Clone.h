// Cloning an op with other result types.

#ifndef GRAFT_CLONE_H
#define GRAFT_CLONE_H

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace graft {

/// Returns a detached clone of `op`, with its attributes and properties, and
/// with the operands and regions that `options` asks for.
///
/// With `types`, the clone has results of those types, however many, and the
/// results of `op` are not entered in `mapping`. Without, it is a plain clone.
mlir::Operation *cloneWithResultTypes(mlir::Operation *op,
                                      std::optional<mlir::TypeRange> types,
                                      mlir::IRMapping &mapping,
                                      mlir::Operation::CloneOptions options =
                                          mlir::Operation::CloneOptions::all());

} // namespace graft

#endif // GRAFT_CLONE_H
