// The checks that ApplyToEach makes, for ops that implement `apply` themselves.

#ifndef GRAFT_CHECKS_H
#define GRAFT_CHECKS_H

#include "graft/Outcome.h"
#include "graft/ResultList.h"

namespace graft {

/// Fails definitely if `targets`, which are about to be consumed in order, list
/// an op twice, or before an op nested in it. Takes time linear in the targets
/// and their distinct ancestors.
Outcome checkNestedConsumption(mlir::Operation *transformOp,
                               llvm::ArrayRef<mlir::Operation *> targets);

/// Fails definitely unless `results` has one entry for each result of
/// `transformOp`, of that result's kind, and either no null or only nulls.
Outcome checkResults(mlir::Operation *transformOp, mlir::Location targetLoc,
                     const ResultList &results);

/// Sets each result of `transformOp` to its entries in `lists`, in order,
/// leaving out nulls. Every list must have passed checkResults.
void setResults(mlir::Operation *transformOp, llvm::ArrayRef<ResultList> lists,
                mlir::transform::TransformResults &results);

} // namespace graft

#endif // GRAFT_CHECKS_H
