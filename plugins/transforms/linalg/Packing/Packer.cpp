#include "Packing/Packer.h"

#include "Rewriting/ExtraIterations.h"
#include "Rewriting/Operands.h"
#include "graft/Analysis/Legality.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using linalg::GenericOp;
using linalg::LinalgOp;

Outcome graft::requirePackable(LinalgOp op, ArrayRef<int64_t> order,
                               ArrayRef<int64_t> packed, const Target &target) {
  GRAFT_CHECK(requireTensors(op, target));
  for (AffineMap map : op.getIndexingMapsArray())
    for (AffineExpr index : map.getResults())
      for (int64_t loop : packed)
        if (index.isFunctionOfDim(loop) && !isa<AffineDimExpr>(index))
          return target.refuse("expected the packed loop ")
                 << loop << " to be an index by itself, got "
                 << AffineMapAttr::get(map);
  Target::Ints nest(order);
  llvm::append_range(nest, packed);
  return requireLegalLoopOrder(op, nest, target);
}

Target::Ints graft::getPackedLoops(ArrayRef<OpFoldResult> sizes) {
  return llvm::filter_to_vector(
      llvm::seq<int64_t>(sizes.size()),
      [&](int64_t loop) { return !isZeroInteger(sizes[loop]); });
}

static bool isMultiple(int64_t extent, OpFoldResult size) {
  std::optional<int64_t> known = getConstantIntValue(size);
  return known && ShapedType::isStatic(extent) && extent % *known == 0;
}

namespace {

class Packer {
public:
  Packer(RewriterBase &rewriter, LinalgOp op, ArrayRef<OpFoldResult> sizes)
      : rewriter(rewriter), loc(op.getLoc()), op(op), sizes(sizes),
        packed(getPackedLoops(sizes)) {}

  GenericOp run(const Target &target) {
    PaddedLoops loops = findPaddedLoops();
    std::optional<SmallVector<Attribute>> neutral =
        findNeutralPadding(op, loops, target);
    SmallVector<Range, 4> ranges;
    if (!neutral)
      ranges = op.createLoopRanges(rewriter, loc);

    for (OpOperand &operand : op->getOpOperands())
      pack(operand, neutral
                        ? (*neutral)[operand.getOperandNumber()]
                        : getZeroElement(getElementTypeOrSelf(operand.get())));
    GenericOp generic = createGeneric();
    SmallVector<Value> results = unpackResults(generic);

    SmallVector<Operation *> work;
    for (Operation &step : generic.getBody()->without_terminator())
      if (!isa<linalg::IndexOp>(step))
        work.push_back(&step);
    renumberIndices(generic);
    if (!neutral)
      skipPadding(generic, work, loops.grown, ranges);
    rewriter.replaceOp(op, results);
    return generic;
  }

private:
  PaddedLoops findPaddedLoops() const {
    PaddedLoops loops{.extents = getKnownLoopExtents(op), .grown = {}};
    for (int64_t loop : packed) {
      if (isOneInteger(sizes[loop]) ||
          isMultiple(loops.extents[loop], sizes[loop]))
        continue;
      loops.grown.push_back(loop);
      loops.extents[loop] = ShapedType::kDynamic;
    }
    return loops;
  }

  unsigned getInnerLoop(int64_t loop) const {
    return sizes.size() + (llvm::find(packed, loop) - packed.begin());
  }

  /// Adds the packed form of `operand` to `operands` and `maps`.
  void pack(OpOperand &operand, Attribute padding) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    ArrayRef<int64_t> shape = op.getShape(&operand);
    SmallVector<AffineExpr> indices(map.getResults());
    SmallVector<int64_t> dims;
    SmallVector<OpFoldResult> tiles;
    bool hasWholeTiles = ShapedType::isStaticShape(shape);
    for (int64_t loop : packed) {
      for (auto [dim, index] : llvm::enumerate(map.getResults())) {
        if (index != rewriter.getAffineDimExpr(loop))
          continue;
        dims.push_back(dim);
        tiles.push_back(sizes[loop]);
        indices.push_back(rewriter.getAffineDimExpr(getInnerLoop(loop)));
        hasWholeTiles &= isMultiple(shape[dim], sizes[loop]);
      }
    }
    maps.push_back(AffineMap::get(sizes.size() + packed.size(), 0, indices,
                                  op.getContext()));
    Value &value = operands.emplace_back(operand.get());
    if (dims.empty())
      return;
    Value destination = linalg::PackOp::createDestinationTensor(
        rewriter, loc, value, tiles, dims, /*outerDimsPerm=*/{});
    std::optional<Value> filler;
    if (!hasWholeTiles)
      filler =
          createPadding(rewriter, loc, getElementTypeOrSelf(value), padding);
    value = linalg::PackOp::create(rewriter, loc, value, destination, dims,
                                   tiles, filler)
                .getResult();
  }

  GenericOp createGeneric() {
    SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
    for (int64_t loop : packed)
      kinds.push_back(kinds[loop]);
    ValueRange inputs = ValueRange(operands).take_front(op.getNumDpsInputs());
    ValueRange inits = ValueRange(operands).take_back(op.getNumDpsInits());
    auto generic = GenericOp::create(rewriter, loc, inits.getTypes(), inputs,
                                     inits, maps, kinds);
    rewriter.inlineRegionBefore(op->getRegion(0), generic.getRegion(),
                                generic.getRegion().end());
    return generic;
  }

  SmallVector<Value> unpackResults(GenericOp generic) {
    SmallVector<Value> results(generic.getResults());
    for (auto [result, init, original] :
         llvm::zip_equal(results, generic.getOutputs(), op.getDpsInits())) {
      if (init == original)
        continue;
      auto pack = init.getDefiningOp<linalg::PackOp>();
      result =
          linalg::UnPackOp::create(rewriter, loc, result, original,
                                   pack.getInnerDimsPos(), pack.getMixedTiles())
              .getResult();
    }
    return results;
  }

  /// The index that a packed loop had before.
  Value createOldIndex(int64_t loop) {
    Value tile = linalg::IndexOp::create(rewriter, loc, loop);
    Value within = linalg::IndexOp::create(rewriter, loc, getInnerLoop(loop));
    AffineExpr index =
        rewriter.getAffineDimExpr(0) * rewriter.getAffineSymbolExpr(0) +
        rewriter.getAffineDimExpr(1);
    return affine::makeComposedAffineApply(rewriter, loc, index,
                                           {tile, within, sizes[loop]});
  }

  void renumberIndices(GenericOp generic) {
    for (linalg::IndexOp index :
         llvm::to_vector(generic.getOps<linalg::IndexOp>())) {
      int64_t loop = index.getDim();
      if (!llvm::is_contained(packed, loop))
        continue;
      rewriter.setInsertionPoint(index);
      rewriter.replaceOp(index, createOldIndex(loop));
    }
  }

  /// Runs `work` only while the `grown` loops are within their old `ranges`.
  void skipPadding(GenericOp generic, ArrayRef<Operation *> work,
                   ArrayRef<unsigned> grown, ArrayRef<Range> ranges) {
    Operation *yield = generic.getBody()->getTerminator();
    rewriter.setInsertionPoint(yield);
    Value isReal;
    for (unsigned loop : grown) {
      Value index = createOldIndex(loop);
      Value isBelow = arith::CmpIOp::create(
          rewriter, loc, arith::CmpIPredicate::ult, index,
          getValueOrCreateConstantIndexOp(rewriter, loc, ranges[loop].size));
      isReal = isReal ? arith::AndIOp::create(rewriter, loc, isReal, isBelow)
                      : isBelow;
    }
    auto branch =
        scf::IfOp::create(rewriter, loc, yield->getOperandTypes(), isReal,
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    rewriter.setInsertionPointToEnd(branch.thenBlock());
    auto done = scf::YieldOp::create(rewriter, loc, yield->getOperands());
    for (Operation *step : work)
      rewriter.moveOpBefore(step, done);
    rewriter.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(rewriter, loc, generic.getRegionOutputArgs());
    rewriter.modifyOpInPlace(yield,
                             [&] { yield->setOperands(branch.getResults()); });
  }

  RewriterBase &rewriter;
  Location loc;
  LinalgOp op;
  ArrayRef<OpFoldResult> sizes;
  Target::Ints packed;
  /// Those of the packed op.
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
};

} // namespace

GenericOp graft::packLoops(RewriterBase &rewriter, LinalgOp op,
                           ArrayRef<OpFoldResult> sizes, const Target &target) {
  rewriter.setInsertionPoint(op);
  return Packer(rewriter, op, sizes).run(target);
}
