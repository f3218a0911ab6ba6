#include "Tiling/Producers.h"
#include "Tiling/Tiler.h"
#include "graft/Analysis/Patterns.h"
#include "graft/Steps.h"

#include "mlir/Dialect/Tensor/Transforms/Transforms.h"

#include <deque>

#include "Fuse.ops.inc"

using namespace mlir;
using namespace graft;

/// In a chain where each producer uses the one before twice, the tiles double
/// at every link.
constexpr unsigned maxTilesOfProducer = 64;

namespace {

/// Fuses producers into a nest of tiles, breadth first.
class GreedyFusion : private RewriterBase::ForwardingListener {
public:
  /// `partitioned` tells for each value that the nest carries whether the tiles
  /// take each of its elements exactly once.
  GreedyFusion(RewriterBase &rewriter, ArrayRef<LoopLikeOpInterface> loops,
               ArrayRef<bool> partitioned, bool cleansUp, const Target &target);

  void run(ArrayRef<Operation *> slices);

private:
  void enqueue(ArrayRef<Operation *> slices);
  void fuse(tensor::ExtractSliceOp slice);
  OpOperand *findStart(Value carried) const;

  // The cleanup makes and erases slices.
  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    ForwardingListener::notifyOperationInserted(op, previous);
    push(op);
  }
  void notifyOperationErased(Operation *op) override {
    ForwardingListener::notifyOperationErased(op);
    pending.erase(op);
  }
  void push(Operation *op) {
    if (isa<tensor::ExtractSliceOp>(op) && pending.insert(op).second)
      queue.push_back(op);
  }

  RewriterBase &rewriter;
  ArrayRef<LoopLikeOpInterface> loops;
  ArrayRef<bool> partitioned;
  const Target &target;
  std::optional<SoundPatterns> cleanup;

  /// The slices to visit; those in `queue` but not in `pending` are gone.
  std::deque<Operation *> queue;
  DenseSet<Operation *> pending;
  /// How often each producer has been tiled.
  llvm::MapVector<Operation *, unsigned> numTiles;
};

} // namespace

GreedyFusion::GreedyFusion(RewriterBase &rewriter,
                           ArrayRef<LoopLikeOpInterface> loops,
                           ArrayRef<bool> partitioned, bool cleansUp,
                           const Target &target)
    : ForwardingListener(rewriter.getListener()), rewriter(rewriter),
      loops(loops), partitioned(partitioned), target(target) {
  if (!cleansUp)
    return;
  MLIRContext *context = rewriter.getContext();
  RewritePatternSet patterns(context);
  tensor::ExtractSliceOp::getCanonicalizationPatterns(patterns, context);
  tensor::populateMergeConsecutiveInsertExtractSlicePatterns(patterns);
  tensor::populateBubbleUpExtractSliceOpPatterns(patterns);
  cleanup.emplace(std::move(patterns));
}

void GreedyFusion::enqueue(ArrayRef<Operation *> slices) {
  for (Operation *slice : slices)
    push(slice);
  if (cleanup)
    (void)cleanup->applyTo(
        slices, GreedyRewriteConfig().setListener(this).setStrictness(
                    GreedyRewriteStrictness::ExistingAndNewOps));
}

/// The operand of the outermost loop with which `carried`, an argument of the
/// innermost, starts; null for any other value.
OpOperand *GreedyFusion::findStart(Value carried) const {
  OpOperand *start = nullptr;
  for (LoopLikeOpInterface loop : llvm::reverse(loops)) {
    auto argument = dyn_cast<BlockArgument>(carried);
    if (!argument || argument.getOwner()->getParentOp() != loop)
      return nullptr;
    start = loop.getTiedLoopInit(argument);
    carried = start->get();
  }
  return start;
}

void GreedyFusion::fuse(tensor::ExtractSliceOp slice) {
  LoopLikeOpInterface nest = loops.front();
  OpOperand *start = findStart(slice.getSource());
  if (start && !partitioned[start - nest.getInitsMutable().data()])
    return;
  auto result = dyn_cast<OpResult>(start ? start->get() : slice.getSource());
  Operation *producer = result ? result.getOwner() : nullptr;
  if (!isa_and_present<TilingInterface>(producer) || nest->isAncestor(producer))
    return;
  if (numTiles.lookup(producer) == maxTilesOfProducer)
    return noteUntransformed(producer, "expected at most " +
                                           Twine(maxTilesOfProducer) +
                                           " tiles of one producer");
  if (Outcome outcome = requireRecomputable(producer, {slice}, target);
      !outcome.succeeded()) {
    noteUntransformed(producer, outcome.getMessage());
    return (void)outcome.silence();
  }

  std::optional<ProducerTile> tile = tileProducer(
      rewriter, result, slice, start ? slice.getSource() : nullptr, target);
  if (!tile)
    return noteUntransformed(
        producer, "expected a producer that can be tiled as it is read");
  ++numTiles[producer];
  // As upstream's op does, this leaves the slice, and with it the producer, so
  // that later steps of a schedule find the same ops.
  rewriter.replaceAllUsesWith(slice, tile->replacement);
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(producer);
      writer && start)
    rewriter.modifyOpInPlace(
        nest, [&] { start->set(writer.getTiedOpOperand(result)->get()); });
  enqueue(tile->tiling.generatedSlices);
}

void GreedyFusion::run(ArrayRef<Operation *> slices) {
  for (enqueue(slices); !queue.empty();) {
    Operation *slice = queue.front();
    queue.pop_front();
    if (pending.erase(slice))
      fuse(cast<tensor::ExtractSliceOp>(slice));
  }
  for (Operation *producer : llvm::make_first_range(numTiles))
    if (producer->use_empty())
      rewriter.eraseOp(producer);
}

LogicalResult ops::FuseOp::verify() {
  ArrayRef<int64_t> sizes = getStaticTileSizes();
  ArrayRef<int64_t> order = getStaticTileInterchange();
  if (failed(verifyListOfOperandsOrIntegers(*this, "size", sizes.size(), sizes,
                                            getTileSizes())) ||
      failed(verifyListOfOperandsOrIntegers(*this, "interchange", order.size(),
                                            order, getTileInterchange())))
    return failure();
  size_t numLoops = getUseForall() ? 1 : sizes.size() - llvm::count(sizes, 0);
  if (getLoops().size() != numLoops)
    return emitOpError("expected ")
           << numLoops << " results for loops, got " << getLoops().size();
  return success();
}

Outcome ops::FuseOp::applyToOne(TransformRewriter &rewriter, TilingInterface op,
                                ResultList &results, Target &target) {
  TileRequest request;
  if (getUseForall())
    request.kind = TileRequest::Kind::ForallBySize;
  GRAFT_TRY(request.numbers,
            target.readSizes(
                getMixedValues(getStaticTileSizes(), getTileSizes(), rewriter),
                "tile size", IntRange::nonNegative()));
  GRAFT_TRY(request.interchange,
            target.readInts(getMixedValues(getStaticTileInterchange(),
                                           getTileInterchange(), rewriter),
                            "interchange"));
  GRAFT_TRY(Tiler tiler, Tiler::get(op, std::move(request), target));

  SmallVector<bool> partitioned;
  for (unsigned index : llvm::seq(op->getNumResults()))
    partitioned.push_back(tiler.partitionsInit(index));
  GRAFT_TRY(scf::SCFTilingResult nest, tiler.run(rewriter));
  if (!nest.loops.empty())
    GreedyFusion(rewriter, nest.loops, partitioned, getApplyCleanup(), target)
        .run(nest.generatedSlices);

  results.push_back(nest.tiledOps.front());
  results.append(nest.loops);
  while (results.size() < getNumResults())
    results.push_back({});
  return Outcome::success();
}
