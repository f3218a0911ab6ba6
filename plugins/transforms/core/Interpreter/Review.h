// Mistakes that show in a schedule's text.

#ifndef GRAFT_CORE_INTERPRETER_REVIEW_H
#define GRAFT_CORE_INTERPRETER_REVIEW_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Whether `step` changes the payload itself, and not only through the steps
/// that it holds or calls.
bool changesPayloadItself(mlir::Operation *step);

/// Whether `step` does so without the promise of a twin.
bool hasNoTwin(mlir::Operation *step);

/// Warns if `step` looks for payload ops by a name that no op has.
void warnOfUnknownOps(mlir::Operation *step);

/// Reviews the named sequences that `entry` can reach, and returns them. Warns
/// of misspelt op names. Fails, with an error, on recursion, on calls nested
/// too deep, on an op that is no step, and if `strict` on a step with no twin.
mlir::FailureOr<llvm::SmallVector<mlir::Operation *>>
reviewSchedule(mlir::Operation *entry, bool strict);

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_REVIEW_H
