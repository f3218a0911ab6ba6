#include "Tiling/Tiler.h"

#include "Tiling/IdleThreads.h"
#include "Tiling/IndexFacts.h"

#include "graft/Analysis/Padding.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Kind = TileRequest::Kind;

Tiler::Tiler(TilingInterface op, TileRequest request, const Target &target)
    : op(op), request(std::move(request)), target(&target),
      extents(getStaticLoopExtents(op)) {}

Result<Tiler> Tiler::get(TilingInterface op, TileRequest request,
                         const Target &target) {
  Tiler tiler(op, std::move(request), target);
  GRAFT_CHECK(tiler.checkNumbers());

  size_t numLoops = tiler.extents.size();
  tiler.request.numbers.resize(numLoops,
                               getAsIndexOpFoldResult(op.getContext(), 0));
  tiler.request.scalable.resize(numLoops);
  GRAFT_CHECK(tiler.checkMapping());

  bool makesLoop = false;
  bool makesEmptyTiles = false;
  for (auto [loop, extent] : llvm::enumerate(tiler.extents)) {
    tiler.cuts.push_back(tiler.getCut(loop));
    makesLoop |= tiler.isTiled(loop);
    makesEmptyTiles |=
        extent == 0 &&
        (!tiler.isTiled(loop) || tiler.request.kind == Kind::ForallByCount);
  }
  // MLIR takes a static size of 0 to mean that no tile was asked for.
  tiler.idle = !makesLoop || makesEmptyTiles;
  if (!tiler.idle)
    GRAFT_CHECK(requireSliceable(op, tiler.cuts, target));
  return tiler;
}

Outcome Tiler::checkNumbers() const {
  StringRef what =
      request.kind == Kind::ForallByCount ? "thread count" : "tile size";
  ArrayRef<OpFoldResult> numbers = request.numbers;
  while (!numbers.empty() && isZeroInteger(numbers.back()))
    numbers = numbers.drop_back();
  if (numbers.size() > extents.size())
    return target->refuse("expected at most " + Twine(extents.size()) + " " +
                          what + "s for '")
           << op->getName() << "', got " << request.numbers.size();

  for (OpFoldResult number : numbers)
    if (int64_t bound = getConstantUpperBound(number).value_or(1);
        bound <= 0 && !isZeroInteger(number))
      return target->refuse("expected the " + what +
                            " to be positive, got a value of at most " +
                            Twine(bound));

  if (request.interchange.size() > extents.size())
    return target->refuse("expected an interchange of at most " +
                          Twine(extents.size()) + " loops for '")
           << op->getName() << "', got " << request.interchange.size();
  return requirePermutation(request.interchange, *target);
}

Outcome Tiler::checkMapping() const {
  if (!request.mapping || request.mapping.empty())
    return Outcome::success();
  size_t numMapped = llvm::count_if(request.mapping,
                                    llvm::IsaPred<DeviceMappingAttrInterface>);
  size_t numTiled =
      request.numbers.size() - llvm::count_if(request.numbers, isZeroInteger);
  if (numMapped != numTiled)
    return target->refuse("expected one mapping for each of the " +
                          Twine(numTiled) + " tiled loops, got " +
                          Twine(numMapped));
  for (Attribute entry : request.mapping)
    if (llvm::count(request.mapping, entry) > 1)
      return target->refuse("expected distinct mappings, got ")
             << entry << " twice";
  return Outcome::success();
}

int64_t Tiler::getNumber(unsigned loop) const {
  return getConstantIntValue(request.numbers[loop])
      .value_or(ShapedType::kDynamic);
}

bool Tiler::isTiled(unsigned loop) const { return getNumber(loop) != 0; }

LoopTiling Tiler::getCut(unsigned loop) const {
  int64_t number = getNumber(loop), extent = extents[loop];
  if (request.kind != Kind::ForallByCount)
    return LoopTiling::every(number, extent);
  if (number == 0 || number == 1)
    return LoopTiling::whole(extent);
  if (ShapedType::isDynamic(number) || extent <= 0)
    return LoopTiling::anywhere();
  int64_t size = llvm::divideCeilSigned(extent, number);
  return {.offsetUnit = size, .lengthUnit = std::gcd(size, extent)};
}

std::optional<bool> Tiler::hasEmptyTile(unsigned loop) const {
  if (request.kind != Kind::ForallByCount || cuts[loop].isWhole())
    return false;
  int64_t count = getNumber(loop), extent = extents[loop];
  if (ShapedType::isDynamic(count) || ShapedType::isDynamic(extent))
    return std::nullopt;
  return llvm::divideCeilSigned(extent, cuts[loop].offsetUnit) < count;
}

bool Tiler::partitionsInit(unsigned index) const {
  auto structured = dyn_cast<LinalgOp>(*op);
  if (!structured)
    return true;
  AffineMap map =
      structured.getMatchingIndexingMap(structured.getDpsInitOperand(index));
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return false;
  return llvm::all_of(llvm::seq(map.getNumDims()), [&](unsigned loop) {
    bool runsOnce = cuts[loop].isWhole() && extents[loop] != 0;
    return map.isFunctionOfDim(loop) || runsOnce;
  });
}

scf::SCFTilingOptions Tiler::getOptions() const {
  scf::SCFTilingOptions options;
  options.setInterchange(request.interchange);
  if (request.kind != Kind::For)
    options.setLoopType(scf::SCFTilingOptions::LoopType::ForallOp);
  if (request.mapping)
    options.setMapping(request.mapping.getValue());
  if (request.kind == Kind::ForallByCount)
    return options.setNumThreads(request.numbers);

  return options.setTileSizeComputationFunction(
      [this](OpBuilder &builder, Operation *) {
        Target::Sizes sizes = request.numbers;
        Location loc = op.getLoc();
        for (auto [size, isScalable] : llvm::zip(sizes, request.scalable)) {
          if (!isScalable || !isa<Attribute>(size) || isZeroInteger(size))
            continue;
          Value base = getValueOrCreateConstantIndexOp(builder, loc, size);
          Value scale = vector::VectorScaleOp::create(builder, loc);
          size = arith::MulIOp::create(builder, loc, base, scale).getResult();
        }
        return sizes;
      });
}

Outcome Tiler::checkDependences() const {
  auto loops = llvm::seq<unsigned>(extents.size());
  if (request.kind != Kind::For) {
    bool mayBeEmpty = llvm::any_of(
        loops, [&](unsigned loop) { return hasEmptyTile(loop) != false; });
    return requireDisjointWrites(op, cuts, mayBeEmpty, *target);
  }

  auto structured = dyn_cast<LinalgOp>(*op);
  if (!structured)
    return Outcome::success();
  Target::Ints nest = request.interchange;
  llvm::append_range(nest, llvm::drop_begin(loops, nest.size()));
  llvm::erase_if(nest, [&](int64_t loop) { return cuts[loop].isWhole(); });
  for (unsigned loop : loops)
    if (getNumber(loop) != 1 || request.scalable[loop])
      nest.push_back(loop);
  return requireLegalLoopOrder(structured, nest, *target);
}

/// The op that writes the first result of a tile back, in the innermost loop.
static OffsetSizeAndStrideOpInterface getWriteBack(LoopLikeOpInterface loop) {
  if (auto forall = dyn_cast<scf::ForallOp>(*loop))
    return cast<OffsetSizeAndStrideOpInterface>(
        forall.getTerminator().getBody()->front());
  return loop.getYieldedValues()
      .front()
      .getDefiningOp<OffsetSizeAndStrideOpInterface>();
}

Result<scf::SCFTilingResult> Tiler::run(RewriterBase &rewriter) const {
  if (idle) {
    scf::SCFTilingResult untouched;
    untouched.tiledOps.push_back(op);
    return untouched;
  }
  GRAFT_CHECK(checkDependences());

  Rollback rollback(rewriter);
  FailureOr<scf::SCFTilingResult> nest;
  withPaddingOutside(rewriter, op, [&] {
    nest = scf::tileUsingSCF(rewriter, op, getOptions());
  });
  // Verifying takes a quarter as long as tiling, and MLIR gets this case right.
  bool isSure = request.kind == Kind::For && hasStaticProjectedAccesses(op) &&
                cast<LinalgOp>(*op).hasPureTensorSemantics() &&
                llvm::all_of(request.numbers, llvm::IsaPred<Attribute>) &&
                !llvm::is_contained(extents, 0);
  if (failed(nest) || (!isSure && failed(rollback.verifyCreated())))
    return rollback.refuse(*target, "tiled");
  if (isa<linalg::PackOp, linalg::UnPackOp>(*op)) {
    OffsetSizeAndStrideOpInterface tile = getWriteBack(nest->loops.back());
    GRAFT_CHECK(requireKnownAlignment(op, tile.getMixedOffsets(),
                                      tile.getMixedSizes(), *target));
    guardRelayout(rewriter, nest->tiledOps.front(), tile.getMixedSizes());
  } else if (auto tile = dyn_cast<LinalgOp>(nest->tiledOps.front());
             tile && request.kind != Kind::For) {
    guardWindows(rewriter, tile);
  }
  rollback.commit();

  // The loops of an op with no init carry as static a type as MLIR can find.
  rewriter.setInsertionPointAfter(nest->loops.front());
  for (auto [value, type] :
       llvm::zip_equal(nest->replacements, op->getResultTypes()))
    if (value.getType() != type)
      value = tensor::CastOp::create(rewriter, op.getLoc(), type, value);
  rewriter.replaceOp(op, nest->replacements);
  for (Operation *&tile : nest->tiledOps)
    tile = exposeIndexOffsets(rewriter, tile);
  return std::move(*nest);
}

Operation *graft::exposeIndexOffsets(RewriterBase &rewriter, Operation *tile) {
  auto named = dyn_cast<LinalgOp>(tile);
  if (!named || !named.hasIndexSemantics() ||
      isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(tile))
    return tile;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPointAfter(tile);
  FailureOr<linalg::GenericOp> generic =
      linalg::generalizeNamedOp(rewriter, named);
  return succeeded(generic) ? generic->getOperation() : tile;
}

Outcome graft::requireKnownAlignment(Operation *op,
                                     ArrayRef<OpFoldResult> offsets,
                                     ArrayRef<OpFoldResult> sizes,
                                     const Target &target) {
  auto unpack = dyn_cast<linalg::UnPackOp>(op);
  if (!unpack || !target.checksMeaning())
    return Outcome::success();
  for (auto [loop, tile] :
       llvm::zip_equal(unpack.getInnerDimsPos(), unpack.getMixedTiles())) {
    int64_t inner = getConstantIntValue(tile).value_or(1);
    if (inner <= 1 || getKnownDivisor(offsets[loop]) % inner == 0)
      continue;
    if (getConstantUpperBound(sizes[loop]).value_or(1) % inner == 0)
      return target.refuse("expected the tiles of loop " + Twine(loop) +
                           " to start at multiples of the inner tile " +
                           Twine(inner) + ", got offsets that may not");
  }
  return Outcome::success();
}
