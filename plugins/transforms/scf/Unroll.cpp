#include "Counter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

#include "Unroll.ops.inc"

using namespace mlir;
using namespace graft;
using affine::AffineForOp;

/// Appends `factor - 1` copies of `body` to it, each continuing from the one
/// before. `advance` builds the counter for the copy of that number.
static void repeatBody(RewriterBase &rewriter, Block *body, int64_t factor,
                       function_ref<Value(int64_t)> advance) {
  Operation *yield = body->getTerminator();
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(body->without_terminator()));
  Value counter = body->getArgument(0);
  bool isCounterUsed = !counter.use_empty();
  SmallVector<Value> carried(yield->getOperands());
  rewriter.setInsertionPoint(yield);
  for (int64_t copy = 1; copy < factor; ++copy) {
    IRMapping mapping;
    mapping.map(body->getArguments().drop_front(), carried);
    if (isCounterUsed)
      mapping.map(counter, advance(copy));
    for (Operation *op : ops)
      rewriter.clone(*op, mapping);
    for (auto [value, yielded] : llvm::zip(carried, yield->getOperands()))
      value = mapping.lookupOrDefault(yielded);
  }
  rewriter.modifyOpInPlace(yield, [&] { yield->setOperands(carried); });
}

/// Replaces a loop that runs once, at `counter`, with its body.
static void inlineBody(RewriterBase &rewriter, LoopLikeOpInterface loop,
                       Value counter) {
  Block *body = &loop->getRegion(0).front();
  Operation *yield = body->getTerminator();
  SmallVector<Value> arguments = {counter};
  llvm::append_range(arguments, loop.getInits());
  rewriter.inlineBlockBefore(body, loop, arguments);
  rewriter.replaceOp(loop, yield->getOperands());
  rewriter.eraseOp(yield);
}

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

/// A constant of the counter's type, from the low bits of `value`.
static Value buildConstant(OpBuilder &builder, scf::ForOp loop,
                           const Counter &counter, uint64_t value) {
  APInt bits = APInt(64, value).trunc(counter.width);
  return arith::ConstantOp::create(
      builder, loop.getLoc(), IntegerAttr::get(loop.getStep().getType(), bits));
}

static uint64_t getBits(Value constant) {
  return *getConstantIntValue(constant);
}

/// Where the last whole group of `factor` iterations ends.
static Value buildEndOfGroups(OpBuilder &builder, scf::ForOp loop,
                              const Counter &counter, int64_t factor) {
  Value lower = loop.getLowerBound(), step = loop.getStep();
  if (std::optional<int64_t> trips = counter.getTripCount())
    return buildConstant(builder, loop, counter,
                         getBits(lower) +
                             getBits(step) * (*trips - *trips % factor));

  ImplicitLocOpBuilder b(loop.getLoc(), builder);
  Value range =
      arith::SubIOp::create(b, buildClampedUpperBound(b, loop, counter), lower);
  // An index has bits to spare; other counters may need them all.
  bool hasRoom = step.getType().isIndex() && !counter.isUnsigned;
  Value trips;
  if (hasRoom) {
    Value slack =
        arith::SubIOp::create(b, step, buildConstant(b, loop, counter, 1));
    trips =
        arith::DivUIOp::create(b, arith::AddIOp::create(b, range, slack), step);
  } else {
    trips = arith::CeilDivUIOp::create(b, range, step);
  }
  Value size = buildConstant(b, loop, counter, factor);
  Value rest = hasRoom ? arith::RemSIOp::create(b, trips, size).getResult()
                       : arith::RemUIOp::create(b, trips, size).getResult();
  Value grouped = arith::SubIOp::create(b, trips, rest);
  return arith::AddIOp::create(b, lower,
                               arith::MulIOp::create(b, grouped, step));
}

static Outcome unroll(RewriterBase &rewriter, scf::ForOp loop, int64_t factor,
                      const Target &target) {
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
          ? buildConstant(rewriter, loop, counter, getBits(step) * factor)
          : arith::MulIOp::create(
                rewriter, loc, step,
                buildConstant(rewriter, loop, counter, factor));
  if (end) {
    scf::ForOp tail = splitOffTail(rewriter, loop, end);
    if (trips && *trips % factor == 1)
      inlineBody(rewriter, tail, end);
  }

  rewriter.modifyOpInPlace(loop, [&] { loop.setStep(longStep); });
  repeatBody(rewriter, loop.getBody(), factor, [&](int64_t copy) -> Value {
    Value offset = arith::MulIOp::create(
        rewriter, loc, step, buildConstant(rewriter, loop, counter, copy));
    return arith::AddIOp::create(rewriter, loc, loop.getInductionVar(), offset);
  });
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

static Outcome unroll(RewriterBase &rewriter, AffineForOp loop, int64_t factor,
                      const Target &target) {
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
  if (!divides && bounds.trips.size() > 1)
    return target.refuse("expected a multiple of " + Twine(factor) +
                         " iterations in a loop with a min or max bound, got a "
                         "count that may leave some over");
  if (!divides) {
    AffineForOp tail = splitOffRest(rewriter, loop, bounds, factor);
    if (trips && *trips % factor == 1)
      inlineIfSingleStart(rewriter, tail);
  }

  rewriter.modifyOpInPlace(loop, [&] { loop.setStep(longStep); });
  repeatBody(rewriter, loop.getBody(), factor, [&](int64_t copy) -> Value {
    AffineExpr next = rewriter.getAffineDimExpr(0) + copy * bounds.step;
    return affine::AffineApplyOp::create(rewriter, loop.getLoc(),
                                         AffineMap::get(1, 0, next),
                                         loop.getInductionVar());
  });
  if (trips && *trips / factor == 1)
    inlineIfSingleStart(rewriter, loop);
  return Outcome::success();
}

Outcome ops::UnrollOp::applyToOne(TransformRewriter &rewriter, Operation *op,
                                  ResultList &, Target &target) {
  GRAFT_TRY(int64_t factor,
            target.readNamedInt("factor", IntRange::positive()));
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return unroll(rewriter, loop, factor, target);
  if (auto loop = dyn_cast<AffineForOp>(op))
    return unroll(rewriter, loop, factor, target);
  return target.refuse("transform applied to the wrong op kind: expected "
                       "'scf.for' or 'affine.for', got '")
         << op->getName() << "'";
}
