#include "Hoisting/CarriedValues.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "VectorBroadcasts.ops.inc"

using namespace mlir;
using namespace graft;

/// Fails unless `argument` is only extracted from, to get what was broadcast.
static LogicalResult hoistBroadcast(RewriterBase &rewriter, scf::ForOp loop,
                                    BlockArgument argument) {
  if (!argument.hasOneUse())
    return failure();
  auto extract = dyn_cast<vector::ExtractOp>(*argument.user_begin());
  auto broadcast = loop.getTiedLoopYieldedValue(argument)
                       ->get()
                       .getDefiningOp<vector::BroadcastOp>();
  if (!extract || extract->getParentOp() != loop || !broadcast ||
      !broadcast->hasOneUse() ||
      broadcast.getSourceType() != extract.getType() ||
      !llvm::all_of(extract.getDynamicPosition(), [&](Value position) {
        return loop.isDefinedOutsideOfLoop(position);
      }))
    return failure();

  Value init = loop.getTiedLoopInit(argument)->get();
  rewriter.setInsertionPoint(loop);
  Value part = vector::ExtractOp::create(rewriter, extract.getLoc(), init,
                                         extract.getMixedPosition());
  auto restore = [&](Value result) -> Value {
    Location loc = broadcast.getLoc();
    Value whole =
        vector::BroadcastOp::create(rewriter, loc, init.getType(), result);
    if (isKnownToIterate(loop))
      return whole;
    return arith::SelectOp::create(
        rewriter, loc, createEntryTest(rewriter, loop), whole, init);
  };
  carryInstead(rewriter, loop, argument, part, broadcast.getSource(), restore);
  rewriter.eraseOp(broadcast);
  rewriter.replaceAllUsesWith(extract.getResult(), argument);
  rewriter.eraseOp(extract);
  return success();
}

Outcome ops::HoistRedundantVectorBroadcastsOp::applyToOne(
    TransformRewriter &rewriter, Operation *op, ResultList &results, Target &) {
  SmallVector<LoopLikeOpInterface> loops;
  op->walk([&](LoopLikeOpInterface loop) { loops.push_back(loop); });
  for (LoopLikeOpInterface loop : loops) {
    hoistInvariantOps(rewriter, loop);
    if (auto counted = dyn_cast<scf::ForOp>(*loop))
      for (BlockArgument argument : counted.getRegionIterArgs())
        while (succeeded(hoistBroadcast(rewriter, counted, argument))) {
        }
  }
  results.push_back(op);
  return Outcome::success();
}
