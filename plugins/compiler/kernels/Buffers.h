// Which memory an op on buffers touches.

#ifndef GRAFT_KERNELS_BUFFERS_H
#define GRAFT_KERNELS_BUFFERS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// Whether two memrefs may share an element. Distinct arguments of a function
/// are assumed not to.
bool mayShareMemory(mlir::Value a, mlir::Value b);

/// The memrefs that the body of `op` reads by itself, as a gather does; nothing
/// if it has any other effect.
std::optional<llvm::SmallVector<mlir::Value>>
getReadsOfBody(mlir::linalg::LinalgOp op);

} // namespace graft

#endif // GRAFT_KERNELS_BUFFERS_H
