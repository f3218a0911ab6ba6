// The extents to which structured.pad grows loops and operands.

#ifndef GRAFT_LINALG_REWRITING_PADDEDSHAPES_H
#define GRAFT_LINALG_REWRITING_PADDEDSHAPES_H

#include "Rewriting/ExtraIterations.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace graft {

/// Rounds up the loops that `options` names. A dynamic extent gives way to its
/// upper bound, unless `roundsAtRunTime`.
Result<PaddedLoops> planLoops(mlir::linalg::LinalgOp op,
                              const mlir::linalg::LinalgPaddingOptions &options,
                              bool roundsAtRunTime, const Target &target);

/// Enters in `options` the operand extents that `loops` call for; MLIR alone
/// would round each by itself, so that they could disagree. Returns whether
/// each operand gets a pad.
Result<llvm::SmallVector<bool>>
planOperands(mlir::RewriterBase &rewriter, mlir::linalg::LinalgOp op,
             const PaddedLoops &loops, bool roundsAtRunTime,
             mlir::linalg::LinalgPaddingOptions &options, const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_PADDEDSHAPES_H
