#include "Unroll/Unrolling.h"

#include "Counter.h"
#include "Inlining.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using namespace graft;
using affine::AffineForOp;

static bool hasNothingToRepeat(Operation *loop) {
  return loop->getNumResults() == 0 &&
         llvm::hasSingleElement(loop->getRegion(0).front());
}

static Outcome refuseStep(int64_t factor, const Target &target) {
  return target.refuse("expected a step that fits in 64 bits when multiplied "
                       "by " +
                       Twine(factor) + ", got a longer one");
}

//===----------------------------------------------------------------------===//
// scf.for
//===----------------------------------------------------------------------===//

static uint64_t getBits(Value constant) {
  return *getConstantIntValue(constant);
}

/// Where the last whole group of `factor` iterations ends.
static Value buildEndOfGroups(OpBuilder &builder, scf::ForOp loop,
                              const Counter &counter, int64_t factor) {
  Value lower = loop.getLowerBound(), step = loop.getStep();
  if (std::optional<int64_t> trips = counter.getTripCount())
    return buildConstant(builder, loop.getLoc(), step.getType(),
                         getBits(lower) +
                             getBits(step) * (*trips - *trips % factor));

  ImplicitLocOpBuilder b(loop.getLoc(), builder);
  Value range =
      arith::SubIOp::create(b, buildClampedUpperBound(b, loop, counter), lower);
  // An index has bits to spare; other counters may need them all.
  bool hasRoom = step.getType().isIndex() && !counter.isUnsigned;
  Value trips;
  if (hasRoom) {
    Value slack = arith::SubIOp::create(
        b, step, buildConstant(b, loop.getLoc(), step.getType(), 1));
    trips =
        arith::DivUIOp::create(b, arith::AddIOp::create(b, range, slack), step);
  } else {
    trips = arith::CeilDivUIOp::create(b, range, step);
  }
  Value size = buildConstant(b, loop.getLoc(), step.getType(), factor);
  Value rest = hasRoom ? arith::RemSIOp::create(b, trips, size).getResult()
                       : arith::RemUIOp::create(b, trips, size).getResult();
  Value grouped = arith::SubIOp::create(b, trips, rest);
  return arith::AddIOp::create(b, lower,
                               arith::MulIOp::create(b, grouped, step));
}

static Outcome unrollFor(RewriterBase &rewriter, scf::ForOp loop,
                         int64_t factor, Repeat repeat, const Target &target) {
  GRAFT_TRY(Counter counter, Counter::read(loop, target));
  std::optional<int64_t> trips = counter.getTripCount();
  factor = std::min(factor, trips.value_or(factor));
  if (trips == 1)
    inlineBody(rewriter, loop, loop.getLowerBound());
  if (factor <= 1 || hasNothingToRepeat(loop))
    return Outcome::success();
  GRAFT_CHECK(checkCopiesWithinLimit(loop, factor, target));

  bool runsOnce = trips && *trips / factor == 1;
  bool stepFits = counter.step ? counter.fitsSigned(*counter.step * factor)
                               : counter.width == 64;
  if (!stepFits && !runsOnce) {
    if (counter.step && *counter.step * factor > llvm::maxIntN(64))
      return refuseStep(factor, target);
    widenCounter(rewriter, loop);
    counter.width = 64;
    counter.isUnsigned = false;
  }

  Location loc = loop.getLoc();
  Value step = loop.getStep();
  rewriter.setInsertionPoint(loop);
  Value end = trips && *trips % factor == 0
                  ? nullptr
                  : buildEndOfGroups(rewriter, loop, counter, factor);
  Value longStep =
      counter.step
          ? buildConstant(rewriter, loop.getLoc(), step.getType(),
                          getBits(step) * factor)
          : arith::MulIOp::create(
                rewriter, loc, step,
                buildConstant(rewriter, loop.getLoc(), step.getType(), factor));
  if (end) {
    scf::ForOp tail = splitOffTail(rewriter, loop, end);
    if (trips && *trips % factor == 1)
      inlineBody(rewriter, tail, end);
  }

  rewriter.modifyOpInPlace(loop, [&] { loop.setStep(longStep); });
  auto advance = [&](Value from, int64_t copy) -> Value {
    Value offset = arith::MulIOp::create(
        rewriter, loc, step,
        buildConstant(rewriter, loc, step.getType(), copy));
    return arith::AddIOp::create(rewriter, loc, from, offset);
  };
  loop = cast<scf::ForOp>(*repeat(rewriter, loop, factor, advance));
  if (runsOnce)
    inlineBody(rewriter, loop, loop.getLowerBound());
  return Outcome::success();
}

//===----------------------------------------------------------------------===//
// affine.for
//===----------------------------------------------------------------------===//

namespace {

/// The bounds of an affine.for over one list of operands.
struct AffineBounds {
  explicit AffineBounds(AffineForOp loop) : step(loop.getStepAsInt()) {
    AffineMap from = loop.getLowerBoundMap(), to = loop.getUpperBoundMap();
    ValueRange first = loop.getLowerBoundOperands();
    ValueRange second = loop.getUpperBoundOperands();
    for (ValueRange part : {first.take_front(from.getNumDims()),
                            second.take_front(to.getNumDims()),
                            first.drop_front(from.getNumDims()),
                            second.drop_front(to.getNumDims())})
      llvm::append_range(operands, part);
    to = to.shiftDims(from.getNumDims()).shiftSymbols(from.getNumSymbols());
    SmallVector<AffineExpr> all(from.getResults());
    llvm::append_range(all, to.getResults());
    map = AffineMap::get(to.getNumDims(), to.getNumSymbols(), all,
                         loop.getContext());
    affine::fullyComposeAffineMapAndOperands(&map, &operands);
    affine::canonicalizeMapAndOperands(&map, &operands);
    for (AffineExpr lower : map.getResults().take_front(from.getNumResults()))
      for (AffineExpr upper : map.getResults().drop_front(from.getNumResults()))
        trips.push_back(simplifyAffineExpr((upper - lower).ceilDiv(step),
                                           map.getNumDims(),
                                           map.getNumSymbols()));
  }

  std::optional<int64_t> getTripCount() const {
    int64_t least = std::numeric_limits<int64_t>::max();
    for (AffineExpr count : trips)
      if (auto constant = dyn_cast<AffineConstantExpr>(count))
        least = std::clamp<int64_t>(constant.getValue(), 0, least);
    if (least == 0 || llvm::all_of(trips, llvm::IsaPred<AffineConstantExpr>))
      return least;
    return std::nullopt;
  }

  /// `results` as a map, with only the operands that it uses.
  std::pair<AffineMap, SmallVector<Value>>
  get(ArrayRef<AffineExpr> results) const {
    AffineMap bound = simplifyAffineMap(AffineMap::get(
        map.getNumDims(), map.getNumSymbols(), results, map.getContext()));
    SmallVector<Value> used = operands;
    affine::canonicalizeMapAndOperands(&bound, &used);
    return {bound, used};
  }

  int64_t step;
  /// The lower bounds, then the upper.
  AffineMap map;
  SmallVector<Value> operands;
  /// The loop runs as often as the least of these says, or never.
  SmallVector<AffineExpr> trips;
};

} // namespace

static void inlineIfSingleStart(RewriterBase &rewriter, AffineForOp loop) {
  if (loop.getLowerBoundMap().getNumResults() != 1)
    return;
  rewriter.setInsertionPoint(loop);
  inlineBody(rewriter, loop,
             rewriter.createOrFold<affine::AffineApplyOp>(
                 loop.getLoc(), loop.getLowerBoundMap(),
                 loop.getLowerBoundOperands()));
}

/// Ends `loop` after its last whole group of `factor` iterations, and returns a
/// copy after it that does the rest.
static AffineForOp splitOffRest(RewriterBase &rewriter, AffineForOp loop,
                                const AffineBounds &bounds, int64_t factor) {
  AffineExpr lower = bounds.map.getResult(0), trips = bounds.trips.front();
  AffineExpr end = lower + (trips - trips % factor) * bounds.step;
  // With a negative count, `end` lies below the lower bound.
  auto [start, startOperands] =
      bounds.getTripCount() ? bounds.get(end) : bounds.get({end, lower});
  auto [stop, stopOperands] = bounds.get(end);

  rewriter.setInsertionPointAfter(loop);
  auto tail = cast<AffineForOp>(rewriter.clone(*loop));
  rewriter.replaceAllUsesWith(loop.getResults(), tail.getResults());
  rewriter.modifyOpInPlace(tail, [&] {
    tail.setLowerBound(startOperands, start);
    for (auto [init, result] :
         llvm::zip(tail.getInitsMutable(), loop.getResults()))
      init.set(result);
  });
  rewriter.modifyOpInPlace(loop,
                           [&] { loop.setUpperBound(stopOperands, stop); });
  return tail;
}

/// With a min or max bound, no affine map says where the last whole group of
/// iterations ends. So a new loop steps from group to group, and runs `loop`
/// over each whole one and a copy of it over the last.
static void separateWholeGroups(RewriterBase &rewriter, AffineForOp loop,
                                int64_t longStep) {
  Location loc = loop.getLoc();
  AffineMap upper = loop.getUpperBoundMap();
  rewriter.setInsertionPoint(loop);
  auto groups = AffineForOp::create(
      rewriter, loc, loop.getLowerBoundOperands(), loop.getLowerBoundMap(),
      loop.getUpperBoundOperands(), upper, longStep, loop.getInits(),
      [](OpBuilder &, Location, Value, ValueRange) {});
  rewriter.replaceAllUsesWith(loop.getResults(), groups.getResults());
  Value start = groups.getInductionVar();
  AffineExpr first = rewriter.getAffineDimExpr(0);

  SmallVector<AffineExpr> slack;
  for (AffineExpr end : upper.shiftDims(1).getResults())
    slack.push_back(end - first - (longStep - loop.getStepAsInt() + 1));
  SmallVector<Value> operands = {start};
  llvm::append_range(operands, loop.getUpperBoundOperands());
  auto isWhole = IntegerSet::get(upper.getNumDims() + 1, upper.getNumSymbols(),
                                 slack, SmallVector<bool>(slack.size(), false));
  rewriter.setInsertionPointToEnd(groups.getBody());
  auto choice = affine::AffineIfOp::create(rewriter, loc, loop.getResultTypes(),
                                           isWhole, operands,
                                           /*withElseRegion=*/true);
  affine::AffineYieldOp::create(rewriter, loc, choice.getResults());

  rewriter.modifyOpInPlace(loop, [&] {
    loop.setLowerBound(start, AffineMap::get(1, 0, first));
    for (auto [init, carried] :
         llvm::zip(loop.getInitsMutable(), groups.getRegionIterArgs()))
      init.set(carried);
  });
  auto fill = [&](Block *branch, Operation *part) {
    rewriter.setInsertionPointToEnd(branch);
    if (branch->empty())
      affine::AffineYieldOp::create(rewriter, loc, part->getResults());
    rewriter.moveOpBefore(part, branch->getTerminator());
  };
  rewriter.setInsertionPoint(loop);
  fill(choice.getElseBlock(), rewriter.clone(*loop));
  fill(choice.getThenBlock(), loop);
  rewriter.modifyOpInPlace(loop, [&] {
    loop.setUpperBound(start, AffineMap::get(1, 0, first + longStep));
  });
}

static Outcome unrollFor(RewriterBase &rewriter, AffineForOp loop,
                         int64_t factor, Repeat repeat, const Target &target) {
  AffineBounds bounds(loop);
  std::optional<int64_t> trips = bounds.getTripCount();
  factor = std::min(factor, trips.value_or(factor));
  if (trips == 1)
    inlineIfSingleStart(rewriter, loop);
  if (factor <= 1 || hasNothingToRepeat(loop))
    return Outcome::success();
  GRAFT_CHECK(checkCopiesWithinLimit(loop, factor, target));
  int64_t longStep = 0;
  if (llvm::MulOverflow(bounds.step, factor, longStep))
    return refuseStep(factor, target);

  bool divides = trips ? *trips % factor == 0
                       : llvm::all_of(bounds.trips, [&](AffineExpr count) {
                           return count.isMultipleOf(factor);
                         });
  if (!divides && bounds.trips.size() > 1) {
    separateWholeGroups(rewriter, loop, longStep);
    trips = factor;
  } else if (!divides) {
    AffineForOp tail = splitOffRest(rewriter, loop, bounds, factor);
    if (trips && *trips % factor == 1)
      inlineIfSingleStart(rewriter, tail);
  }

  rewriter.modifyOpInPlace(loop, [&] { loop.setStep(longStep); });
  Location loc = loop.getLoc();
  auto advance = [&](Value from, int64_t copy) -> Value {
    AffineExpr next = rewriter.getAffineDimExpr(0) + copy * bounds.step;
    return affine::AffineApplyOp::create(rewriter, loc,
                                         AffineMap::get(1, 0, next), from);
  };
  loop = cast<AffineForOp>(*repeat(rewriter, loop, factor, advance));
  if (trips && *trips / factor == 1)
    inlineIfSingleStart(rewriter, loop);
  return Outcome::success();
}

Outcome graft::unroll(RewriterBase &rewriter, Operation *loop, int64_t factor,
                      Repeat repeat, const Target &target) {
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    return unrollFor(rewriter, counted, factor, repeat, target);
  return unrollFor(rewriter, cast<AffineForOp>(loop), factor, repeat, target);
}
