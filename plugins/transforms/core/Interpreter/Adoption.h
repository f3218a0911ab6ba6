// Putting twins in place of upstream ops.

#ifndef GRAFT_CORE_INTERPRETER_ADOPTION_H
#define GRAFT_CORE_INTERPRETER_ADOPTION_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Replaces each `transform.X` in `schedule` for which a `transform.graft.X` is
/// registered. A structured matcher is replaced whole or not at all. Fails,
/// with an error, if a twin's verifier rejects what the op was given.
///
/// A twin has the attributes, regions, results and operand groups of its
/// upstream op, and may add one last operand group, for `params(...)`.
mlir::LogicalResult adoptTwins(mlir::Operation *schedule);

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_ADOPTION_H
