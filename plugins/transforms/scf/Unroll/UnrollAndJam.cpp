#include "Counter.h"
#include "Dependence/Conflicts.h"
#include "Unroll/Jamming.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "UnrollAndJam.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// Where an op stands in the nest that is jammed.
struct Place {
  /// The number of its run, in the order of the text.
  unsigned run;
  /// The counters of the jammed loops around it, outermost first.
  SmallVector<Value> counters;
};

/// The runs of a loop and of its jammed loops.
struct Nest {
  explicit Nest(Operation *loop) { add(loop, {}); }

  void add(Operation *loop, ArrayRef<Value> counters) {
    for (ArrayRef<Operation *> part : splitBody(loop)) {
      if (Operation *inner = part.front(); isJammed(inner)) {
        SmallVector<Value> deeper(counters);
        deeper.push_back(inner->getRegion(0).getArgument(0));
        innerLoops.push_back(inner);
        add(inner, deeper);
        continue;
      }
      for (Operation *op : part)
        places[op] = {numRuns, SmallVector<Value>(counters)};
      ++numRuns;
    }
  }

  const Place &locate(Operation *op) const {
    while (!places.contains(op))
      op = op->getParentOp();
    return places.at(op);
  }

  DenseMap<Operation *, Place> places;
  SmallVector<Operation *> innerLoops;
  unsigned numRuns = 0;
};

} // namespace

static Outcome requireInvariantBounds(LoopLikeOpInterface loop,
                                      const Nest &nest, const Target &target) {
  for (Operation *inner : nest.innerLoops)
    for (Value bound : inner->getOperands().drop_back(inner->getNumResults()))
      if (!loop.isDefinedOutsideOfLoop(bound))
        return target.refuse("expected inner loops with bounds from outside "
                             "the nest, got one that is defined in it");
  return Outcome::success();
}

/// Whether a copy can take what `loop` carries at `position` from the copy
/// before it: no inner loop lies between the first use and the definition.
static bool canPassOn(LoopLikeOpInterface loop, unsigned position) {
  Value next = loop.getYieldedValues()[position];
  Value carried = loop.getRegionIterArgs()[position];
  if (next == carried || loop.isDefinedOutsideOfLoop(next))
    return true;
  Block *body = carried.getParentBlock();
  DenseSet<Operation *> users;
  for (Operation *user : carried.getUsers())
    users.insert(body->findAncestorOpInBlock(*user));
  bool isNeeded = false;
  for (ArrayRef<Operation *> part : splitBody(loop)) {
    bool isLoop = isJammed(part.front());
    if (llvm::is_contained(part, next.getDefiningOp()) && !isLoop)
      return !isNeeded;
    isNeeded |=
        llvm::any_of(part, [&](Operation *op) { return users.contains(op); });
  }
  return !isNeeded;
}

static Outcome requireSeparableValues(LoopLikeOpInterface loop,
                                      const Nest &nest, const Target &target) {
  if (nest.innerLoops.empty())
    return Outcome::success();
  for (unsigned position : llvm::seq(loop->getNumResults())) {
    if (!findCarriedCombiner(loop, position) && !canPassOn(loop, position))
      return target.refuse(
          "expected carried value #" + Twine(position) +
          " to be a reduction, got one that makes an "
          "iteration wait for an inner loop of the one before");
  }
  return Outcome::success();
}

/// Refuses if jamming runs an access before one that it conflicts with, of an
/// iteration that is less than `factor` earlier.
static Outcome requireNoOvertaking(Operation *loop, const Nest &nest,
                                   int64_t factor, const Target &target) {
  if (!target.checksMeaning() || nest.innerLoops.empty())
    return Outcome::success();
  Value counter = loop->getRegion(0).getArgument(0);
  auto counted = dyn_cast<scf::ForOp>(loop);
  bool isStepKnown = !counted || !counted.getUnsignedCmp() ||
                     getConstantIntValue(counted.getStep()).value_or(0) > 0;
  auto mayOvertake = [&](Conflict ops, IndexConstraints &meeting) {
    Linear advance = meeting.getAdvance(counter, counter);
    Linear step = meeting.getStep(counter, First);
    meeting.requireAtMost(step, advance);
    if (isStepKnown)
      meeting.requireAtMost(advance, step * llvm::DynamicAPInt(factor - 1));
    const Place &first = nest.locate(ops.first);
    const Place &second = nest.locate(ops.second);
    for (auto [shared, other] : llvm::zip(first.counters, second.counters)) {
      if (shared != other)
        break;
      if (mayBeEarlier(meeting, Second, shared, shared))
        return true;
      meeting.requireEqual(meeting.getAdvance(shared, shared), 0);
    }
    return second.run < first.run && meeting.mayHold();
  };
  if (std::optional<Conflict> conflict = findConflict(loop, loop, mayOvertake))
    return conflict->refuse("iterations that can be interleaved", target);
  return Outcome::success();
}

/// Refuses if an op that may trap would overtake one of an earlier iteration
/// that may have kept control from getting there. Within an inner loop, such an
/// op conflicts with itself.
static Outcome requireEarlierGuards(const Nest &nest, const Target &target) {
  if (!target.checksMeaning())
    return Outcome::success();
  unsigned firstTrap = nest.numRuns;
  for (const auto &[op, place] : nest.places)
    if (place.run < firstTrap && mayTrap(op))
      firstTrap = place.run;
  for (const auto &[op, place] : nest.places)
    if (firstTrap < place.run && mayNotReturn(op))
      return target.refuse("expected no op that may trap to overtake a call or "
                           "an assertion");
  return Outcome::success();
}

Outcome ops::UnrollAndJamOp::applyToOne(TransformRewriter &rewriter,
                                        Operation *op, ResultList &,
                                        Target &target) {
  GRAFT_TRY(int64_t factor,
            target.readNamedInt("factor", IntRange::positive()));
  GRAFT_CHECK(requireForLoop(op, target));
  GRAFT_CHECK(requireNoAffineUser(op->getResults(), target));
  if (factor > 1) {
    auto loop = cast<LoopLikeOpInterface>(op);
    Nest nest(loop);
    GRAFT_CHECK(requireInvariantBounds(loop, nest, target));
    GRAFT_CHECK(requireSeparableValues(loop, nest, target));
    GRAFT_CHECK(requireNoOvertaking(loop, nest, factor, target));
    GRAFT_CHECK(requireEarlierGuards(nest, target));
  }
  return unroll(rewriter, op, factor, jamBody, target);
}
