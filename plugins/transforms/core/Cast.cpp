#include "Cast.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::CastOp::applyToOne(TransformRewriter &, Operation *op,
                                ResultList &results, Target &) {
  GRAFT_CHECK(getOutput().getType().checkPayload(getLoc(), op));
  results.push_back(op);
  return Outcome::success();
}
