#include "Consumers/ConsumerPlan.h"

#include "Tiling/Coverage.h"
#include "Tiling/IndexFacts.h"
#include "graft/Analysis/Bounds.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Legality.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Insertion = OffsetSizeAndStrideOpInterface;

static bool mayTrapInBody(LinalgOp op) {
  return llvm::any_of(*op.getBlock(),
                      [](Operation &step) { return mayTrap(&step); });
}

/// The one op that writes `result`, or null. Adds the loops around it to
/// `nest`.
static Insertion findInsertion(OpResult result,
                               SmallVectorImpl<LoopLikeOpInterface> &nest) {
  unsigned index = result.getResultNumber();
  if (auto forall = dyn_cast<scf::ForallOp>(result.getOwner())) {
    nest.push_back(forall);
    auto writes =
        llvm::filter_to_vector(forall.getRegionOutArgs()[index].getUsers(),
                               llvm::IsaPred<tensor::ParallelInsertSliceOp>);
    return writes.size() == 1 &&
                   writes[0]->getOperand(1) == forall.getRegionOutArgs()[index]
               ? cast<Insertion>(writes[0])
               : nullptr;
  }
  auto loop = dyn_cast<scf::ForOp>(result.getOwner());
  if (!loop)
    return nullptr;
  nest.push_back(loop);
  Value carried = loop.getRegionIterArg(index);
  auto next = dyn_cast<OpResult>(loop.getYieldedValues()[index]);
  if (!next || next.getOwner()->getParentOp() != loop)
    return nullptr;
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(next.getOwner()))
    return insert.getDest() == carried ? cast<Insertion>(*insert) : nullptr;
  if (!isa<scf::ForOp, scf::ForallOp>(next.getOwner()) ||
      cast<LoopLikeOpInterface>(next.getOwner())
              .getInits()[next.getResultNumber()] != carried)
    return nullptr;
  return findInsertion(next, nest);
}

/// Enters in `plan` the insertion that writes `operand`.
static Outcome addOperand(ConsumerPlan &plan, LinalgOp consumer,
                          OpOperand &operand, const Target &target) {
  auto result = cast<OpResult>(operand.get());
  unsigned number = operand.getOperandNumber();
  SmallVector<LoopLikeOpInterface> nest;
  Insertion insertion = findInsertion(result, nest);
  if (!insertion || (!plan.nest.empty() && plan.nest != nest))
    return target.refuse("expected operand #")
           << number << " to be written by one insertion of a slice, in the "
           << "innermost loop";
  GRAFT_CHECK(requireProjectedPermutation(consumer, operand, target));
  Value init = nest.front().getInits()[result.getResultNumber()];
  Coverage coverage = getCoverage(nest, insertion, init);
  bool isSequential = isa<scf::ForOp>(*nest.back());
  if (!insertion.hasUnitStride() ||
      (target.checksMeaning() && coverage != Coverage::Once &&
       (coverage != Coverage::Repeated || !isSequential)))
    return target.refuse("expected tiles that cover operand #")
           << number << " with no gap or overlap";
  plan.nest = nest;
  plan.insertions[number] = insertion;
  plan.repeats |= coverage == Coverage::Repeated;

  AffineMap map = consumer.getMatchingIndexingMap(&operand);
  for (unsigned dim : llvm::seq(map.getNumResults())) {
    plan.offsets[map.getDimPosition(dim)] = insertion.getMixedOffsets()[dim];
    plan.sizes[map.getDimPosition(dim)] = insertion.getMixedSizes()[dim];
  }
  return Outcome::success();
}

static bool isCut(OpFoldResult offset) {
  return offset && !isZeroInteger(offset);
}

static bool areEqual(OpFoldResult a, OpFoldResult b) {
  if (isEqualConstantIntOrValue(a, b))
    return true;
  auto left = dyn_cast<Value>(a), right = dyn_cast<Value>(b);
  Operation *first = left ? left.getDefiningOp() : nullptr;
  Operation *second = right ? right.getDefiningOp() : nullptr;
  return (first && second && first->getNumResults() == 1 && isPure(first) &&
          OperationEquivalence::isEquivalentTo(
              first, second, OperationEquivalence::exactValueMatch, nullptr,
              OperationEquivalence::IgnoreLocations)) ||
         isProvable(a, Bounds::EQ, b);
}

/// Whether the tile that `plan` has for `operand` is the one that it inserts.
static bool agrees(const ConsumerPlan &plan, LinalgOp consumer,
                   OpOperand &operand) {
  Insertion insertion = plan.insertions[operand.getOperandNumber()];
  AffineMap map = consumer.getMatchingIndexingMap(&operand);
  return llvm::all_of(llvm::seq(consumer.getNumLoops()), [&](unsigned loop) {
    std::optional<unsigned> dim =
        map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
    if (!dim)
      return !isCut(plan.offsets[loop]);
    OpFoldResult offset = insertion.getMixedOffsets()[*dim];
    return areEqual(offset, plan.offsets[loop]) &&
           (!isCut(offset) ||
            areEqual(insertion.getMixedSizes()[*dim], plan.sizes[loop]));
  });
}

/// Refuses unless the tiles of `consumer` give its results, in the nest's
/// order.
static Outcome requireTileable(const ConsumerPlan &plan, LinalgOp consumer,
                               const Target &target) {
  auto tileable = cast<TilingInterface>(*consumer);
  Target::Ints extents = getStaticLoopExtents(tileable);
  if (llvm::is_contained(extents, 0))
    return target.refuse("expected a consumer with iterations, got none");
  SmallVector<LoopTiling> cuts =
      llvm::map_to_vector(extents, LoopTiling::whole);
  // The nest may have the cut loops in any order; this is the worst.
  Target::Ints order;
  for (unsigned loop : llvm::reverse(llvm::seq(consumer.getNumLoops()))) {
    if (!isCut(plan.offsets[loop]))
      continue;
    cuts[loop] = {.offsetUnit = getKnownDivisor(plan.offsets[loop]),
                  .lengthUnit = getKnownDivisor(plan.sizes[loop])};
    order.push_back(loop);
  }
  llvm::append_range(order, llvm::seq(consumer.getNumLoops()));
  GRAFT_CHECK(requireSliceable(tileable, cuts, target));

  if (plan.repeats && target.checksMeaning() && mayTrapInBody(consumer))
    return target.refuse("expected a body that cannot trap, since it would "
                         "run on tiles that are not yet final");
  LoopLikeOpInterface innermost = plan.nest.back();
  bool isParallel = isa<scf::ForallOp>(*innermost);
  if (isParallel || plan.repeats)
    return requireDisjointWrites(tileable, cuts, isParallel, target);
  return requireLegalLoopOrder(consumer, order, target);
}

static Result<SmallVector<Operation *>>
findPrerequisites(LinalgOp consumer, Operation *loop, const Target &target) {
  SmallVector<Value> pending;
  auto addCaptured = [&](Operation *op) {
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
      pending.push_back(use->get());
    });
  };
  for (Value operand : consumer->getOperands())
    if (operand.getDefiningOp() != loop)
      pending.push_back(operand);
  addCaptured(consumer);

  SetVector<Operation *> found;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op == loop)
      return target.refuse("expected a consumer that needs the results of the "
                           "loop only as its own operands");
    if (!op || op->getBlock() != loop->getBlock() ||
        op->isBeforeInBlock(loop) || !found.insert(op))
      continue;
    if (!isMemoryEffectFree(op) && !isa<bufferization::AllocTensorOp>(op))
      return target.refuse("expected operands that can be computed before the "
                           "loop, got one from '")
             << op->getName() << "'";
    // A result of tiles that are inserted has the sizes of its init.
    auto dim = dyn_cast<tensor::DimOp>(op);
    auto result = dim ? dyn_cast<OpResult>(dim.getSource()) : nullptr;
    SmallVector<LoopLikeOpInterface> nest;
    bool isSize =
        result && result.getOwner() == loop && findInsertion(result, nest);
    llvm::append_range(pending, op->getOperands().drop_front(isSize));
    addCaptured(op);
  }
  SmallVector<Operation *> ops(found.getArrayRef());
  llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));
  return ops;
}

/// Refuses if what moves may trap, and would overtake an op that may have kept
/// control from getting there.
static Outcome requireNoGuardPassed(const ConsumerPlan &plan, LinalgOp consumer,
                                    Operation *loop, const Target &target) {
  // A Linalg op's extents count as fitting, wherever they are checked.
  auto traps = [](Operation *op) {
    auto structured = dyn_cast<LinalgOp>(op);
    return structured ? mayTrapInBody(structured)
                      : !isa<bufferization::AllocTensorOp>(op) && mayTrap(op);
  };
  if (!target.checksMeaning())
    return Outcome::success();
  Operation *last = loop;
  for (Operation *op : plan.prerequisites)
    if (traps(op))
      last = op;
  if (traps(consumer))
    last = consumer;
  for (Operation *op = loop; op != last; op = op->getNextNode())
    if (mayNotReturn(op))
      return target.refuse("expected no op that may trap to overtake a call or "
                           "an assertion");
  return Outcome::success();
}

Result<ConsumerPlan> graft::planConsumerFusion(LinalgOp consumer,
                                               Operation *loop,
                                               const Target &target) {
  if (target.checksMeaning() && !isMemoryEffectFree(consumer))
    return target.refuse("expected a consumer without memory effects");
  ConsumerPlan plan;
  plan.insertions.resize(consumer->getNumOperands());
  plan.offsets.resize(consumer.getNumLoops());
  plan.sizes.resize(consumer.getNumLoops());
  auto produced =
      llvm::make_filter_range(consumer->getOpOperands(), [&](OpOperand &use) {
        return use.get().getDefiningOp() == loop;
      });
  for (OpOperand &operand : produced)
    GRAFT_CHECK(addOperand(plan, consumer, operand, target));
  for (OpOperand &operand : produced)
    if (!agrees(plan, consumer, operand))
      return target.refuse("expected the loop to produce the same tile of each "
                           "operand, got another of operand #")
             << operand.getOperandNumber();
  GRAFT_CHECK(requireTileable(plan, consumer, target));
  GRAFT_TRY(plan.prerequisites, findPrerequisites(consumer, loop, target));
  GRAFT_CHECK(requireNoGuardPassed(plan, consumer, loop, target));
  return plan;
}
