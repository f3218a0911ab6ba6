// Making an scf.for or affine.for take several iterations at a time.

#ifndef GRAFT_SCF_UNROLL_UNROLLING_H
#define GRAFT_SCF_UNROLL_UNROLLING_H

#include "graft/Target.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

namespace graft {

/// Builds, at the insertion point, the counter of the iteration that comes
/// `copy` after the one at `counter`.
using Advance =
    llvm::function_ref<mlir::Value(mlir::Value counter, int64_t copy)>;

/// Puts `factor` iterations into the body of a loop whose step already spans
/// them. Returns the loop, or the one that replaces it.
using Repeat = llvm::function_ref<mlir::LoopLikeOpInterface(
    mlir::RewriterBase &, mlir::LoopLikeOpInterface loop, int64_t factor,
    Advance)>;

/// Unrolls `loop` by `factor`, or by its trip count if that is lower. A second
/// loop takes the iterations left over, and a loop that runs once is inlined.
Outcome unroll(mlir::RewriterBase &rewriter, mlir::Operation *loop,
               int64_t factor, Repeat repeat, const Target &target);

} // namespace graft

#endif // GRAFT_SCF_UNROLL_UNROLLING_H
