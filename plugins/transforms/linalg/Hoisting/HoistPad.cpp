#include "Hoisting/CarriedValues.h"
#include "Hoisting/PackingNest.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Rollback.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "HoistPad.ops.inc"

using namespace mlir;
using namespace graft;
using tensor::ExtractSliceOp;
using tensor::PadOp;

namespace {

/// A part of a tensor that each iteration of a loop takes out and puts back.
struct Accumulator {
  scf::ForOp loop;
  BlockArgument whole;
  ExtractSliceOp slice;
  tensor::InsertSliceOp writeBack;
};

} // namespace

/// The scf.for ops directly around `pad`, outermost first.
static SmallVector<scf::ForOp> getLoopsAround(PadOp pad) {
  SmallVector<scf::ForOp> loops;
  for (Operation *op = pad->getParentOp(); isa_and_present<scf::ForOp>(op);
       op = op->getParentOp())
    loops.insert(loops.begin(), cast<scf::ForOp>(op));
  return loops;
}

static Result<Target::Ints> readTranspose(PadOp pad, const Target &target) {
  RankedTensorType type = pad.getResultType();
  if (!type.hasStaticShape())
    return target.refuse("expected a pad of static shape, got ") << type;
  GRAFT_TRY(Target::Ints order, target.readNamedInts("transpose"));
  if (!order.empty() && !std::ranges::is_permutation(
                            order, llvm::to_vector(llvm::seq(type.getRank()))))
    return target.refuse("expected the transposition to be a permutation of ")
           << type.getRank() << " dimensions, got [" << ArrayRef(order) << "]";
  return order;
}

/// The accumulator of `loop` that `pad`, in its body, pads.
static std::optional<Accumulator> findAccumulator(PadOp pad, scf::ForOp loop) {
  auto slice = pad.getSource().getDefiningOp<ExtractSliceOp>();
  auto whole = slice ? dyn_cast<BlockArgument>(slice.getSource()) : nullptr;
  if (!whole || whole.getOwner() != loop.getBody() ||
      pad->getParentOp() != loop || !whole.hasNUses(2))
    return std::nullopt;
  auto writeBack = loop.getTiedLoopYieldedValue(whole)
                       ->get()
                       .getDefiningOp<tensor::InsertSliceOp>();
  if (!writeBack || writeBack.getDest() != whole || !writeBack->hasOneUse() ||
      writeBack.getSourceType() != slice.getType() ||
      !slice.isSameAs(writeBack, isEqualConstantIntOrValue))
    return std::nullopt;
  return Accumulator{loop, whole, slice, writeBack};
}

/// Whether `use` is the only init of an op that may run on any padding.
static bool isUpdatedInPlace(OpOperand &use) {
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  return op && op.getNumDpsInits() == 1 && op.isDpsInit(&use) &&
         llvm::all_of(*op.getBlock(), [](Operation &step) {
           return isPure(&step) && !mayTrap(&step);
         });
}

/// The slice that takes the padding off again, if the padding that `pad` adds
/// to `accumulator` reaches nothing else on the way there.
static ExtractSliceOp findUnpadding(PadOp pad, Accumulator accumulator) {
  auto unpadding =
      accumulator.writeBack.getSource().getDefiningOp<ExtractSliceOp>();
  bool isReadByPadAlone =
      llvm::all_of(accumulator.slice->getUsers(), [&](Operation *user) {
        return user == pad || isa<tensor::DimOp>(user);
      });
  Value padded = pad.getResult();
  while (padded.hasOneUse() && isUpdatedInPlace(*padded.use_begin()))
    padded = padded.user_begin()->getResult(0);
  if (!unpadding || unpadding.getSource() != padded || !padded.hasOneUse() ||
      !unpadding->hasOneUse() || !isReadByPadAlone ||
      !unpadding.hasUnitStride() ||
      !isEqualConstantIntOrValueArray(unpadding.getMixedOffsets(),
                                      pad.getMixedLowPad()))
    return nullptr;
  // Its sizes are those of the pad's source, since both are the write-back's.
  return unpadding.getType().getRank() == pad.getResultType().getRank()
             ? unpadding
             : nullptr;
}

static Result<PadSources> findFixedSources(PadOp pad, Accumulator accumulator,
                                           const Target &target) {
  GRAFT_TRY(PadSources sources,
            findPadSources(pad, accumulator.loop, accumulator.whole, target));
  if (!sources.packed.empty())
    return target.refuse("expected the pad of a carried tensor to be the same "
                         "in each iteration, got one that varies");
  return sources;
}

/// Copies the pad and its sources in front of the loop, for its first
/// iteration.
static IRMapping copyInFront(RewriterBase &rewriter, Accumulator accumulator,
                             const PadSources &sources) {
  scf::ForOp loop = accumulator.loop;
  if (!sources.tested.empty())
    guardLoop(rewriter, loop);
  IRMapping copies;
  copies.map(accumulator.whole, loop.getTiedLoopInit(accumulator.whole)->get());
  rewriter.setInsertionPoint(loop);
  for (Operation *op : sources.getOpsIn(loop))
    rewriter.clone(*op, copies);
  return copies;
}

/// Makes the loop carry `first`, which is the slice or its pad, and then
/// `next`. Behind the loop, `trim` gives the slice that is written back.
static void carryPart(RewriterBase &rewriter, Accumulator accumulator,
                      const IRMapping &copies, Value first, Value next,
                      function_ref<Value(Value, ExtractSliceOp)> trim) {
  auto slice = copies.lookup(accumulator.slice.getResult())
                   .getDefiningOp<ExtractSliceOp>();
  carryInstead(rewriter, accumulator.loop, accumulator.whole,
               copies.lookup(first), next, [&](Value last) -> Value {
                 return tensor::InsertSliceOp::create(
                     rewriter, accumulator.writeBack.getLoc(),
                     trim(last, slice), slice.getSource(),
                     slice.getMixedOffsets(), slice.getMixedSizes(),
                     slice.getMixedStrides());
               });
  rewriter.eraseOp(accumulator.writeBack);
  rewriter.replaceAllUsesWith(first, accumulator.whole);
}

static Result<PadOp> carryPadded(RewriterBase &rewriter, PadOp pad,
                                 Accumulator accumulator,
                                 const Target &target) {
  GRAFT_TRY(PadSources sources, findFixedSources(pad, accumulator, target));
  ExtractSliceOp unpadding = findUnpadding(pad, accumulator);
  if (!unpadding)
    return target.refuse("expected the pad of a carried tensor to be only "
                         "updated in place, and cut to size again");
  IRMapping copies = copyInFront(rewriter, accumulator, sources);
  auto hoisted = copies.lookup(pad.getResult()).getDefiningOp<PadOp>();
  auto trim = [&](Value last, ExtractSliceOp slice) -> Value {
    Location loc = unpadding.getLoc();
    SmallVector<OpFoldResult> sizes;
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [dim, size] : llvm::enumerate(slice.getMixedSizes()))
      if (!dropped.test(dim))
        sizes.push_back(size);
    SmallVector<OpFoldResult> strides(sizes.size(), rewriter.getIndexAttr(1));
    return ExtractSliceOp::create(rewriter, loc, slice.getType(), last,
                                  hoisted.getMixedLowPad(), sizes, strides);
  };
  carryPart(rewriter, accumulator, copies, pad.getResult(),
            unpadding.getSource(), trim);
  rewriter.eraseOp(unpadding);
  rewriter.eraseOp(pad);
  rewriter.replaceOp(accumulator.slice, hoisted.getSource());
  return hoisted;
}

/// Builds the nest, and with `replaces` puts its values in the place of `pad`.
static Result<PackingNest> pack(RewriterBase &rewriter, PadOp pad,
                                ArrayRef<scf::ForOp> loops,
                                ArrayRef<int64_t> transpose, bool replaces,
                                const Target &target) {
  GRAFT_TRY(PadSources sources, findPadSources(pad, loops, nullptr, target));
  Rollback rollback(rewriter);
  GRAFT_TRY(PackingNest nest,
            buildPackingNest(rewriter, pad, sources, transpose, target));
  Value value = replaces
                    ? readPacked(rewriter, pad, sources, nest.packed, transpose)
                    : nullptr;
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "hoisted");
  rollback.commit();
  if (replaces) {
    rewriter.replaceAllUsesWith(pad.getResult(), value);
    rewriter.eraseOp(pad);
  }
  return nest;
}

Outcome ops::HoistPadOp::applyToOne(TransformRewriter &rewriter, PadOp pad,
                                    ResultList &results, Target &target) {
  GRAFT_TRY(int64_t count,
            target.readNamedInt("num_loops", IntRange::positive()));
  GRAFT_TRY(Target::Ints transpose, readTranspose(pad, target));
  SmallVector<scf::ForOp> around = getLoopsAround(pad);
  if (around.empty())
    return target.refuse("expected a pad directly in an 'scf.for'");
  ArrayRef<scf::ForOp> loops = ArrayRef(around).take_back(count);

  std::optional<Accumulator> accumulator = findAccumulator(pad, loops.front());
  if (!accumulator) {
    GRAFT_TRY(PackingNest nest,
              pack(rewriter, pad, loops, transpose, /*replaces=*/true, target));
    results.push_back(nest.pad);
    return Outcome::success();
  }
  if (!llvm::is_sorted(transpose))
    return target.refuse(
        "expected no transposition for the pad of a carried tensor");
  GRAFT_TRY(PadOp hoisted, carryPadded(rewriter, pad, *accumulator, target));
  results.push_back(hoisted);
  return Outcome::success();
}

Outcome ops::BuildPackingLoopNestOp::applyToOne(TransformRewriter &rewriter,
                                                PadOp pad, ResultList &results,
                                                Target &target) {
  GRAFT_TRY(Target::Ints transpose, readTranspose(pad, target));
  SmallVector<scf::ForOp> around = getLoopsAround(pad);
  ArrayRef<scf::ForOp> loops =
      ArrayRef(around).drop_until([&](scf::ForOp loop) {
        SmallVector<Value> handles;
        (void)target.getState().getHandlesForPayloadOp(
            loop, handles,
            /*includeOutOfScope=*/true);
        return llvm::is_contained(handles, getLoop());
      });
  if (loops.empty())
    return target.refuse("expected a pad in a given loop, with only 'scf.for' "
                         "ops between");

  std::optional<Accumulator> accumulator = findAccumulator(pad, loops.front());
  if (!accumulator) {
    GRAFT_TRY(PackingNest nest, pack(rewriter, pad, loops, transpose,
                                     /*replaces=*/false, target));
    results.push_back(nest.loop ? nest.loop.getOperation() : nest.pad);
    return Outcome::success();
  }
  GRAFT_TRY(PadSources sources, findFixedSources(pad, *accumulator, target));
  IRMapping copies = copyInFront(rewriter, *accumulator, sources);
  Value slice = accumulator->slice.getResult();
  carryPart(rewriter, *accumulator, copies, slice,
            accumulator->writeBack.getSource(),
            [](Value last, ExtractSliceOp) { return last; });
  rewriter.replaceOp(accumulator->slice, copies.lookup(slice));
  results.push_back(copies.lookup(pad.getResult()).getDefiningOp());
  return Outcome::success();
}
