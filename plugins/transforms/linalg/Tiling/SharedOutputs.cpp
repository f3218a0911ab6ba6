#include "Tiling/SharedOutputs.h"

#include "Tiling/Coverage.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace graft;

/// Whether two indices are the same value, or the same pure function of such.
static bool isSameIndex(OpFoldResult left, OpFoldResult right,
                        unsigned depth = 4) {
  if (isEqualConstantIntOrValue(left, right))
    return true;
  auto first = dyn_cast_if_present<OpResult>(dyn_cast<Value>(left));
  auto second = dyn_cast_if_present<OpResult>(dyn_cast<Value>(right));
  if (!first || !second || depth == 0 ||
      first.getOwner()->getNumResults() != 1 ||
      !isMemoryEffectFree(first.getOwner()))
    return false;
  return OperationEquivalence::isEquivalentTo(
      first.getOwner(), second.getOwner(),
      [&](Value a, Value b) { return success(isSameIndex(a, b, depth - 1)); },
      nullptr, OperationEquivalence::IgnoreLocations);
}

/// The one op that writes to `shared`, if it writes where `slice` reads.
static tensor::ParallelInsertSliceOp
findWriteBack(scf::ForallOp loop, BlockArgument shared,
              tensor::ExtractSliceOp slice) {
  SmallVector<Operation *> writes = loop.getCombiningOps(shared);
  auto write = writes.size() == 1
                   ? dyn_cast<tensor::ParallelInsertSliceOp>(writes.front())
                   : nullptr;
  auto isSame = [](OpFoldResult a, OpFoldResult b) {
    return isSameIndex(a, b);
  };
  return write && write.isSameAs(slice, isSame) ? write : nullptr;
}

/// Whether no element of `result` depends on the contents of its init.
static bool ignoresInit(OpResult result) {
  auto op = dyn_cast<linalg::LinalgOp>(result.getOwner());
  if (!op)
    return isa<linalg::RelayoutOpInterface>(result.getOwner());
  OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
  return !isElementUsed(init) &&
         op.getMatchingIndexingMap(init).isPermutation();
}

/// The value with which a loop starts its argument `carried`; null for any
/// other value.
static Value getStart(Value carried) {
  auto argument = dyn_cast<BlockArgument>(carried);
  if (!argument ||
      !isa<scf::ForOp, scf::ForallOp>(argument.getOwner()->getParentOp()))
    return nullptr;
  OpOperand *start =
      cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp())
          .getTiedLoopInit(argument);
  return start ? start->get() : nullptr;
}

/// Whether `carried`, the argument of a loop, has one shape in all iterations.
static bool keepsShape(Value carried) {
  auto loop = dyn_cast<scf::ForOp>(carried.getParentBlock()->getParentOp());
  if (!loop || cast<ShapedType>(carried.getType()).hasStaticShape())
    return true;
  Value tensor =
      loop.getTiedLoopYieldedValue(cast<BlockArgument>(carried))->get();
  while (auto result = dyn_cast<OpResult>(tensor)) {
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
      tensor = writer.getTiedOpOperand(result)->get();
    else if (auto inner = dyn_cast<scf::ForOp>(result.getOwner());
             inner && keepsShape(inner.getTiedLoopRegionIterArg(
                          inner.getTiedLoopInit(result))))
      tensor = inner.getTiedLoopInit(result)->get();
    else
      break;
  }
  return tensor == carried;
}

Value graft::findCarriedInit(OpResult result, tensor::ExtractSliceOp slice) {
  auto producer = dyn_cast<DestinationStyleOpInterface>(result.getOwner());
  auto loop = dyn_cast<LoopLikeOpInterface>(slice->getParentOp());
  if (!producer || !loop)
    return nullptr;
  Value init = producer.getTiedOpOperand(result)->get();
  auto forall = dyn_cast<scf::ForallOp>(*loop);

  for (BlockArgument carried : llvm::reverse(loop.getRegionIterArgs())) {
    // A thread may use only its own part, which nobody has written yet.
    if (forall && !findWriteBack(forall, carried, slice))
      continue;
    Value start = getStart(carried);
    if (forall && start == init)
      return carried;
    start = carried.getType() == init.getType() ? carried : nullptr;
    while (start && start != init)
      start = getStart(start) && keepsShape(start) ? getStart(start) : nullptr;
    if (start && ignoresInit(result))
      return carried;
  }
  return nullptr;
}

bool graft::isRewrittenWhole(scf::ForallOp loop, BlockArgument shared) {
  tensor::ParallelInsertSliceOp write;
  for (OpOperand &use : shared.getUses()) {
    Operation *user = use.getOwner();
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user)) {
      write = findWriteBack(loop, shared, slice);
      if (!write)
        return false;
    } else if (auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(user)) {
      if (&use != &insert.getDestMutable())
        return false;
    } else if (!isa<tensor::DimOp>(user)) {
      return false;
    }
  }
  return write && partitions(loop, write, getStart(shared));
}

scf::ForallOp graft::addSharedOutput(transform::TransformRewriter &rewriter,
                                     scf::ForallOp loop, Value init) {
  SmallVector<Value> outputs(loop.getOutputs());
  outputs.push_back(init);
  rewriter.setInsertionPoint(loop);
  auto wider = scf::ForallOp::create(
      rewriter, loop.getLoc(), loop.getMixedLowerBound(),
      loop.getMixedUpperBound(), loop.getMixedStep(), outputs,
      loop.getMapping(), [](OpBuilder &, Location, ValueRange) {});
  wider->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  rewriter.mergeBlocks(loop.getBody(), wider.getBody(),
                       wider.getBody()->getArguments().drop_back());
  (void)rewriter.notifyPayloadOperationReplaced(loop, wider);
  rewriter.replaceOp(loop, wider.getResults().drop_back());
  return wider;
}

scf::ForallOp graft::yieldProducer(transform::TransformRewriter &rewriter,
                                   scf::ForallOp loop, OpResult result,
                                   tensor::ExtractSliceOp slice,
                                   const ProducerTile &tile) {
  auto producer = dyn_cast<linalg::GenericOp>(result.getOwner());
  if (!producer || slice->getParentOp() != loop)
    return loop;
  DominanceInfo dominance;
  SmallVector<OpOperand *> laterUses;
  for (OpOperand &use : result.getUses())
    if (dominance.properlyDominates(loop, use.getOwner(),
                                    /*enclosingOpOk=*/false))
      laterUses.push_back(&use);
  if (laterUses.empty() || !partitions(loop, slice, result))
    return loop;

  OpBuilder::InsertionGuard guard(rewriter);
  Value init = producer.getTiedOpOperand(result)->get();
  scf::ForallOp wider = addSharedOutput(rewriter, loop, init);
  Value shared = wider.getRegionOutArgs().back();

  Value part = tile.tiling.tiledValues.front();
  auto partInit = part.getDefiningOp<DestinationStyleOpInterface>()
                      .getTiedOpOperand(cast<OpResult>(part))
                      ->get()
                      .getDefiningOp<tensor::ExtractSliceOp>();
  if (partInit && partInit.getSource() == init)
    rewriter.modifyOpInPlace(partInit,
                             [&] { partInit.getSourceMutable().set(shared); });

  // The sizes of the tile may be more static than those of the slice.
  rewriter.setInsertionPointToStart(wider.getTerminator().getBody());
  tensor::ParallelInsertSliceOp::create(
      rewriter, slice.getLoc(), part, shared, slice.getMixedOffsets(),
      partInit ? partInit.getMixedSizes() : slice.getMixedSizes(),
      slice.getMixedStrides());
  for (OpOperand *use : laterUses)
    rewriter.modifyOpInPlace(use->getOwner(),
                             [&] { use->set(wider.getResults().back()); });
  return wider;
}
