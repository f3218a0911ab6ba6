#include "Destinations/Contents.h"
#include "Rewriting/Operands.h"
#include "Rewriting/PaddingValues.h"
#include "Tiling/IndexFacts.h"
#include "graft/Analysis/IndexingMaps.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

#include "PadLoops.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

LogicalResult ops::PadTilingInterfaceOp::verify() {
  ArrayRef<int64_t> sizes = getStaticPaddingSizes();
  return verifyListOfOperandsOrIntegers(*this, "padding size", sizes.size(),
                                        sizes, getPaddingSizes());
}

static OpFoldResult createMax(OpBuilder &builder, Location loc, OpFoldResult a,
                              OpFoldResult b) {
  return affine::makeComposedFoldedAffineMax(
      builder, loc, builder.getMultiDimIdentityMap(2), {a, b});
}

/// What `extent` grows to, for a positive `size`.
static Result<OpFoldResult> padExtent(OpBuilder &builder, Location loc,
                                      OpFoldResult extent, int64_t size,
                                      bool isMultiple, const Target &target) {
  if (isMultiple)
    return affine::makeComposedFoldedAffineApply(
        builder, loc,
        AffineMap::get(1, 0, builder.getAffineDimExpr(0).ceilDiv(size) * size),
        extent, /*composeAffineMin=*/true);
  if (std::optional<int64_t> known = getConstantIntValue(extent); known > size)
    return target.refuse("expected a padding size of at least the extent " +
                         Twine(*known) + ", got " + Twine(size));
  OpFoldResult wanted = builder.getIndexAttr(size);
  if (!target.checksMeaning() ||
      getConstantUpperBound(extent).value_or(size + 1) <= size)
    return wanted;
  return createMax(builder, loc, extent, wanted);
}

/// The shape that `operand` needs for loops of the new `extents`.
static Result<Target::Sizes> padShape(OpBuilder &builder, LinalgOp op,
                                      OpOperand &operand,
                                      ArrayRef<OpFoldResult> extents,
                                      const PaddedLoops &loops,
                                      const Target &target) {
  Location loc = op.getLoc();
  AffineMap map = op.getMatchingIndexingMap(&operand);
  Target::Sizes shape;
  for (auto [dim, index] : llvm::enumerate(map.getResults())) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      shape.push_back(extents[loop.getPosition()]);
      continue;
    }
    OpFoldResult &size = shape.emplace_back(
        tensor::getMixedSize(builder, loc, operand.get(), dim));
    if (!loops.isGrown(index))
      continue;
    if (!isIncreasingLinear(index))
      return target.refuse("expected an index with a padded loop to be a sum "
                           "of loops with positive factors, got ")
             << AffineMapAttr::get(map.getSubMap(dim));
    SmallVector<AffineExpr> last;
    for (unsigned loop : llvm::seq(extents.size()))
      last.push_back(builder.getAffineDimExpr(loop) - 1);
    // The operand may be larger than the loops ever needed.
    size = createMax(
        builder, loc, size,
        affine::makeComposedFoldedAffineApply(
            builder, loc,
            AffineMap::get(extents.size(), 0, index.replaceDims(last) + 1),
            extents));
  }
  return shape;
}

static tensor::PadOp createPad(OpBuilder &builder, Location loc, Value tensor,
                               Target::Sizes shape, Attribute value) {
  auto type = cast<RankedTensorType>(tensor.getType());
  (void)foldDynamicIndexList(shape);
  auto [staticSizes, dynamicSizes] = decomposeMixedValues(shape);
  return tensor::createPadHighOp(
      type.clone(staticSizes), tensor,
      createElement(builder, loc, type.getElementType(), value),
      /*nofold=*/false, loc, builder, dynamicSizes);
}

/// The parts of the results of `padded` that are those of `op`.
static SmallVector<Value> createUnpadded(OpBuilder &builder, LinalgOp op,
                                         Operation *padded) {
  SmallVector<Target::Sizes> shapes;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(padded);
    for (Value result : op->getResults())
      shapes.push_back(reifySizes(builder, result));
  }
  SmallVector<Value> parts;
  for (auto [old, result, sizes] :
       llvm::zip_equal(op->getResults(), padded->getResults(), shapes))
    parts.push_back(tensor::ExtractSliceOp::create(
        builder, op.getLoc(), cast<RankedTensorType>(old.getType()), result,
        Target::Sizes(sizes.size(), builder.getIndexAttr(0)), sizes,
        Target::Sizes(sizes.size(), builder.getIndexAttr(1))));
  return parts;
}

Outcome ops::PadTilingInterfaceOp::applyToOne(TransformRewriter &rewriter,
                                              LinalgOp op, ResultList &results,
                                              Target &target) {
  GRAFT_CHECK(requireTensors(op, target));
  GRAFT_TRY(Target::Ints sizes,
            target.readInts(getMixedValues(getStaticPaddingSizes(),
                                           getPaddingSizes(), getContext()),
                            "padding size", {.min = 0, .max = maxPaddingSize}));
  if (sizes.size() > op.getNumLoops())
    return target.refuse("expected at most " + Twine(op.getNumLoops()) +
                         " padding sizes, got " + Twine(sizes.size()));
  // No slice can be taken of an empty tensor.
  if (llvm::any_of(op->getResults(), hasNoElements)) {
    results.push_back(op.getOperation());
    results.push_back({});
    return Outcome::success();
  }

  Location loc = op.getLoc();
  Rollback rollback(rewriter);
  PaddedLoops loops = {getKnownLoopExtents(op), {}};
  Target::Sizes extents;
  sizes.resize(op.getNumLoops());
  for (auto [loop, range, known, size] :
       llvm::enumerate(cast<TilingInterface>(*op).getIterationDomain(rewriter),
                       loops.extents, sizes)) {
    OpFoldResult old = ShapedType::isStatic(known)
                           ? OpFoldResult(rewriter.getIndexAttr(known))
                           : range.size;
    extents.push_back(old);
    if (size == 0)
      continue;
    GRAFT_TRY(extents.back(), padExtent(rewriter, loc, old, size,
                                        getPadToMultipleOf(), target));
    known = getConstantIntValue(extents.back()).value_or(ShapedType::kDynamic);
    if (!isEqualConstantIntOrValue(old, extents.back()) &&
        !(getPadToMultipleOf() && getKnownDivisor(old) % size == 0))
      loops.grown.push_back(loop);
  }
  loops.fillsEmptyLoops = !getPadToMultipleOf();
  GRAFT_TRY(SmallVector<Attribute> values,
            choosePaddingValues(getPaddingValues(), op, loops, target));

  SmallVector<Value> operands(op->getOperands());
  SmallVector<tensor::PadOp> pads;
  for (auto [operand, value] : llvm::zip_equal(op->getOpOperands(), values)) {
    if (!isa<RankedTensorType>(operand.get().getType()))
      continue;
    if (!value)
      return target.refuse("expected a padding value for operand #")
             << operand.getOperandNumber() << ", got none";
    GRAFT_TRY(Target::Sizes shape,
              padShape(rewriter, op, operand, extents, loops, target));
    pads.push_back(createPad(rewriter, loc, operand.get(), shape, value));
    operands[operand.getOperandNumber()] = pads.back();
  }
  GRAFT_CHECK(requireNeutralPadding(op, loops, values, target));

  Operation *padded = mlir::clone(
      rewriter, op.getOperation(),
      ValueRange(operands).take_back(op.getNumDpsInits()).getTypes(), operands);
  SmallVector<Value> replacements = createUnpadded(rewriter, op, padded);
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "padded");
  rollback.commit();
  rewriter.replaceOp(op, replacements);
  results.push_back(padded);
  results.push_back(ResultList::Entry::of(pads));
  return Outcome::success();
}
