// Which ops may move in front of their loop.

#ifndef GRAFT_ANALYSIS_HOISTING_H
#define GRAFT_ANALYSIS_HOISTING_H

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace graft {

/// Whether `value` is defined in a region of `scope`, at any depth.
bool isDefinedIn(mlir::Operation *scope, mlir::Value value);

/// Whether control may never get past `op`: it is, or holds, a call, an
/// assertion or an op of unknown effects.
bool mayNotReturn(mlir::Operation *op);

/// The ops of the body of `loop` that run whenever the body does: those before
/// the first that may not return.
llvm::DenseSet<mlir::Operation *>
findUnconditionalOps(mlir::LoopLikeOpInterface loop);

/// Moves in front of `loop` the pure ops that it does not change. With
/// `checksMeaning`, one that may trap moves only if it runs whenever `loop`
/// does.
void hoistInvariantOps(mlir::RewriterBase &rewriter,
                       mlir::LoopLikeOpInterface loop,
                       bool checksMeaning = true);

/// Creates the test whether `loop`, an scf.for or an affine.for, runs its body.
/// The bounds are looked up in `mapping`.
mlir::Value createEntryTest(mlir::OpBuilder &builder,
                            mlir::LoopLikeOpInterface loop,
                            const mlir::IRMapping &mapping = {});

/// Puts `op` in an scf.if on `condition`. `buildOtherwise` fills the other
/// branch, and returns what stands for the results of `op` there. It may be
/// null if there are none.
void runOnlyIf(mlir::RewriterBase &rewriter, mlir::Operation *op,
               mlir::Value condition,
               llvm::function_ref<mlir::ValueRange()> buildOtherwise);

/// Puts `loop` in an scf.if on its entry test, so that what is then placed
/// next to it runs only if it does.
void guardLoop(mlir::RewriterBase &rewriter, mlir::LoopLikeOpInterface loop);

} // namespace graft

#endif // GRAFT_ANALYSIS_HOISTING_H
