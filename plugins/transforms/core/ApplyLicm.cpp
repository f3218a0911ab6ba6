#include "graft/Analysis/Hoisting.h"

#include "ApplyLicm.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::ApplyLicmOp::applyToOne(TransformRewriter &rewriter,
                                     LoopLikeOpInterface loop, ResultList &,
                                     Target &target) {
  hoistInvariantOps(rewriter, loop, target.checksMeaning());
  return Outcome::success();
}
