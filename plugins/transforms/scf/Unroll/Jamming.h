// Interleaving several iterations of a loop, run by run.
//
//   for i step 2 {      A run is a stretch of ops between inner loops. Each is
//     A(i); A(i + 1)    followed by its copies, and an inner loop carries the
//     for j {           values of all copies.
//       B(i, j); B(i + 1, j)
//     }
//     C(i); C(i + 1)
//   }

#ifndef GRAFT_SCF_UNROLL_JAMMING_H
#define GRAFT_SCF_UNROLL_JAMMING_H

#include "Unroll/Unrolling.h"

namespace graft {

/// The body of `loop` in order, in parts: each a run, or one inner loop.
llvm::SmallVector<llvm::SmallVector<mlir::Operation *>>
splitBody(mlir::Operation *loop);

/// Whether `op`, of a loop's body, is an inner loop that the copies share.
bool isJammed(mlir::Operation *op);

/// The op that accumulates into what `loop` carries at `position`, perhaps in
/// an inner loop, if that is a reduction which can be computed in parts.
mlir::Operation *findCarriedCombiner(mlir::LoopLikeOpInterface loop,
                                     unsigned position);

/// A Repeat. A carried value that is no reduction passes from copy to copy.
mlir::LoopLikeOpInterface jamBody(mlir::RewriterBase &rewriter,
                                  mlir::LoopLikeOpInterface loop,
                                  int64_t factor, Advance advance);

} // namespace graft

#endif // GRAFT_SCF_UNROLL_JAMMING_H
