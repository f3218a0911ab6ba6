#include "Tiling/Tiler.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Transform/Utils/Utils.h"

// NOLINTBEGIN(misc-unused-using-decls): the generated code calls them.
using mlir::transform::parsePackedOrDynamicIndexList;
using mlir::transform::printPackedOrDynamicIndexList;
// NOLINTEND(misc-unused-using-decls)

#include "Tile.ops.inc"

using namespace mlir;
using namespace graft;
using Entry = ResultList::Entry;
using Kind = TileRequest::Kind;

static bool takesSizeList(ops::TileUsingForOp op) {
  ArrayAttr names = op.getParamNamesAttr();
  return names &&
         llvm::is_contained(names.getAsValueRange<StringAttr>(), "tile_sizes");
}

LogicalResult ops::TileUsingForOp::verify() {
  ArrayRef<int64_t> sizes = getStaticSizes();
  if (failed(verifyListOfOperandsOrIntegers(*this, "size", sizes.size(), sizes,
                                            getDynamicSizes())))
    return failure();
  if (getScalableSizes().size() != sizes.size())
    return emitOpError("expected one scalable flag for each of the ")
           << sizes.size() << " sizes, got " << getScalableSizes().size();
  if (takesSizeList(*this) && !sizes.empty())
    return emitOpError("expected the tile sizes in a list or in params(...), "
                       "got both");
  size_t numLoops =
      takesSizeList(*this) ? 1 : sizes.size() - llvm::count(sizes, 0);
  if (getLoops().size() != numLoops)
    return emitOpError("expected ")
           << numLoops << " results for loops, got " << getLoops().size();
  return success();
}

/// The numbers of `packed` if it is there, or else of the mixed list.
static Result<Target::Sizes> readNumbers(const Target &target, StringRef what,
                                         OpFoldResult packed,
                                         ArrayRef<int64_t> literals,
                                         ValueRange operands) {
  if (packed)
    return target.readPackedSizes(packed, what, IntRange::nonNegative());
  return target.readSizes(
      getMixedValues(literals, operands, target.getOp()->getContext()), what,
      IntRange::nonNegative());
}

Outcome ops::TileUsingForOp::applyToOne(TransformRewriter &rewriter,
                                        TilingInterface op, ResultList &results,
                                        Target &target) {
  bool isPacked = takesSizeList(*this);
  TileRequest request;
  llvm::append_range(request.scalable, getScalableSizes());
  GRAFT_TRY(request.numbers,
            readNumbers(target, "tile size",
                        isPacked ? target.findNamed("tile_sizes") : nullptr,
                        getStaticSizes(), getDynamicSizes()));
  GRAFT_TRY(request.interchange, target.readNamedInts("interchange"));
  GRAFT_TRY(Tiler tiler, Tiler::get(op, std::move(request), target));
  GRAFT_TRY(scf::SCFTilingResult nest, tiler.run(rewriter));

  results.push_back(Entry::of(nest.tiledOps));
  if (isPacked)
    results.push_back(Entry::of(nest.loops));
  else
    results.append(nest.loops);
  while (results.size() < getNumResults())
    results.push_back({});
  return Outcome::success();
}

LogicalResult ops::TileUsingForallOp::verify() {
  ArrayRef<int64_t> counts = getStaticNumThreads();
  ArrayRef<int64_t> sizes = getStaticTileSizes();
  if ((getPackedNumThreads() && !counts.empty()) ||
      (getPackedTileSizes() && !sizes.empty()))
    return emitOpError("expected a packed list or its entries, got both");
  if (!getPackedNumThreads() && !getPackedTileSizes() && counts.empty() &&
      sizes.empty())
    return emitOpError("expected 'num_threads' or 'tile_sizes'");
  return failure(
      failed(verifyListOfOperandsOrIntegers(
          *this, "thread count", counts.size(), counts, getNumThreads())) ||
      failed(verifyListOfOperandsOrIntegers(*this, "size", sizes.size(), sizes,
                                            getTileSizes())));
}

/// Makes `loop`, which runs from 0 over the offsets of its tiles, count them.
/// MLIR's normalizeForallOp gives invalid IR for dynamic bounds.
static void countTiles(RewriterBase &rewriter, scf::ForallOp loop) {
  SmallVector<OpFoldResult> steps = loop.getMixedStep();
  if (llvm::all_of(steps, isOneInteger))
    return;
  Location loc = loop.getLoc();
  AffineExpr counter, extent, size;
  bindDims(rewriter.getContext(), counter);
  bindSymbols(rewriter.getContext(), size, extent);

  SmallVector<OpFoldResult> counts;
  rewriter.setInsertionPoint(loop);
  for (auto [step, end] : llvm::zip_equal(steps, loop.getMixedUpperBound()))
    counts.push_back(affine::makeComposedFoldedAffineApply(
        rewriter, loc, extent.ceilDiv(size), {step, end}));

  rewriter.setInsertionPointToStart(loop.getBody());
  for (auto [step, value] : llvm::zip_equal(steps, loop.getInductionVars())) {
    if (isOneInteger(step))
      continue;
    affine::AffineApplyOp offset = affine::makeComposedAffineApply(
        rewriter, loc, counter * size, {value, step});
    rewriter.replaceAllUsesExcept(value, offset, offset);
  }

  auto [staticCounts, dynamicCounts] = decomposeMixedValues(counts);
  rewriter.modifyOpInPlace(loop, [&] {
    loop.setStaticLowerBound(Target::Ints(steps.size(), 0));
    loop.getDynamicLowerBoundMutable().clear();
    loop.setStaticUpperBound(staticCounts);
    loop.getDynamicUpperBoundMutable().assign(dynamicCounts);
    loop.setStaticStep(Target::Ints(steps.size(), 1));
    loop.getDynamicStepMutable().clear();
  });
}

Outcome ops::TileUsingForallOp::applyToOne(TransformRewriter &rewriter,
                                           TilingInterface op,
                                           ResultList &results,
                                           Target &target) {
  GRAFT_TRY(Target::Sizes counts,
            readNumbers(target, "thread count", Value(getPackedNumThreads()),
                        getStaticNumThreads(), getNumThreads()));
  GRAFT_TRY(Target::Sizes sizes,
            readNumbers(target, "tile size", Value(getPackedTileSizes()),
                        getStaticTileSizes(), getTileSizes()));
  TileRequest request;
  request.kind = counts.empty() ? Kind::ForallBySize : Kind::ForallByCount;
  request.numbers = counts.empty() ? sizes : counts;
  request.mapping = getMappingAttr();
  GRAFT_TRY(Tiler tiler, Tiler::get(op, std::move(request), target));
  GRAFT_TRY(scf::SCFTilingResult nest, tiler.run(rewriter));

  if (!nest.loops.empty())
    countTiles(rewriter, cast<scf::ForallOp>(*nest.loops.front()));
  results.push_back(Entry::of(nest.tiledOps));
  results.push_back(Entry::of(nest.loops));
  return Outcome::success();
}

Outcome ops::ScalarizeOp::applyToOne(TransformRewriter &rewriter,
                                     linalg::LinalgOp op, ResultList &results,
                                     Target &target) {
  auto tileable = cast<TilingInterface>(*op);
  TileRequest request;
  for (int64_t extent : getStaticLoopExtents(tileable))
    request.numbers.push_back(
        rewriter.getIndexAttr(ShapedType::isDynamic(extent) ? 1 : 0));
  GRAFT_TRY(Tiler tiler, Tiler::get(tileable, std::move(request), target));
  GRAFT_TRY(scf::SCFTilingResult nest, tiler.run(rewriter));
  results.push_back(Entry::of(nest.tiledOps));
  return Outcome::success();
}
