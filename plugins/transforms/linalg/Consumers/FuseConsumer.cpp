#include "Consumers/ConsumerPlan.h"
#include "Rewriting/Operands.h"
#include "Tiling/IdleThreads.h"
#include "Tiling/SharedOutputs.h"
#include "Tiling/Tiler.h"

#include "FuseConsumer.ops.inc"

#include "graft/Analysis/Combiners.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using tensor::ExtractSliceOp;

/// The init of the loop that gives `result`.
static Value getInitOf(Value result) {
  return cast<LoopLikeOpInterface>(result.getDefiningOp())
      .getInits()[cast<OpResult>(result).getResultNumber()];
}

/// What `insertion` inserts, with any dimension that it drops, as a `type`.
static Value getInsertedTile(OpBuilder &builder,
                             OffsetSizeAndStrideOpInterface insertion,
                             RankedTensorType type) {
  Location loc = insertion.getLoc();
  Value tile = insertion->getOperand(0);
  if (cast<ShapedType>(tile.getType()).getRank() != type.getRank()) {
    Target::Sizes sizes = insertion.getMixedSizes();
    tile = tensor::InsertSliceOp::create(
        builder, loc, tile,
        tensor::EmptyOp::create(builder, loc, sizes, type.getElementType(),
                                type.getEncoding()),
        Target::Sizes(sizes.size(), builder.getIndexAttr(0)), sizes,
        insertion.getMixedStrides());
  }
  return castTensor(builder, loc, tile, type);
}

namespace {

struct ConsumerTile {
  Operation *op;
  /// For each result, the slice of the consumer's init that the tile stands
  /// for.
  SmallVector<ExtractSliceOp> places;
};

} // namespace

/// Creates the tile at the end of the innermost loop, and changes no older op.
static Result<ConsumerTile> createTile(RewriterBase &rewriter,
                                       LinalgOp consumer, ConsumerPlan &plan,
                                       const Target &target) {
  Rollback rollback(rewriter);
  rewriter.setInsertionPoint(
      plan.nest.back()->getRegion(0).front().getTerminator());
  // MLIR slices the init of the loop in place of the result; that is undone.
  auto copy = cast<TilingInterface>(rewriter.clone(*consumer));
  for (auto [operand, insertion] :
       llvm::zip_equal(copy->getOpOperands(), plan.insertions))
    if (insertion)
      operand.set(getInitOf(operand.get()));
  for (auto [range, offset, size] : llvm::zip_equal(
           copy.getIterationDomain(rewriter), plan.offsets, plan.sizes))
    if (!offset)
      std::tie(offset, size) = std::pair(range.offset, range.size);
  FailureOr<TilingResult> tiling =
      copy.getTiledImplementation(rewriter, plan.offsets, plan.sizes);
  if (failed(tiling))
    return rollback.refuse(target, "fused");
  rewriter.eraseOp(copy);

  auto tiled = cast<LinalgOp>(tiling->tiledOps.front());
  if (!consumer.hasOnlyProjectedPermutations())
    for (Operation *slice : tiling->generatedSlices)
      guardSlice(rewriter, slice);
  ConsumerTile tile = {tiled, {}};
  for (Value init : tiled.getDpsInits())
    tile.places.push_back(init.getDefiningOp<ExtractSliceOp>());
  rewriter.setInsertionPoint(tiled);
  for (auto [operand, insertion] :
       llvm::zip_equal(tiled->getOpOperands(), plan.insertions)) {
    if (!insertion)
      continue;
    Value unused = operand.get();
    operand.set(getInsertedTile(rewriter, insertion,
                                cast<RankedTensorType>(unused.getType())));
    if (tiled.isDpsInput(&operand) && unused.use_empty() &&
        llvm::is_contained(tiling->generatedSlices, unused.getDefiningOp()))
      rewriter.eraseOp(unused.getDefiningOp());
  }
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "fused");
  rollback.commit();
  return tile;
}

/// Makes `nest` also carry `init`, and insert `part` into it at `place`.
/// Returns what the innermost loop carries.
static Value addResult(TransformRewriter &rewriter,
                       MutableArrayRef<LoopLikeOpInterface> nest, Value init,
                       Value part, ExtractSliceOp place) {
  Value carried = init;
  for (LoopLikeOpInterface &loop : nest) {
    if (auto forall = dyn_cast<scf::ForallOp>(*loop))
      loop = addSharedOutput(rewriter, forall, carried);
    else
      loop = *loop.replaceWithAdditionalIterOperands(
          rewriter, carried, /*replaceInitOperandUsesInLoop=*/false);
    carried = loop.getRegionIterArgs().back();
  }

  Value next;
  if (auto forall = dyn_cast<scf::ForallOp>(*nest.back())) {
    rewriter.setInsertionPointToEnd(forall.getTerminator().getBody());
    tensor::ParallelInsertSliceOp::create(
        rewriter, place.getLoc(), part, carried, place.getMixedOffsets(),
        place.getMixedSizes(), place.getMixedStrides());
  } else {
    rewriter.setInsertionPoint(part.getParentBlock()->getTerminator());
    next = tensor::InsertSliceOp::create(
        rewriter, place.getLoc(), part, carried, place.getMixedOffsets(),
        place.getMixedSizes(), place.getMixedStrides());
  }
  for (LoopLikeOpInterface loop : llvm::reverse(nest)) {
    if (next)
      rewriter.modifyOpInPlace(
          loop, [&] { loop.getYieldedValuesMutable()->back().set(next); });
    next = loop->getResults().back();
  }
  return carried;
}

/// Gives the tiled consumer, and the loop that replaces `loop`.
static Result<std::pair<Operation *, Operation *>>
fuse(TransformRewriter &rewriter, LinalgOp consumer, Operation *loop,
     const Target &target) {
  GRAFT_TRY(ConsumerPlan plan, planConsumerFusion(consumer, loop, target));
  GRAFT_TRY(ConsumerTile tile, createTile(rewriter, consumer, plan, target));
  for (Operation *op : plan.prerequisites) {
    rewriter.moveOpBefore(op, loop);
    for (OpOperand &operand : op->getOpOperands())
      if (operand.get().getDefiningOp() == loop)
        rewriter.modifyOpInPlace(
            op, [&] { operand.set(getInitOf(operand.get())); });
  }

  for (auto [init, part, place] : llvm::zip_equal(
           consumer.getDpsInitsMutable(), tile.op->getResults(), tile.places)) {
    Value carried =
        addResult(rewriter, plan.nest, place.getSource(), part, place);
    // A tile that is computed again starts again from the consumer's init.
    if (place->use_empty())
      rewriter.eraseOp(place);
    else if (!plan.repeats || !isElementUsed(&init))
      rewriter.modifyOpInPlace(place,
                               [&] { place.getSourceMutable().set(carried); });
  }
  Operation *wider = plan.nest.front();
  rewriter.replaceOp(consumer,
                     wider->getResults().take_back(tile.places.size()));
  return std::pair(exposeIndexOffsets(rewriter, tile.op), wider);
}

/// The last of `loops` in the block of `consumer` whose result that uses.
static Operation *findProducer(Operation *consumer,
                               const DenseSet<Operation *> &loops) {
  Operation *last = nullptr;
  for (Value operand : consumer->getOperands())
    if (Operation *op = operand.getDefiningOp();
        op && loops.contains(op) && op->getBlock() == consumer->getBlock() &&
        (!last || last->isBeforeInBlock(op)))
      last = op;
  return last;
}

Outcome ops::FuseConsumerOp::apply(TransformRewriter &rewriter,
                                   TransformResults &results,
                                   TransformState &state) {
  DenseSet<Operation *> loops(llvm::from_range, state.getPayloadOps(getLoop()));
  auto applyToOne = [&](ResultList &list, Target &target) -> Outcome {
    auto consumer = dyn_cast<LinalgOp>(target.getOp());
    if (!consumer)
      return graft::detail::refuseOpKind(target, "LinalgOp");
    GRAFT_CHECK(requireTensors(consumer, target));
    Operation *loop = findProducer(consumer, loops);
    if (!loop)
      return target.refuse("expected a consumer of a result of a given loop, "
                           "in the same block");
    GRAFT_TRY(auto fused, fuse(rewriter, consumer, loop, target));
    loops.erase(loop);
    loops.insert(fused.second);
    list.push_back(fused.first);
    list.push_back(fused.second);
    return Outcome::success();
  };
  return graft::detail::applyToEach(*this, rewriter, results, state,
                                    applyToOne);
}
