#include "Coalesce/Linearize.h"

#include "Inlining.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

using namespace mlir;
using namespace graft;
using affine::AffineApplyOp;
using affine::AffineForOp;

Counter::Int graft::getStaticProduct(ArrayRef<std::optional<int64_t>> trips) {
  Counter::Int product(1);
  for (std::optional<int64_t> count : trips)
    product *= std::max<int64_t>(count.value_or(1), 1);
  return product;
}

/// Gives the outermost loop a new counter of `type`, for which the old ones are
/// what `delinearize` builds, and inlines the other loops.
template <typename Loop>
static void merge(RewriterBase &rewriter, MutableArrayRef<Loop> band, Type type,
                  function_ref<SmallVector<Value>(Value)> delinearize) {
  Block *body = band.front().getBody();
  Value old = body->getArgument(0);
  rewriter.setInsertionPointToStart(body);
  SmallVector<Value> counters =
      delinearize(body->insertArgument(0U, type, old.getLoc()));
  rewriter.replaceAllUsesWith(old, counters.front());
  body->eraseArgument(1);
  for (size_t depth = band.size(); --depth > 0;)
    inlineBody(rewriter, band[depth], counters[depth]);
}

//===----------------------------------------------------------------------===//
// scf.for
//===----------------------------------------------------------------------===//

/// The counters' common type, if it can hold the product, or else index.
static Type chooseType(MutableArrayRef<scf::ForOp> band,
                       ArrayRef<Counter> counters) {
  Type type = band.front().getStep().getType();
  auto trips = llvm::map_to_vector(
      counters, [](const Counter &counter) { return counter.getTripCount(); });
  bool isCommon = llvm::all_of(
      band, [&](scf::ForOp loop) { return loop.getStep().getType() == type; });
  bool fits = counters.front().width == 64 ||
              (!llvm::is_contained(trips, std::nullopt) &&
               counters.front().fitsSigned(getStaticProduct(trips)));
  return isCommon && fits ? type : IndexType::get(type.getContext());
}

/// Whether affine ops can compute the trip count and the counter of `loop`.
static bool hasAffineRange(scf::ForOp loop, const Counter &counter) {
  if (!loop.getStep().getType().isIndex() || counter.isUnsigned ||
      llvm::any_of(loop->getOperands().take_front(3), hasRunTimeDivision))
    return false;
  // They would take the bounds as symbols, which no affine dimension can be.
  if ((loop->getParentOfType<AffineForOp>() ||
       loop->getParentOfType<affine::AffineParallelOp>()) &&
      !llvm::all_of(loop->getOperands().take_front(3),
                    [](Value bound) { return affine::isValidSymbol(bound); }))
    return false;
  // The range must fit in a signed index.
  for (const std::optional<Counter::Int> &bound :
       {counter.lower, counter.upper})
    if (bound && !counter.fitsSigned(*bound * 4))
      return false;
  return counter.lower || counter.step == Counter::Int(1) ||
         isNonNegative(loop.getLowerBound());
}

/// The trip counts by affine ops. One may be negative, and the product with it.
static SmallVector<Value> buildAffineTrips(RewriterBase &rewriter,
                                           MutableArrayRef<scf::ForOp> band,
                                           ArrayRef<Counter> counters) {
  SmallVector<Value> trips;
  bool mayBeNegative = false;
  for (auto [loop, counter] : llvm::zip(band, counters)) {
    Value upper = loop.getUpperBound();
    if (!hasOrderedBounds(loop, counter, /*strictly=*/false) &&
        std::exchange(mayBeNegative, true))
      upper = buildClampedUpperBound(rewriter, loop, counter);
    Range range = emitNormalizedLoopBounds(
        rewriter, loop.getLoc(), loop.getLowerBound(), upper, loop.getStep());
    trips.push_back(
        getValueOrCreateConstantIndexOp(rewriter, loop.getLoc(), range.size));
  }
  return trips;
}

/// The trip count of `loop`, exact for any bounds, as a `type`.
static Value buildExactTrips(OpBuilder &builder, scf::ForOp loop,
                             const Counter &counter, Type type) {
  Location loc = loop.getLoc();
  if (std::optional<int64_t> trips = counter.getTripCount())
    return buildConstant(builder, loc, type, *trips);
  Value range = builder.createOrFold<arith::SubIOp>(
      loc, buildClampedUpperBound(builder, loop, counter),
      loop.getLowerBound());
  Value trips =
      builder.createOrFold<arith::CeilDivUIOp>(loc, range, loop.getStep());
  if (trips.getType() == type)
    return trips;
  return builder.createOrFold<arith::IndexCastUIOp>(loc, type, trips);
}

static Value buildProduct(OpBuilder &builder, Location loc,
                          ArrayRef<Value> factors, bool isAffine) {
  if (!isAffine) {
    Value product = factors.front();
    for (Value factor : factors.drop_front())
      product = builder.createOrFold<arith::MulIOp>(loc, product, factor);
    return product;
  }
  AffineExpr times =
      builder.getAffineSymbolExpr(0) * builder.getAffineSymbolExpr(1);
  OpFoldResult product = getAsOpFoldResult(factors.front());
  for (Value factor : factors.drop_front())
    product = affine::makeComposedFoldedAffineApply(builder, loc, times,
                                                    {product, factor});
  return getValueOrCreateConstantIndexOp(builder, loc, product);
}

/// The digits of `linear` in the mixed radix `trips`.
static SmallVector<Value> buildDigits(OpBuilder &builder, Location loc,
                                      Value linear, ArrayRef<Value> trips) {
  if (linear.getType().isIndex())
    return affine::AffineDelinearizeIndexOp::create(builder, loc, linear,
                                                    getAsOpFoldResult(trips))
        .getResults();
  SmallVector<Value> digits(trips.size());
  for (size_t depth = trips.size(); --depth > 0;) {
    digits[depth] =
        builder.createOrFold<arith::RemSIOp>(loc, linear, trips[depth]);
    linear = builder.createOrFold<arith::DivSIOp>(loc, linear, trips[depth]);
  }
  digits.front() = linear;
  return digits;
}

/// The counter of `loop` in the iteration numbered `digit`.
static Value buildCounter(OpBuilder &builder, scf::ForOp loop, Value digit,
                          bool isAffine) {
  Location loc = loop.getLoc();
  Value lower = loop.getLowerBound(), step = loop.getStep();
  if (isAffine) {
    AffineExpr counter =
        builder.getAffineDimExpr(0) * builder.getAffineSymbolExpr(1) +
        builder.getAffineSymbolExpr(0);
    return getValueOrCreateConstantIndexOp(
        builder, loc,
        affine::makeComposedFoldedAffineApply(builder, loc, counter,
                                              {digit, lower, step}));
  }
  if (digit.getType() != step.getType())
    digit = arith::IndexCastOp::create(builder, loc, step.getType(), digit);
  return builder.createOrFold<arith::AddIOp>(
      loc, builder.createOrFold<arith::MulIOp>(loc, digit, step), lower);
}

/// The trip counts are computed in front of `band`, even that of a loop that is
/// never reached. Its step may then be zero, so this raises it to one.
static void clampSteps(RewriterBase &rewriter, MutableArrayRef<scf::ForOp> band,
                       ArrayRef<Counter> counters) {
  bool isReached = true;
  for (auto [loop, counter] : llvm::zip(band, counters)) {
    if (!isReached && !counter.step) {
      Value step = loop.getStep();
      Value one = buildConstant(rewriter, loop.getLoc(), step.getType(), 1);
      step =
          counter.isUnsigned
              ? rewriter.createOrFold<arith::MaxUIOp>(loop.getLoc(), step, one)
              : rewriter.createOrFold<arith::MaxSIOp>(loop.getLoc(), step, one);
      rewriter.modifyOpInPlace(loop, [&] { loop.setStep(step); });
    }
    isReached = isReached && hasOrderedBounds(loop, counter, /*strictly=*/true);
  }
}

void graft::linearize(RewriterBase &rewriter, MutableArrayRef<scf::ForOp> band,
                      ArrayRef<Counter> counters) {
  scf::ForOp outermost = band.front();
  Location loc = outermost.getLoc();
  Type type = chooseType(band, counters);
  rewriter.setInsertionPoint(outermost);
  clampSteps(rewriter, band, counters);
  bool isAffine = llvm::all_of(llvm::seq(band.size()), [&](size_t depth) {
    return hasAffineRange(band[depth], counters[depth]);
  });
  SmallVector<Value> trips;
  if (isAffine)
    trips = buildAffineTrips(rewriter, band, counters);
  else
    for (auto [loop, counter] : llvm::zip(band, counters))
      trips.push_back(buildExactTrips(rewriter, loop, counter, type));

  Value zero = buildConstant(rewriter, loc, type, 0);
  Value one = buildConstant(rewriter, loc, type, 1);
  // A radix must be positive, even in a loop that never runs.
  bool isEmpty = false;
  for (Value &count : trips) {
    if (getConstantIntValue(count).value_or(1) <= 0) {
      isEmpty = true;
      count = one;
    }
  }
  Value total = isEmpty ? zero : buildProduct(rewriter, loc, trips, isAffine);

  merge(rewriter, band, type, [&](Value linear) {
    SmallVector<Value> digits = buildDigits(rewriter, loc, linear, trips);
    for (size_t depth = band.size(); depth-- > 0;)
      digits[depth] =
          buildCounter(rewriter, band[depth], digits[depth], isAffine);
    return digits;
  });
  rewriter.modifyOpInPlace(outermost, [&] {
    outermost.setLowerBound(zero);
    outermost.setUpperBound(total);
    outermost.setStep(one);
  });
}

//===----------------------------------------------------------------------===//
// affine.for
//===----------------------------------------------------------------------===//

std::optional<int64_t> graft::getTripCount(AffineForOp loop) {
  AffineMap map = loop.getUpperBoundMap();
  SmallVector<Value> operands(loop.getUpperBoundOperands());
  affine::fullyComposeAffineMapAndOperands(&map, &operands);
  int64_t least = std::numeric_limits<int64_t>::max();
  for (AffineExpr bound : map.getResults())
    if (auto constant = dyn_cast<AffineConstantExpr>(bound))
      least = std::clamp<int64_t>(constant.getValue(), 0, least);
  if (least == 0 || map.isConstant())
    return least;
  return std::nullopt;
}

static Value buildUpperBound(OpBuilder &builder, AffineForOp loop) {
  AffineMap map = loop.getUpperBoundMap();
  if (map.getNumResults() == 1)
    return AffineApplyOp::create(builder, loop.getLoc(), map,
                                 loop.getUpperBoundOperands());
  return affine::AffineMinOp::create(builder, loop.getLoc(), map,
                                     loop.getUpperBoundOperands());
}

void graft::linearize(RewriterBase &rewriter,
                      MutableArrayRef<AffineForOp> band) {
  AffineForOp outermost = band.front();
  Location loc = outermost.getLoc();
  AffineExpr dim = rewriter.getAffineDimExpr(0),
             symbol = rewriter.getAffineSymbolExpr(0);
  auto apply = [&](AffineExpr expr, Value lhs, Value rhs) -> Value {
    return AffineApplyOp::create(rewriter, loc, AffineMap::get(1, 1, expr),
                                 ValueRange{lhs, rhs});
  };
  AffineMap atLeastZero = AffineMap::get(
      0, 1, {symbol, rewriter.getAffineConstantExpr(0)}, rewriter.getContext());

  rewriter.setInsertionPoint(outermost);
  SmallVector<Value> trips;
  Value total;
  bool isEmpty = false, mayBeNegative = false;
  for (AffineForOp loop : band) {
    // A radix must be positive, even in a loop that never runs.
    bool neverRuns = getTripCount(loop) == 0;
    isEmpty |= neverRuns;
    Value count = neverRuns ? arith::ConstantIndexOp::create(rewriter, loc, 1)
                            : buildUpperBound(rewriter, loop);
    if (!isNonNegative(count) && std::exchange(mayBeNegative, true))
      count = affine::AffineMaxOp::create(rewriter, loc, atLeastZero, count);
    trips.push_back(count);
    total = total ? apply(dim * symbol, total, count) : count;
  }
  rewriter.modifyOpInPlace(outermost, [&] {
    if (isEmpty)
      outermost.setConstantUpperBound(0);
    else
      outermost.setUpperBound(total, AffineMap::get(0, 1, symbol));
  });

  merge(rewriter, band, rewriter.getIndexType(), [&](Value linear) {
    SmallVector<Value> digits(trips.size());
    for (size_t depth = trips.size(); --depth > 0;) {
      digits[depth] = apply(dim % symbol, linear, trips[depth]);
      linear = apply(dim.floorDiv(symbol), linear, trips[depth]);
    }
    digits.front() = linear;
    return digits;
  });
}
