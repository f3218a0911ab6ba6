#include "graft/Analysis/InvariantBounds.h"
#include "graft/Analysis/Padding.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "MakeLoopIndependent.ops.inc"

using namespace mlir;
using namespace graft;
using Sizes = Target::Sizes;

/// The part of `larger` that stands for the result of `op`.
static Operation *buildSlice(OpBuilder &builder, Operation *op, Value larger,
                             const Sizes &offsets, const Sizes &sizes) {
  return tensor::ExtractSliceOp::create(
      builder, op->getLoc(), cast<RankedTensorType>(op->getResultTypes()[0]),
      larger, offsets, sizes, Sizes(sizes.size(), builder.getIndexAttr(1)));
}

static Result<Operation *> enlarge(OpBuilder &builder, tensor::EmptyOp empty,
                                   int64_t numLoops, const Target &target) {
  Sizes sizes = empty.getMixedSizes();
  GRAFT_TRY(Sizes bounds,
            buildInvariantBounds(builder, sizes, numLoops, target));
  if (bounds == sizes)
    return empty.getOperation();
  // A slice must start at an element.
  for (OpFoldResult &bound : bounds)
    if (isZeroInteger(bound))
      bound = builder.getIndexAttr(1);
  RankedTensorType type = empty.getType();
  GRAFT_CHECK(requireCountableSize(decomposeMixedValues(bounds).first,
                                   type.getElementType(), target));
  Value larger =
      tensor::EmptyOp::create(builder, empty.getLoc(), bounds,
                              type.getElementType(), type.getEncoding());
  return buildSlice(builder, empty, larger,
                    Sizes(sizes.size(), builder.getIndexAttr(0)), sizes);
}

/// The extent of dimension `dim` of `pad`, were it padded by `low` and `high`.
/// It is negative if it overflows.
static int64_t getPaddedExtent(tensor::PadOp pad, int64_t dim, OpFoldResult low,
                               OpFoldResult high) {
  int64_t extent = pad.getSourceType().getDimSize(dim);
  if (ShapedType::isDynamic(extent) || isa<Value>(low) || isa<Value>(high)) {
    bool isSame =
        low == pad.getMixedLowPad()[dim] && high == pad.getMixedHighPad()[dim];
    return isSame ? pad.getType().getDimSize(dim) : ShapedType::kDynamic;
  }
  for (OpFoldResult amount : {low, high})
    if (llvm::AddOverflow(extent, *getConstantIntValue(amount), extent))
      return -1;
  return extent;
}

static Result<Operation *> enlarge(OpBuilder &builder, tensor::PadOp pad,
                                   int64_t numLoops, const Target &target) {
  Value padding = pad.getConstantPaddingValue();
  if (!padding)
    return target.refuse("expected one value for all the padding, got one "
                         "that the op computes");
  Sizes oldLow = pad.getMixedLowPad(), oldHigh = pad.getMixedHighPad();
  GRAFT_TRY(Sizes low, buildInvariantBounds(builder, oldLow, numLoops, target));
  GRAFT_TRY(Sizes high,
            buildInvariantBounds(builder, oldHigh, numLoops, target));
  if (low == oldLow && high == oldHigh)
    return pad.getOperation();

  RankedTensorType type = pad.getType();
  Target::Ints shape;
  for (int64_t dim : llvm::seq(type.getRank())) {
    if (getPaddedExtent(pad, dim, low[dim], high[dim]) == 0)
      high[dim] = builder.getIndexAttr(1);
    shape.push_back(getPaddedExtent(pad, dim, low[dim], high[dim]));
  }
  GRAFT_CHECK(requireCountableSize(shape, type.getElementType(), target));
  padding = materializePadding(builder, pad);
  Value larger = tensor::PadOp::create(builder, pad.getLoc(), type.clone(shape),
                                       pad.getSource(), low, high, padding,
                                       pad.getNofold());

  AffineExpr a, b, c;
  bindSymbols(builder.getContext(), a, b, c);
  Sizes offsets, sizes;
  for (int64_t dim : llvm::seq(type.getRank())) {
    offsets.push_back(affine::makeComposedFoldedAffineApply(
        builder, pad.getLoc(), a - b, {low[dim], oldLow[dim]}));
    if (!type.isDynamicDim(dim)) {
      sizes.push_back(builder.getIndexAttr(type.getDimSize(dim)));
      continue;
    }
    // A value even if it is constant, since the slice keeps the pad's type.
    sizes.push_back(
        affine::makeComposedAffineApply(
            builder, pad.getLoc(), a + b + c,
            {tensor::getMixedSize(builder, pad.getLoc(), pad.getSource(), dim),
             oldLow[dim], oldHigh[dim]})
            .getResult());
  }
  return buildSlice(builder, pad, larger, offsets, sizes);
}

Outcome
ops::MakeTensorLoopIndependentOp::applyToOne(TransformRewriter &rewriter,
                                             Operation *op, ResultList &results,
                                             Target &target) {
  if (!isa<tensor::EmptyOp, tensor::PadOp>(op))
    return target.refuse("expected 'tensor.empty' or 'tensor.pad', got '")
           << op->getName() << "'";
  GRAFT_TRY(int64_t numLoops,
            target.readNamedInt("num_loops", IntRange::nonNegative()));
  Rollback rollback(rewriter);
  auto pad = dyn_cast<tensor::PadOp>(op);
  GRAFT_TRY(
      Operation * slice,
      pad ? enlarge(rewriter, pad, numLoops, target)
          : enlarge(rewriter, cast<tensor::EmptyOp>(op), numLoops, target));
  if (slice != op) {
    rollback.commit();
    rewriter.replaceOp(op, slice);
  }
  results.push_back(slice);
  return Outcome::success();
}
