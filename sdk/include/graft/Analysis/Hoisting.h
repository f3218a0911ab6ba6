// Which ops may move in front of their loop.

#ifndef GRAFT_ANALYSIS_HOISTING_H
#define GRAFT_ANALYSIS_HOISTING_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace graft {

/// The ops of the body of `loop` that run whenever the body does: those before
/// the first that may not return, such as a call or an assertion.
llvm::DenseSet<mlir::Operation *>
findUnconditionalOps(mlir::LoopLikeOpInterface loop);

/// Moves in front of `loop` the pure ops that it does not change. With
/// `checksMeaning`, one that may trap moves only if it runs whenever `loop`
/// does.
void hoistInvariantOps(mlir::RewriterBase &rewriter,
                       mlir::LoopLikeOpInterface loop,
                       bool checksMeaning = true);

} // namespace graft

#endif // GRAFT_ANALYSIS_HOISTING_H
