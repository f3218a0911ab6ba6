#include "Guards.h"
#include "graft/Analysis/Bounds.h"
#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace graft;

/// Dropping a pad moves the insert by the low padding, whatever its stride.
static bool hasNoStrideAtLowPadding(tensor::InsertSliceOp insert) {
  auto pad = insert.getSource().getDefiningOp<tensor::PadOp>();
  if (!pad)
    return true;
  for (auto [low, stride] :
       llvm::zip(pad.getMixedLowPad(), insert.getMixedStrides()))
    if (!isZeroInteger(low) && !isOneInteger(stride))
      return false;
  return true;
}

/// Both folds of a copy with a fill lose the conversion of its elements.
static bool needsNoConversion(linalg::CopyOp copy) {
  Value input = copy.getInputs().front();
  if (getElementTypeOrSelf(input) ==
      getElementTypeOrSelf(copy.getOutputs().front()))
    return true;
  return !input.getDefiningOp<linalg::FillOp>() &&
         copy.getCast() == linalg::TypeFn::cast_signed;
}

/// An op that only yields its input becomes that input, even if it visits just
/// a part of it, such as the diagonal.
static bool visitsEveryElement(linalg::GenericOp op) {
  return op.hasPureBufferSemantics() ||
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           for (auto [index, size] :
                llvm::zip(op.getMatchingIndexingMap(&init).getResults(),
                          op.getShape(&init)))
             if (!isa<AffineDimExpr>(index) && size != 1)
               return false;
           return op.getMatchingIndexingMap(&init).isProjectedPermutation(
               /*allowZeroInResults=*/true);
         });
}

/// Reads of an input that is also an init become reads of the running value.
static bool readsNoInputAsAccumulator(linalg::GenericOp op) {
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    // A buffer has the running value under either name.
    if (inversePermutation(map) || !isa<TensorType>(init.get().getType()))
      continue;
    for (OpOperand *input : op.getDpsInputOperands())
      if (input->get() == init.get() &&
          op.getMatchingIndexingMap(input) == map && isElementUsed(input))
        return false;
  }
  return true;
}

/// A pack pads only what it tiles, and only up to a whole tile.
static bool canAbsorbPad(linalg::PackOp pack) {
  auto pad = pack.getSource().getDefiningOp<tensor::PadOp>();
  if (!pad)
    return true;
  DenseMap<int64_t, OpFoldResult> tiles = pack.getDimAndTileMapping();
  for (auto [dim, high] : llvm::enumerate(pad.getMixedHighPad())) {
    if (isZeroInteger(high))
      continue;
    if (!tiles.contains(dim))
      return false;
    std::optional<int64_t> tile = getConstantIntValue(tiles[dim]);
    int64_t before = pad.getSourceType().getDimSize(dim);
    int64_t after = pad.getType().getDimSize(dim);
    if (!tile || *tile <= 0 || ShapedType::isDynamicShape({before, after}) ||
        llvm::divideCeil(before, *tile) != llvm::divideCeil(after, *tile))
      return false;
  }
  return true;
}

/// An unpack can drop a part of its last tiles, and nothing else.
static bool trimsOnlyTiledDims(tensor::ExtractSliceOp slice) {
  auto unpack = slice.getSource().getDefiningOp<linalg::UnPackOp>();
  if (!unpack || !llvm::all_of(slice.getMixedOffsets(), isZeroInteger))
    return true;
  for (auto [dim, size] : llvm::enumerate(slice.getStaticSizes()))
    if (!llvm::is_contained(unpack.getInnerDimsPos(), dim) &&
        (ShapedType::isDynamic(size) ||
         size != slice.getSourceType().getDimSize(dim)))
      return false;
  return true;
}

/// A generic with only a yield is taken for a transpose, whatever it yields.
static bool yieldsItsInput(linalg::GenericOp op) {
  return op.getNumDpsInputs() > 0 && op.getNumDpsInits() > 0 &&
         op.getBody()->back().getOperand(0) == op.getBody()->getArgument(0);
}

static bool sourceYieldsItsInput(Operation *op) {
  auto source = op->getOperand(0).getDefiningOp<linalg::GenericOp>();
  return !source || yieldsItsInput(source);
}

/// An unpack of a pack becomes the pack's source, which may be larger.
static bool restoresExtents(linalg::UnPackOp unpack, linalg::PackOp pack) {
  return pack.getSource().getType() != unpack.getDest().getType() ||
         llvm::all_of(unpack.getInnerDimsPos(), [&](int64_t dim) {
           return !unpack.getDestType().isDynamicDim(dim) ||
                  isProvable({pack.getSource(), dim}, Bounds::EQ,
                             {unpack.getDest(), dim});
         });
}

static bool canCanonicalizeUnpack(linalg::UnPackOp unpack) {
  if (auto pack = unpack.getSource().getDefiningOp<linalg::PackOp>();
      pack && !restoresExtents(unpack, pack))
    return false;
  return !unpack->hasOneUse() ||
         on<tensor::ExtractSliceOp, trimsOnlyTiledDims>(*unpack->user_begin());
}

ArrayRef<Guard> graft::getLinalgGuards() {
  static constexpr Guard guards[] = {
      {"FoldInsertPadIntoFill",
       on<tensor::InsertSliceOp, hasNoStrideAtLowPadding>},
      {"FoldFillWithCopy", on<linalg::CopyOp, needsNoConversion>},
      {"EraseIdentityLinalgOp", on<linalg::GenericOp, visitsEveryElement>},
      {"FoldDuplicateInputBbArgs",
       on<linalg::GenericOp, readsNoInputAsAccumulator>},
      {"FoldPadWithPackOp", on<linalg::PackOp, canAbsorbPad>},
      {"FoldUnpackWithExtractSliceOp",
       on<tensor::ExtractSliceOp, trimsOnlyTiledDims>},
      {"FoldConsumerPackWithProducerLinalgTransposeOp", sourceYieldsItsInput},
      {"FoldConsumerUnPackWithProducerLinalgTransposeOp", sourceYieldsItsInput},
      {"FoldProducerPackWithConsumerLinalgTransposeOp",
       on<linalg::GenericOp, yieldsItsInput>},
      {"FoldProducerUnPackWithConsumerLinalgTransposeOp",
       on<linalg::GenericOp, yieldsItsInput>},
      {"linalg.unpack", on<linalg::UnPackOp, canCanonicalizeUnpack>},
  };
  return guards;
}
