#include "Reduction/Partials.h"
#include "Rewriting/Trial.h"
#include "Tiling/IdleThreads.h"
#include "Tiling/Tiler.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"

#include "TileReduction.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Entry = ResultList::Entry;
using Kind = TileRequest::Kind;

/// The tiled loops that get partial results.
static Result<SmallVector<unsigned>> readPartialLoops(LinalgOp op,
                                                      const Tiler &tiler,
                                                      Kind kind,
                                                      const Target &target) {
  GRAFT_TRY(Target::Ints named,
            target.readNamedInts("reduction_dims",
                                 IntRange::below(op.getNumLoops())));
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  for (int64_t loop : named)
    if (!llvm::is_contained(reductions, loop) || llvm::count(named, loop) > 1)
      return target.refuse("expected 'reduction_dims' to name distinct "
                           "reduction loops, got [")
             << named << "]";

  SmallVector<unsigned> loops =
      named.empty() ? reductions : llvm::to_vector_of<unsigned>(named);
  llvm::erase_if(loops, [&](unsigned loop) { return !tiler.isTiled(loop); });
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    if (!tiler.isTiled(loop) || llvm::is_contained(loops, loop))
      continue;
    if (!llvm::is_contained(reductions, loop))
      return target.refuse("expected only reduction loops to be tiled, got the "
                           "parallel loop " +
                           Twine(loop));
    if (kind != Kind::For)
      return target.refuse("expected 'reduction_dims' to name loop " +
                           Twine(loop) + ", which the threads share");
  }
  // MLIR pairs these loops with the forall's counters in order.
  if (kind != Kind::For)
    llvm::sort(loops);
  return loops;
}

static Outcome checkInits(LinalgOp op, ArrayRef<unsigned> partialLoops,
                          const Target &target) {
  GRAFT_TRY(SmallVector<Operation *> combiners,
            requireSeparableReduction(op, partialLoops, target));
  for (OpOperand &init : op.getDpsInitsMutable())
    GRAFT_CHECK(requireProjectedPermutation(op, init, target));
  // MLIR asks the type for its width to make such an element, and hangs.
  for (Operation *combiner : combiners)
    if (auto neutral = dyn_cast<IntegerAttr>(getNeutralElement(combiner));
        neutral && neutral.getType().isIndex() && neutral.getValue().ugt(1))
      return target.refuse("expected a neutral element that does not depend on "
                           "the width of 'index', got '")
             << combiner->getName() << "'";
  return Outcome::success();
}

/// The combiners that subtract from their accumulator.
static SmallVector<Operation *> findSubtractions(LinalgOp op) {
  SmallVector<Operation *> found;
  for (unsigned index : llvm::seq(op.getNumDpsInits()))
    if (std::optional<Combiner> combiner = findCombiner(op, index);
        combiner && isa<arith::SubIOp, arith::SubFOp>(combiner->op) &&
        combiner->contribution->getOperandNumber() == 1 &&
        !isa<ShapedType>(combiner->op->getResult(0).getType()))
      found.push_back(combiner->op);
  return found;
}

/// Turns `a - x` into `a + -x`, which is the same, and is associative.
static void addNegation(RewriterBase &rewriter, Operation *subtraction) {
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(subtraction);
  Location loc = subtraction->getLoc();
  Value accumulator = subtraction->getOperand(0);
  Value term = subtraction->getOperand(1);
  if (auto real = dyn_cast<arith::SubFOp>(subtraction)) {
    Value negated = arith::NegFOp::create(rewriter, loc, term);
    rewriter.replaceOpWithNewOp<arith::AddFOp>(real, accumulator, negated,
                                               real.getFastmath());
    return;
  }
  Value zero = arith::ConstantOp::create(rewriter, loc,
                                         rewriter.getZeroAttr(term.getType()));
  Value negated = arith::SubIOp::create(rewriter, loc, zero, term);
  rewriter.replaceOpWithNewOp<arith::AddIOp>(subtraction, accumulator, negated);
}

/// Adds the offsets of the tile to its `linalg.index` ops, which MLIR omits.
static void shiftIndices(RewriterBase &rewriter, LinalgOp op,
                         const scf::SCFTilingResult &nest, const Tiler &tiler,
                         bool countsThreads) {
  SmallVector<Value> counters;
  for (LoopLikeOpInterface loop : nest.loops)
    llvm::append_range(counters, *loop.getLoopInductionVars());
  SmallVector<Range> domain;
  if (countsThreads)
    domain = cast<TilingInterface>(*op).getIterationDomain(rewriter);

  auto tile = cast<LinalgOp>(nest.tiledOps.front());
  rewriter.setInsertionPoint(tile);
  SmallVector<OpFoldResult> offsets(op.getNumLoops());
  unsigned position = 0;
  for (auto [loop, offset] : llvm::enumerate(offsets)) {
    if (!tiler.isTiled(loop))
      continue;
    offset = counters[position++];
    if (!countsThreads)
      continue;
    AffineExpr extent = rewriter.getAffineSymbolExpr(0);
    offset = affine::makeComposedFoldedAffineApply(
        rewriter, op.getLoc(),
        rewriter.getAffineDimExpr(0) * extent.ceilDiv(tiler.getNumber(loop)),
        {offset, domain[loop].size});
  }
  linalg::offsetIndices(rewriter, tile, offsets);
}

/// Gives each fill the neutral element that the combiner's flags allow.
static void refill(RewriterBase &rewriter, LinalgOp op, ValueRange fills) {
  for (auto [index, filled] : llvm::enumerate(fills)) {
    Value element = filled.getDefiningOp<linalg::FillOp>().value();
    auto constant = element.getDefiningOp<arith::ConstantOp>();
    rewriter.modifyOpInPlace(constant, [&] {
      constant.setValueAttr(
          cast<TypedAttr>(getNeutralElement(findCombiner(op, index)->op)));
    });
  }
}

/// Casts the partial results to the extents of the init. MLIR takes theirs from
/// the inputs, which may be static where the init is not, or the reverse.
static void matchInitShape(RewriterBase &rewriter, linalg::ReduceOp merge) {
  OpOperand &partial = *merge.getDpsInputOperand(0);
  auto type = cast<RankedTensorType>(partial.get().getType());
  Target::Ints shape(type.getShape());
  llvm::copy(merge.getShape(merge.getDpsInitOperand(0)), shape.begin());
  if (type.getShape() == ArrayRef(shape))
    return;
  rewriter.setInsertionPoint(merge);
  Value cast = tensor::CastOp::create(rewriter, merge.getLoc(),
                                      type.clone(shape), partial.get());
  rewriter.modifyOpInPlace(merge, [&] { partial.set(cast); });
}

/// A thread's slice of the partial results drops its last, unit dimensions. If
/// it also has dynamic ones and a unit one of the init's, MLIR's canonicalizer
/// drops that instead, so such a slice keeps its rank and is reshaped.
static void reshapeAmbiguousSlices(RewriterBase &rewriter, LinalgOp tile) {
  for (OpOperand &init : tile.getDpsInitsMutable()) {
    auto slice = init.get().getDefiningOp<tensor::ExtractSliceOp>();
    if (!slice || slice.getType().hasStaticShape() ||
        !llvm::is_contained(slice.getType().getShape(), 1))
      continue;
    RankedTensorType type = slice.getType();
    SmallVector<ReassociationIndices> groups(type.getRank());
    for (int64_t dim : llvm::seq(slice.getSourceType().getRank()))
      groups[std::min(dim, type.getRank() - 1)].push_back(dim);

    Location loc = slice.getLoc();
    SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
    rewriter.setInsertionPoint(slice);
    Value whole = tensor::ExtractSliceOp::create(
        rewriter, loc, slice.getSource(), slice.getMixedOffsets(), sizes,
        slice.getMixedStrides());
    rewriter.replaceOpWithNewOp<tensor::CollapseShapeOp>(slice, type, whole,
                                                         groups);
    rewriter.setInsertionPointAfter(tile);
    Value result = tile.getTiedOpResult(&init);
    auto expanded = tensor::ExpandShapeOp::create(
        rewriter, loc, whole.getType(), result, groups, sizes);
    rewriter.replaceAllUsesExcept(result, expanded, expanded);
  }
}

/// Appends `ops` to `results`, as one entry if `count` is 1.
template <typename Ops>
static void spread(Ops &&ops, size_t count, ResultList &results) {
  if (count == 1)
    results.push_back(Entry::of(ops));
  else
    results.append(ops);
}

static Outcome tileReduction(RewriterBase &rewriter, LinalgOp op, Kind kind,
                             ArrayRef<int64_t> numbers, ArrayAttr mapping,
                             ResultList &results, const Target &target) {
  TileRequest request;
  request.kind = kind;
  request.numbers = getAsIndexOpFoldResult(op.getContext(), numbers);
  request.mapping = mapping;
  auto tileable = cast<TilingInterface>(*op);
  GRAFT_TRY(Tiler tiler, Tiler::get(tileable, std::move(request), target));
  GRAFT_TRY(auto partialLoops, readPartialLoops(op, tiler, kind, target));
  size_t numInits = op.getNumDpsInits();
  size_t count = target.getStep().getTransformOp()->getNumResults();
  size_t forFills = count == 4 ? 1 : numInits;
  size_t forMerges = count == numInits + 3 ? 1 : forFills;
  if (count != forFills + forMerges + 2)
    return target.refuse("expected one result for the fills and one for the "
                         "merges, or one for each of the " +
                         Twine(numInits) + " inits, got " + Twine(count) +
                         " results in all");
  if (tiler.isIdle()) {
    results.assign(count, {});
    results[forFills] = op;
    return Outcome::success();
  }
  std::optional<Trial> trial;
  if (!findSubtractions(op).empty()) {
    trial.emplace(rewriter, target, "tiled into partial reductions");
    linalg::GenericOp sum = trial->generalizeCopy();
    if (!sum)
      return trial->refuse();
    op = sum;
    for (Operation *subtraction : findSubtractions(op))
      addNegation(rewriter, subtraction);
  }
  GRAFT_CHECK(checkInits(op, partialLoops, target));

  scf::SCFTilingOptions options = tiler.getOptions();
  options.setReductionDims(partialLoops);
  options.setReductionTilingStrategy(
      kind == Kind::For
          ? ReductionTilingStrategy::PartialReductionOuterReduction
          : ReductionTilingStrategy::PartialReductionOuterParallel);
  Rollback rollback(rewriter);
  FailureOr<scf::SCFTilingResult> nest =
      scf::tileUsingSCF(rewriter, cast<TilingInterface>(*op), options);
  if (failed(nest))
    return rollback.refuse(target, "tiled into partial reductions");
  refill(rewriter, op, nest->initialValues);
  if (op.hasIndexSemantics())
    shiftIndices(rewriter, op, *nest, tiler, kind == Kind::ForallByCount);
  if (kind != Kind::For) {
    auto tile = cast<LinalgOp>(nest->tiledOps.front());
    guardWindows(rewriter, tile);
    reshapeAmbiguousSlices(rewriter, tile);
  }
  for (Operation *merge : nest->mergeOps)
    matchInitShape(rewriter, cast<linalg::ReduceOp>(merge));
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "tiled into partial reductions");
  rollback.commit();

  rewriter.replaceOp(op, nest->replacements);
  spread(llvm::map_range(nest->initialValues,
                         [](Value fill) { return fill.getDefiningOp(); }),
         forFills, results);
  results.push_back(nest->tiledOps.front());
  spread(nest->mergeOps, forMerges, results);
  results.push_back(nest->loops.front());
  return trial ? trial->commit() : Outcome::success();
}

Outcome ops::TileReductionUsingForOp::applyToOne(TransformRewriter &rewriter,
                                                 LinalgOp op,
                                                 ResultList &results,
                                                 Target &target) {
  GRAFT_TRY(Target::Ints sizes,
            target.readNamedInts("tile_sizes", IntRange::nonNegative()));
  return tileReduction(rewriter, op, Kind::For, sizes, nullptr, results,
                       target);
}

Outcome ops::TileReductionUsingForallOp::applyToOne(TransformRewriter &rewriter,
                                                    LinalgOp op,
                                                    ResultList &results,
                                                    Target &target) {
  GRAFT_TRY(Target::Ints counts,
            target.readNamedInts("num_threads", IntRange::nonNegative()));
  GRAFT_TRY(Target::Ints sizes,
            target.readNamedInts("tile_sizes", IntRange::nonNegative()));
  return tileReduction(
      rewriter, op, counts.empty() ? Kind::ForallBySize : Kind::ForallByCount,
      counts.empty() ? sizes : counts, getMappingAttr(), results, target);
}
