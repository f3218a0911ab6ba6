// The vector forms of tensor.insert_slice and tensor.pad.

#include "Vectorization/Vectorizer.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Utils/VectorUtils.h"

using namespace mlir;
using namespace graft;

/// The dimensions of the destination that those of the source go to.
static SmallVector<unsigned> getInsertedDims(tensor::InsertSliceOp op) {
  ArrayRef<int64_t> source = op.getSourceType().getShape();
  ArrayRef<int64_t> sizes = op.getStaticSizes();
  // Where unit sizes leave a choice, the trailing dimensions are kept.
  SmallVector<unsigned> dims;
  for (unsigned dim : llvm::reverse(llvm::seq<unsigned>(sizes.size())))
    if (!source.empty() && source.back() == sizes[dim]) {
      dims.insert(dims.begin(), dim);
      source = source.drop_back();
    }
  return dims;
}

/// Whether the vectorizer may write its padding over any element of `tensor`:
/// either the contents are undefined, or it pads with the value they all have.
static bool absorbsPadding(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return fill.getInputs()[0].getType() == type.getElementType();
  if (auto write = tensor.getDefiningOp<vector::TransferWriteOp>()) {
    auto splat = write.getVector().getDefiningOp<vector::BroadcastOp>();
    return splat && splat.getSourceType() == type.getElementType() &&
           !write.getMask() && write.getPermutationMap().isIdentity() &&
           write.getVectorType().getShape() == type.getShape() &&
           llvm::all_of(write.getIndices(), isZeroInteger);
  }
  return isa_and_present<tensor::EmptyOp>(tensor.getDefiningOp());
}

/// Whether MLIR's bufferization would drop the old contents of the destination
/// for a write of `shape`. It compares leading dimensions, and misses a mask
/// that has become an operand.
static bool looksLikeOverwrite(tensor::InsertSliceOp op,
                               ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> dest = op.getDestType().getShape();
  return ShapedType::isStaticShape(dest) &&
         llvm::all_of(op.getMixedOffsets(), isZeroInteger) &&
         llvm::equal(dest.take_front(shape.size()), shape, std::less_equal());
}

/// The vectorizer writes every lane, to the trailing dimensions of the
/// destination, and bounds the write well only from offsets of zero.
static bool suitsVectorizer(tensor::InsertSliceOp op, ArrayRef<unsigned> dims,
                            ArrayRef<int64_t> sizes) {
  ArrayRef<int64_t> source = op.getSourceType().getShape();
  ArrayRef<int64_t> dest = op.getDestType().getShape();
  size_t numDropped = dest.size() - source.size();
  if (!dims.empty() && dims.front() != numDropped)
    return false;
  bool skipsRows = llvm::any_of(dest.take_front(numDropped),
                                [](int64_t extent) { return extent != 1; });
  if (skipsRows && looksLikeOverwrite(op, sizes.empty() ? source : sizes))
    return false;
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets();
  if (sizes.empty()) {
    return llvm::all_of(dims, [&](unsigned dim) {
      return ShapedType::isStatic(source[dim - numDropped]) ||
             (ShapedType::isStatic(dest[dim]) && isZeroInteger(offsets[dim]) &&
              absorbsPadding(op.getDest()));
    });
  }
  bool isBounded = llvm::all_of(offsets, isZeroInteger) ||
                   (numDropped == 0 && (sizes == source || sizes != dest));
  return isBounded && (sizes == source || absorbsPadding(op.getDest()));
}

/// Copies the source with one read and one write, under a mask of its extents.
static Value buildMaskedCopy(RewriterBase &rewriter, tensor::InsertSliceOp op,
                             ArrayRef<unsigned> dims, ArrayRef<int64_t> sizes) {
  Location loc = op.getLoc();
  auto type = VectorType::get(sizes, op.getSourceType().getElementType());
  Value padding = arith::ConstantOp::create(
      rewriter, loc, rewriter.getZeroAttr(type.getElementType()));
  Value vector = vector::createReadOrMaskedRead(rewriter, loc, op.getSource(),
                                                type, padding);
  Value mask;
  if (auto maskedRead = vector.getDefiningOp<vector::MaskOp>())
    mask = maskedRead.getMask();

  ArrayRef<int64_t> dest = op.getDestType().getShape();
  SmallVector<int64_t> shape(dest.size(), 1);
  for (auto [dim, size] : llvm::zip_equal(dims, sizes))
    shape[dim] = size;
  if (shape.size() != sizes.size()) {
    type = VectorType::get(shape, type.getElementType());
    vector = vector::ShapeCastOp::create(rewriter, loc, type, vector);
    if (mask)
      mask = vector::CreateMaskOp::create(
          rewriter, loc, type.clone(rewriter.getI1Type()), op.getMixedSizes());
  }

  SmallVector<Value> offsets =
      getValueOrCreateConstantIndexOp(rewriter, loc, op.getMixedOffsets());
  SmallVector<bool> inBounds(shape.size(), true);
  if (mask && looksLikeOverwrite(op, shape)) {
    Value old = vector::TransferReadOp::create(rewriter, loc, type,
                                               op.getDest(), offsets, padding);
    vector = arith::SelectOp::create(rewriter, loc, mask, vector, old);
    mask = nullptr;
    inBounds.assign(shape.size(), false);
  }
  Operation *write = vector::TransferWriteOp::create(
      rewriter, loc, vector, op.getDest(), offsets, ArrayRef<bool>(inBounds));
  return vector::maskOperation(rewriter, write, mask)->getResult(0);
}

Result<Replacements> graft::buildVectorForm(RewriterBase &rewriter,
                                            tensor::InsertSliceOp op,
                                            const VectorOptions &options,
                                            const Target &target) {
  for (auto [size, stride] :
       llvm::zip_equal(op.getMixedSizes(), op.getMixedStrides()))
    if (!isOneInteger(size) && !isOneInteger(stride))
      return target.refuse("expected a slice with strides of 1, got one that "
                           "may skip elements");
  if (llvm::is_contained(options.scalable, true))
    return target.refuse(
        "expected fixed vector sizes for a slice, got scalable ones");

  ArrayRef<int64_t> shape = op.getSourceType().getShape();
  SmallVector<unsigned> dims = getInsertedDims(op);
  // The extents of a filled destination can stand in for missing sizes.
  if (!options.sizes.empty() || !suitsVectorizer(op, dims, {}))
    GRAFT_CHECK(requireSizesFor(shape, "source dimension", options, target));
  for (unsigned dim : llvm::seq(shape.size()))
    GRAFT_CHECK(requireExtentFits(op.getSource(), dim, dim, options, target));

  if (suitsVectorizer(op, dims, options.sizes))
    return callVectorizer(rewriter, op, options, target);
  return Replacements{buildMaskedCopy(
      rewriter, op, dims, options.sizes.empty() ? shape : options.sizes)};
}

/// Fills the whole result, and then copies the source to its place.
static Result<Replacements> buildFillAndCopy(RewriterBase &rewriter,
                                             tensor::PadOp op, Value value,
                                             const VectorOptions &options,
                                             const Target &target) {
  Location loc = op.getLoc();
  if (op.getRegion().isAncestor(value.getParentRegion()))
    value = rewriter.clone(*value.getDefiningOp())->getResult(0);
  ReifiedRankedShapedTypeDims shapes;
  if (failed(reifyResultShapes(rewriter, op, shapes)))
    return callVectorizer(rewriter, op, options, target);
  Value empty = tensor::EmptyOp::create(rewriter, loc, shapes.front(),
                                        op.getType().getElementType());
  auto fill = linalg::FillOp::create(rewriter, loc, value, empty);
  GRAFT_TRY(Replacements filled,
            callVectorizer(rewriter, fill, options, target));
  rewriter.eraseOp(fill);
  if (llvm::is_contained(op.getSourceType().getShape(), 0))
    return filled;

  SmallVector<OpFoldResult> strides(op.getType().getRank(),
                                    rewriter.getIndexAttr(1));
  auto insert = tensor::InsertSliceOp::create(
      rewriter, loc, op.getSource(), filled.front(), op.getMixedLowPad(),
      tensor::getMixedSizes(rewriter, loc, op.getSource()), strides);
  Value result = buildMaskedCopy(
      rewriter, insert, llvm::to_vector(llvm::seq<unsigned>(strides.size())),
      options.sizes);
  rewriter.eraseOp(insert);
  return Replacements{result};
}

Result<Replacements> graft::buildVectorForm(RewriterBase &rewriter,
                                            tensor::PadOp op,
                                            const VectorOptions &options,
                                            const Target &target) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (options.sizes.empty() && !shape.empty())
    return target.refuse("expected vector sizes for a 'tensor.pad', got none");
  GRAFT_CHECK(requireSizesFor(shape, "result dimension", options, target));
  if (llvm::is_contained(options.scalable, true))
    return target.refuse(
        "expected fixed vector sizes for a pad, got scalable ones");
  for (unsigned dim : llvm::seq(shape.size()))
    for (Value shaped : {Value(op.getResult()), Value(op.getSource())})
      GRAFT_CHECK(requireExtentFits(shaped, dim, dim, options, target));
  Value value = op.getConstantPaddingValue();
  if (!value)
    return target.refuse(
        "expected one padding value, got one that the region computes");

  // The vectorizer ignores low padding, which is right for an extent of 1 only,
  // and would use a constant of the region that it erases.
  bool isShifted = false;
  for (auto [low, extent] : llvm::zip_equal(op.getMixedLowPad(), shape))
    isShifted |= !isZeroInteger(low) && extent != 1;
  if (isShifted || op.getRegion().isAncestor(value.getParentRegion()))
    return buildFillAndCopy(rewriter, op, value, options, target);
  return callVectorizer(rewriter, op, options, target);
}
