#include "Tiling/Producers.h"

#include "Tiling/IdleThreads.h"
#include "Tiling/IndexFacts.h"
#include "Tiling/PureCalls.h"
#include "Tiling/Tiler.h"
#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/MemoryAccesses.h"
#include "graft/Analysis/Padding.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Effect = MemoryEffects::EffectInstance;

Outcome graft::requireRecomputable(Operation *producer,
                                   ArrayRef<Operation *> users,
                                   const Target &target) {
  // It has effects only so that two of them are not merged.
  if (!target.checksMeaning() || isa<bufferization::AllocTensorOp>(producer))
    return Outcome::success();
  std::optional<Effects> reads = getEffectsThroughCalls(producer);
  if (!reads || !llvm::all_of(*reads, [](const Effect &effect) {
        return isa<MemoryEffects::Read>(effect.getEffect());
      }))
    return target.refuse("expected a producer that at most reads memory, got '")
           << producer->getName() << "', which may allocate or write";
  if (reads->empty())
    return Outcome::success();

  // The user whose copy runs last, and the op of this block that holds it.
  Operation *lastUser = nullptr, *last = producer;
  for (Operation *user : users) {
    Operation *outer = producer->getBlock()->findAncestorOpInBlock(*user);
    if (!outer)
      return target.refuse("expected a producer that reads memory to be used "
                           "within its own block, got a use in another");
    if (outer == last ? outer != user : last->isBeforeInBlock(outer)) {
      lastUser = user;
      last = outer;
    }
  }
  if (last == producer)
    return Outcome::success();
  SmallVector<Value> memrefs =
      llvm::map_to_vector(collectAccesses(producer),
                          [](const MemoryAccess &read) { return read.buffer; });
  Operation *write =
      findWriteBetween(producer, lastUser, memrefs, ArgumentAliasing::Distinct);
  if (!write)
    return Outcome::success();
  Outcome refusal = target.refuse(
      "expected what the producer reads to stay the same until its uses");
  refusal.attachNote(write->getLoc()) << "this may write to it";
  return refusal;
}

bool graft::holds(Outcome outcome) {
  bool succeeded = outcome.succeeded();
  (void)outcome.silence();
  return succeeded;
}

/// Whether the part of `result` that `slice` reads can be computed alone.
static bool canComputePart(OpResult result, tensor::ExtractSliceOp slice,
                           const Target &target) {
  auto producer = dyn_cast<TilingInterface>(result.getOwner());
  if (!producer || !slice.hasUnitStride())
    return false;
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
  SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
  auto op = dyn_cast<LinalgOp>(*producer);
  if (!op)
    return holds(requireKnownAlignment(producer, offsets, sizes, target));

  AffineMap map = op.getIndexingMapMatchingResult(result);
  Target::Ints extents = getStaticLoopExtents(producer);
  if (!map.isProjectedPermutation() || llvm::is_contained(extents, 0) ||
      llvm::any_of(sizes, isZeroInteger))
    return false;

  SmallVector<LoopTiling> cuts =
      llvm::map_to_vector(extents, LoopTiling::whole);
  bool cutsReduction = false;
  for (unsigned dimension : llvm::seq(map.getNumResults())) {
    unsigned loop = map.getDimPosition(dimension);
    cuts[loop] = {.offsetUnit = getKnownDivisor(offsets[dimension]),
                  .lengthUnit = getKnownDivisor(sizes[dimension])};
    cutsReduction |=
        !cuts[loop].isWhole() &&
        op.getIteratorTypesArray()[loop] == utils::IteratorType::reduction;
  }
  // The result may record the progress of another init's reduction.
  unsigned index = result.getResultNumber();
  if (cutsReduction && op.getNumDpsInits() > 1 && target.checksMeaning() &&
      readsAccumulator(op, index) && !isOrderIndependent(op, index))
    return false;
  return holds(requireSliceable(producer, cuts, target));
}

/// `tile`, which has the slice's sizes, in the slice's type.
static Value adaptTo(RewriterBase &rewriter, Value tile,
                     tensor::ExtractSliceOp slice) {
  Location loc = slice.getLoc();
  RankedTensorType type = slice.getType();
  RankedTensorType unreduced = type.clone(slice.getStaticSizes());
  if (tile.getType() != unreduced)
    tile = tensor::CastOp::create(rewriter, loc, unreduced, tile);
  if (type == unreduced)
    return tile;
  SmallVector<OpFoldResult> zeros(unreduced.getRank(),
                                  rewriter.getIndexAttr(0));
  return tensor::ExtractSliceOp::create(rewriter, loc, type, tile, zeros,
                                        slice.getMixedSizes(),
                                        slice.getMixedStrides());
}

std::optional<ProducerTile> graft::tileProducer(RewriterBase &rewriter,
                                                OpResult result,
                                                tensor::ExtractSliceOp slice,
                                                Value destination,
                                                const Target &target) {
  if (!canComputePart(result, slice, target))
    return std::nullopt;
  OpBuilder::InsertionGuard guard(rewriter);
  Rollback rollback(rewriter);
  rewriter.setInsertionPoint(slice);

  // MLIR puts some of its ops next to the one it tiles, so that is a copy here.
  unsigned index = result.getResultNumber();
  auto copy = cast<TilingInterface>(rewriter.clone(*result.getOwner()));
  auto writer = dyn_cast<DestinationStyleOpInterface>(*copy);
  if (writer && destination)
    writer.setDpsInitOperand(index, destination);
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
  SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
  // A pad, which has no init, clamps its own slices.
  if (writer)
    guardWindow(rewriter, writer.getDpsInits()[index], offsets, sizes);
  FailureOr<TilingResult> tiling;
  withPaddingOutside(rewriter, copy, [&] {
    tiling = copy.generateResultTileValue(rewriter, index, offsets, sizes);
  });
  if (failed(tiling) || !copy->use_empty())
    return std::nullopt;
  rewriter.eraseOp(copy);
  guardRelayout(rewriter, tiling->tiledOps.front(), sizes);
  if (auto tile = dyn_cast<linalg::LinalgOp>(tiling->tiledOps.front()))
    guardWindows(rewriter, tile);

  for (Operation *&op : tiling->tiledOps) {
    Operation *exposed = exposeIndexOffsets(rewriter, op);
    if (std::exchange(op, exposed) != exposed)
      tiling->tiledValues.front() = exposed->getResult(index);
  }
  Value replacement = adaptTo(rewriter, tiling->tiledValues.front(), slice);
  if (failed(rollback.verifyCreated()))
    return std::nullopt;
  rollback.commit();
  return ProducerTile{std::move(*tiling), replacement};
}
