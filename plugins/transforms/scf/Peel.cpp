#include "Counter.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/Utils/AffineCanonicalizationUtils.h"

#include "Peel.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether affine expressions mean on the bounds what the loop means.
static bool hasAffineBounds(scf::ForOp loop) {
  return loop.getLowerBound().getType().isIndex() && !loop.getUnsignedCmp();
}

/// The length of the partial step, in the symbols lower bound, upper bound,
/// step.
static AffineExpr getExcess(MLIRContext *context) {
  AffineExpr lower, upper, step;
  bindSymbols(context, lower, upper, step);
  return (upper - lower) % step;
}

static bool hasWholeStepsOnly(scf::ForOp loop, const Counter &counter) {
  if (counter.getTripCount() == 0 || (counter.step && *counter.step == 1))
    return true;
  if (counter.getTripCount())
    return (*counter.upper - *counter.lower) % *counter.step == 0;
  if (!hasAffineBounds(loop))
    return false;
  AffineMap excess = AffineMap::get(0, 3, getExcess(loop.getContext()));
  SmallVector<Value> operands = {loop.getLowerBound(), loop.getUpperBound(),
                                 loop.getStep()};
  affine::fullyComposeAffineMapAndOperands(&excess, &operands);
  return excess.getResult(0) == 0;
}

static Value buildEndOfWholeSteps(OpBuilder &builder, scf::ForOp loop,
                                  const Counter &counter) {
  Location loc = loop.getLoc();
  Value upper = buildClampedUpperBound(builder, loop, counter);
  // From a negative start, the range might not fit in a signed index.
  if (hasAffineBounds(loop) && !counter.getTripCount() &&
      isNonNegative(loop.getLowerBound()))
    return builder.createOrFold<affine::AffineApplyOp>(
        loc,
        AffineMap::get(0, 3,
                       builder.getAffineSymbolExpr(1) -
                           getExcess(loop.getContext())),
        ValueRange{loop.getLowerBound(), upper, loop.getStep()});
  Value range =
      builder.createOrFold<arith::SubIOp>(loc, upper, loop.getLowerBound());
  Value excess =
      builder.createOrFold<arith::RemUIOp>(loc, range, loop.getStep());
  return builder.createOrFold<arith::SubIOp>(loc, upper, excess);
}

static void simplifyMinMax(RewriterBase &rewriter, scf::ForOp loop, Value upper,
                           bool hasWholeSteps) {
  loop.walk([&](Operation *op) {
    if (isa<affine::AffineMinOp, affine::AffineMaxOp>(op))
      (void)scf::rewritePeeledMinMaxOp(rewriter, op, loop.getInductionVar(),
                                       upper, loop.getStep(), hasWholeSteps);
  });
}

static scf::ForOp peelLast(RewriterBase &rewriter, scf::ForOp loop,
                           const Counter &counter) {
  Value upper = loop.getUpperBound();
  scf::ForOp last = splitOffTail(rewriter, loop,
                                 buildEndOfWholeSteps(rewriter, loop, counter));
  if (hasAffineBounds(loop)) {
    simplifyMinMax(rewriter, loop, upper, /*hasWholeSteps=*/true);
    simplifyMinMax(rewriter, last, upper, /*hasWholeSteps=*/false);
  }
  return last;
}

static Value buildEndOfFirstStep(OpBuilder &builder, scf::ForOp loop,
                                 const Counter &counter) {
  Location loc = loop.getLoc();
  Value lower = loop.getLowerBound();
  Value end =
      hasAffineBounds(loop)
          ? builder.createOrFold<affine::AffineApplyOp>(
                loc,
                AffineMap::get(0, 2,
                               builder.getAffineSymbolExpr(0) +
                                   builder.getAffineSymbolExpr(1)),
                ValueRange{lower, loop.getStep()})
          : builder.createOrFold<arith::AddIOp>(loc, lower, loop.getStep());
  if (hasOrderedBounds(loop, counter, /*strictly=*/true))
    return end;
  Value runs = createEntryTest(builder, loop);
  return arith::SelectOp::create(builder, loc, runs, end, lower);
}

Outcome ops::PeelOp::applyToOne(TransformRewriter &rewriter, scf::ForOp loop,
                                ResultList &results, Target &target) {
  GRAFT_TRY(Counter counter, Counter::read(loop, target));
  if (getPeelFront() ? counter.getTripCount().value_or(2) < 2
                     : hasWholeStepsOnly(loop, counter)) {
    if (getFailIfAlreadyDivisible())
      return target.refuse("expected an iteration to peel, got a loop with ")
             << (getPeelFront() ? "at most one" : "whole steps only");
    results.push_back(loop);
    results.push_back(ResultList::Entry());
  } else if (getPeelFront()) {
    GRAFT_CHECK(requireNoAffineUser(loop.getResults(), target));
    results.push_back(splitOffTail(
        rewriter, loop, buildEndOfFirstStep(rewriter, loop, counter)));
    results.push_back(loop);
  } else {
    results.push_back(loop);
    results.push_back(peelLast(rewriter, loop, counter));
  }
  return Outcome::success();
}
