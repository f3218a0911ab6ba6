#include "Dependence/Conflicts.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

#include "FuseSibling.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// Two loops of one block, in their order there.
struct Siblings {
  LoopLikeOpInterface earlier, later;
  /// One of the two. It moves to the place of the other.
  LoopLikeOpInterface moved;

  auto getOpsBetween() const {
    return llvm::make_range(std::next(earlier->getIterator()),
                            later->getIterator());
  }
};

} // namespace

static Result<Siblings> matchSiblings(Operation *moved, Operation *fixed,
                                      const Target &target) {
  if (!isa<scf::ForOp, scf::ForallOp>(moved) ||
      moved->getName() != fixed->getName())
    return target.refuse("expected two 'scf.for' or two 'scf.forall', got '")
           << moved->getName() << "' and '" << fixed->getName() << "'";
  if (moved == fixed || moved->getBlock() != fixed->getBlock())
    return target.refuse("expected two loops of one block, got ")
           << (moved == fixed ? "the same loop twice" : "different blocks");
  auto a = cast<LoopLikeOpInterface>(moved),
       b = cast<LoopLikeOpInterface>(fixed);
  return moved->isBeforeInBlock(fixed) ? Siblings{a, b, a} : Siblings{b, a, a};
}

static Outcome requireSameIterations(LoopLikeOpInterface a,
                                     LoopLikeOpInterface b,
                                     const Target &target) {
  auto refuse = [&](StringRef part) {
    return target.refuse("expected loops with the same " + part +
                         ", got ones that may differ");
  };
  if (!isEqualConstantIntOrValueArray(*a.getLoopLowerBounds(),
                                      *b.getLoopLowerBounds()) ||
      !isEqualConstantIntOrValueArray(*a.getLoopUpperBounds(),
                                      *b.getLoopUpperBounds()) ||
      !isEqualConstantIntOrValueArray(*a.getLoopSteps(), *b.getLoopSteps()))
    return refuse("bounds and steps");
  if (auto forall = dyn_cast<scf::ForallOp>(*a))
    return forall.getMapping() == cast<scf::ForallOp>(*b).getMapping()
               ? Outcome::success()
               : refuse("mapping");
  auto first = cast<scf::ForOp>(*a), second = cast<scf::ForOp>(*b);
  if (first.getStep().getType() != second.getStep().getType() ||
      first.getUnsignedCmp() != second.getUnsignedCmp())
    return refuse("type and signedness of counter");
  return Outcome::success();
}

/// Refuses if a use would no longer follow its definition. The bounds of the
/// moved loop do not count, since the fused one takes the other's.
static Outcome requireValuesAvailable(Siblings loops, const Target &target) {
  Block *block = loops.earlier->getBlock();
  if (loops.moved == loops.earlier) {
    for (Operation *user : loops.moved->getUsers())
      if (Operation *place = block->findAncestorOpInBlock(*user);
          place && !loops.later->isBeforeInBlock(place))
        return target.refuse("expected results that are used only after the "
                             "other loop, got a use by '")
               << user->getName() << "'";
    return Outcome::success();
  }
  SmallVector<Value> used(loops.moved.getInits());
  loops.moved->getRegion(0).walk(
      [&](Operation *op) { llvm::append_range(used, op->getOperands()); });
  for (Value value : used)
    if (Operation *definer = value.getDefiningOp();
        definer && definer->getBlock() == block &&
        !definer->isBeforeInBlock(loops.earlier))
      return target.refuse("expected values that are defined before the other "
                           "loop, got a result of '")
             << definer->getName() << "'";
  return Outcome::success();
}

static bool mayMeet(Conflict, IndexConstraints &meeting) {
  return meeting.mayHold();
}

static Outcome requireFreePassage(Siblings loops, const Target &target) {
  for (Operation &op : loops.getOpsBetween())
    if (std::optional<Conflict> conflict =
            loops.moved == loops.earlier
                ? findConflict(loops.moved, &op, mayMeet)
                : findConflict(&op, loops.moved, mayMeet))
      return conflict->refuse("a loop that can move next to the other", target);
  return Outcome::success();
}

/// Refuses if an op that may trap would overtake one that may have kept control
/// from getting there.
static Outcome requireGuardsFirst(Siblings loops, const Target &target) {
  auto isGuarded = [](Operation *first, Operation *second) {
    return mayNotReturn(first) && mayTrap(second);
  };
  if (isGuarded(loops.earlier, loops.later) ||
      llvm::any_of(loops.getOpsBetween(), [&](Operation &op) {
        return loops.moved == loops.earlier ? isGuarded(loops.moved, &op)
                                            : isGuarded(&op, loops.moved);
      }))
    return target.refuse("expected no op that may trap to overtake a call or "
                         "an assertion");
  return Outcome::success();
}

/// Refuses if an iteration of the later loop could then run before one of the
/// earlier loop that it conflicts with.
static Outcome requireFusibleIterations(Siblings loops, const Target &target) {
  bool isParallel = isa<scf::ForallOp>(*loops.earlier);
  SmallVector<Value> firsts = *loops.earlier.getLoopInductionVars(),
                     seconds = *loops.later.getLoopInductionVars();
  auto maySwap = [&](Conflict, IndexConstraints &meeting) {
    for (auto [first, second] : llvm::zip(firsts, seconds))
      if (mayBeEarlier(meeting, Second, first, second) ||
          (isParallel && mayBeEarlier(meeting, First, first, second)))
        return true;
    return false;
  };
  if (std::optional<Conflict> conflict =
          findConflict(loops.earlier, loops.later, maySwap))
    return conflict->refuse("iterations that can be interleaved", target);
  return Outcome::success();
}

static bool conflictWithinIteration(Siblings loops) {
  SmallVector<Value> firsts = *loops.earlier.getLoopInductionVars(),
                     seconds = *loops.later.getLoopInductionVars();
  auto mayCoincide = [&](Conflict, IndexConstraints &meeting) {
    for (auto [first, second] : llvm::zip(firsts, seconds))
      meeting.requireEqual(meeting.getAdvance(first, second), 0);
    return meeting.mayHold();
  };
  return findConflict(loops.earlier, loops.later, mayCoincide).has_value();
}

static Result<Operation *> fuse(RewriterBase &rewriter, Operation *moved,
                                Operation *fixed, const Target &target) {
  GRAFT_TRY(Siblings loops, matchSiblings(moved, fixed, target));
  GRAFT_CHECK(requireSameIterations(loops.earlier, loops.later, target));
  GRAFT_CHECK(requireValuesAvailable(loops, target));
  for (Operation *loop : {moved, fixed})
    GRAFT_CHECK(requireNoAffineUser(loop->getResults(), target));
  // How many ops, which MLIR puts first, belong at the end of the body.
  size_t numLate = 0;
  if (target.checksMeaning()) {
    GRAFT_CHECK(requireFreePassage(loops, target));
    GRAFT_CHECK(requireFusibleIterations(loops, target));
    GRAFT_CHECK(requireGuardsFirst(loops, target));
    if (loops.moved == loops.later && conflictWithinIteration(loops))
      numLate = moved->getRegion(0).front().getOperations().size() - 1;
  }

  Operation *fused =
      isa<scf::ForOp>(moved)
          ? fuseIndependentSiblingForLoops(cast<scf::ForOp>(moved),
                                           cast<scf::ForOp>(fixed), rewriter)
                .getOperation()
          : fuseIndependentSiblingForallLoops(cast<scf::ForallOp>(moved),
                                              cast<scf::ForallOp>(fixed),
                                              rewriter)
                .getOperation();
  Block &body = fused->getRegion(0).front();
  for (size_t index = 0; index < numLate; ++index)
    rewriter.moveOpBefore(&body.front(), body.getTerminator());
  return fused;
}

Outcome ops::FuseSiblingOp::apply(TransformRewriter &rewriter,
                                  TransformResults &results,
                                  TransformState &state) {
  SmallVector<Operation *> moved(state.getPayloadOps(getTarget())),
      fixed(state.getPayloadOps(getSource()));
  if (moved.size() != 1 || fixed.size() != 1)
    return emitSilenceableError() << "expected one op in each handle, got "
                                  << moved.size() << " and " << fixed.size();
  Step step(*this, state, 1);
  GRAFT_TRY(Operation * fused,
            fuse(rewriter, moved[0], fixed[0], Target(step, moved[0], 0)));
  results.set(cast<OpResult>(getFusedLoop()), {fused});
  return Outcome::success();
}

void ops::FuseSiblingOp::getEffects(EffectList &effects) {
  transform::consumesHandle((*this)->getOpOperands(), effects);
  transform::producesHandle((*this)->getOpResults(), effects);
  transform::modifiesPayload(effects);
}
