#include "Coalesce/Linearize.h"

#include "Coalesce.ops.inc"

#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Speculation.h"

using namespace mlir;
using namespace graft;
using affine::AffineForOp;

template <typename Loop>
static SmallVector<Loop> findPerfectNest(Loop outermost) {
  SmallVector<Loop> nest = {outermost};
  while (llvm::hasSingleElement(nest.back().getBody()->without_terminator())) {
    auto inner = dyn_cast<Loop>(nest.back().getBody()->front());
    if (!inner)
      break;
    nest.push_back(inner);
  }
  return nest;
}

static bool isNormalized(scf::ForOp) { return true; }

static bool isNormalized(AffineForOp loop) {
  return loop.hasConstantLowerBound() && loop.getConstantLowerBound() == 0 &&
         loop.getStepAsInt() == 1 &&
         llvm::all_of(loop.getUpperBoundOperands(), [](Value operand) {
           return affine::isValidSymbol(operand);
         });
}

static bool mayTrapInBound(scf::ForOp) { return false; }

static bool mayTrapInBound(AffineForOp loop) {
  return !dividesByConstantsOnly(loop.getUpperBoundMap().getResults());
}

/// Why `outer` cannot join the band `inner`, which is its body; empty if it
/// can.
template <typename Loop>
static StringRef findObstacle(Loop outer, MutableArrayRef<Loop> inner) {
  for (Loop loop : inner)
    for (Value bound : loop->getOperands().drop_back(loop.getNumResults()))
      if (!outer.isDefinedOutsideOfLoop(bound))
        return "an inner bound that changes with the outer loop";
  Loop next = inner.front();
  if (!llvm::equal(outer.getRegionIterArgs(), next.getInits()) ||
      !llvm::equal(outer.getYieldedValues(), next.getResults()))
    return "values that only one of them carries";
  if (!llvm::all_of(outer.getRegionIterArgs(),
                    [](Value carried) { return carried.hasOneUse(); }))
    return "an inner body that reads what the outer loop carries";
  if (!isNormalized(outer) || !isNormalized(next))
    return "an 'affine.for' that does not count from 0 by 1 up to a symbol";
  if (llvm::any_of(inner, [](Loop loop) { return mayTrapInBound(loop); }) &&
      !isKnownToIterate(outer))
    return "an inner bound that may divide by zero, in a loop that may not run";
  return {};
}

/// The longest bands of `nest`, from the inside out. Refuses if there is none.
template <typename Loop>
static Result<SmallVector<MutableArrayRef<Loop>>>
findBands(MutableArrayRef<Loop> nest, const Target &target) {
  SmallVector<MutableArrayRef<Loop>> bands;
  StringRef reason = "a body that is not just one loop of the same kind";
  for (size_t end = nest.size(), start = 0; end > 1; end = start) {
    for (start = end - 1; start > 0; --start) {
      reason = findObstacle(nest[start - 1], nest.slice(start, end - start));
      if (!reason.empty())
        break;
    }
    if (end - start > 1)
      bands.push_back(nest.slice(start, end - start));
  }
  if (bands.empty())
    return target.refuse("expected two nested loops to merge, got " + reason);
  return bands;
}

static Outcome requireCountable(ArrayRef<std::optional<int64_t>> trips,
                                const Target &target) {
  if (getStaticProduct(trips) >= llvm::maxIntN(64))
    return target.refuse("expected a number of iterations that fits in 64 "
                         "bits, got a larger one");
  return Outcome::success();
}

static Outcome coalesce(RewriterBase &rewriter, scf::ForOp outermost,
                        const Target &target) {
  SmallVector<scf::ForOp> nest = findPerfectNest(outermost);
  GRAFT_TRY(auto bands, findBands(MutableArrayRef(nest), target));
  SmallVector<SmallVector<Counter, 0>> counters;
  for (MutableArrayRef<scf::ForOp> band : bands) {
    SmallVector<std::optional<int64_t>> trips;
    counters.emplace_back();
    for (scf::ForOp loop : band) {
      GRAFT_TRY(Counter counter, Counter::read(loop, target));
      trips.push_back(counter.getTripCount());
      counters.back().push_back(counter);
    }
    GRAFT_CHECK(requireCountable(trips, target));
  }
  for (auto [band, known] : llvm::zip(bands, counters))
    linearize(rewriter, band, known);
  return Outcome::success();
}

static Outcome coalesce(RewriterBase &rewriter, AffineForOp outermost,
                        const Target &target) {
  SmallVector<AffineForOp> nest = findPerfectNest(outermost);
  GRAFT_TRY(auto bands, findBands(MutableArrayRef(nest), target));
  for (MutableArrayRef<AffineForOp> band : bands)
    GRAFT_CHECK(
        requireCountable(llvm::map_to_vector(band, getTripCount), target));
  for (MutableArrayRef<AffineForOp> band : bands)
    linearize(rewriter, band);
  return Outcome::success();
}

Outcome ops::CoalesceOp::applyToOne(TransformRewriter &rewriter, Operation *op,
                                    ResultList &results, Target &target) {
  GRAFT_CHECK(requireForLoop(op, target));
  if (auto loop = dyn_cast<scf::ForOp>(op))
    GRAFT_CHECK(coalesce(rewriter, loop, target));
  else
    GRAFT_CHECK(coalesce(rewriter, cast<AffineForOp>(op), target));
  results.push_back(op);
  return Outcome::success();
}
