// What the arguments of a schedule's entry point are bound to.

#ifndef GRAFT_CORE_INTERPRETER_BINDINGS_H
#define GRAFT_CORE_INTERPRETER_BINDINGS_H

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace graft {

using Bindings = mlir::RaggedArray<mlir::transform::MappedValue>;

/// The first row is the op in `anchor` whose `transform.target_tag` is `tag`,
/// or `anchor` itself if `tag` is empty. Each of `trailing` gives a further
/// row: `name` the ops of that name, `^name` their results, `#1;2` integers.
mlir::FailureOr<Bindings> bindArguments(mlir::Operation *anchor,
                                        llvm::StringRef tag,
                                        llvm::ArrayRef<std::string> trailing);

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_BINDINGS_H
