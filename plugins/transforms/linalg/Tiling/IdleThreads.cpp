#include "Tiling/IdleThreads.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

static Operation *getDefiner(OpFoldResult index) {
  auto value = dyn_cast<Value>(index);
  return value ? value.getDefiningOp() : nullptr;
}

/// Tiling by thread count raises a size to 0 just if a thread may be idle.
static bool mayBeIdle(OpFoldResult size) {
  return isa_and_present<affine::AffineMaxOp>(getDefiner(size));
}

/// Whether `size` is computed from a size that may be empty.
static bool mayBeIdleWindow(OpFoldResult size) {
  auto apply = dyn_cast_if_present<affine::AffineApplyOp>(getDefiner(size));
  return apply && llvm::any_of(apply->getOperands(), mayBeIdle);
}

/// Raises a run-time size to 0, and moves a run-time offset back into `tensor`.
static void clamp(OpBuilder &builder, Value tensor, unsigned dimension,
                  OpFoldResult &offset, OpFoldResult &size) {
  Location loc = tensor.getLoc();
  MLIRContext *context = builder.getContext();
  AffineExpr x, length, extent;
  bindSymbols(context, x, length, extent);
  if (auto value = dyn_cast<Value>(size)) {
    AffineMap map =
        AffineMap::get(0, 1, {x, builder.getAffineConstantExpr(0)}, context);
    size = affine::AffineMaxOp::create(builder, loc, map, value).getResult();
  }
  if (isa<Attribute>(offset))
    return;
  offset = getValueOrCreateConstantIndexOp(
      builder, loc,
      affine::makeComposedFoldedAffineMin(
          builder, loc, AffineMap::get(0, 3, {x, extent - length}, context),
          {offset, size,
           linalg::createFoldedDimOp(builder, loc, tensor, dimension)}));
}

void graft::guardWindow(OpBuilder &builder, Value tensor,
                        MutableArrayRef<OpFoldResult> offsets,
                        MutableArrayRef<OpFoldResult> sizes) {
  for (auto [dimension, offset, size] : llvm::enumerate(offsets, sizes))
    if (mayBeIdleWindow(size))
      clamp(builder, tensor, dimension, offset, size);
}

/// Clamps `slice` of `whole` along each dimension for which `isAtRisk` holds of
/// the offset and the size.
template <typename SliceOp, typename Predicate>
static void clampSlice(RewriterBase &rewriter, SliceOp slice, Value whole,
                       Predicate isAtRisk) {
  rewriter.setInsertionPoint(slice);
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
  SmallVector<OpFoldResult> sizes = slice.getMixedSizes();
  for (auto [dimension, offset, size] : llvm::enumerate(offsets, sizes))
    if (isAtRisk(offset, size))
      clamp(rewriter, whole, dimension, offset, size);
  rewriter.modifyOpInPlace(slice, [&] {
    slice.getOffsetsMutable().assign(decomposeMixedValues(offsets).second);
    slice.getSizesMutable().assign(decomposeMixedValues(sizes).second);
  });
}

void graft::guardRelayout(RewriterBase &rewriter, Operation *tile,
                          ArrayRef<OpFoldResult> sizes) {
  auto pack = dyn_cast<linalg::PackOp>(tile);
  bool readsPastTile =
      pack ? pack.getPaddingValue() != nullptr : isa<linalg::UnPackOp>(tile);
  if (!readsPastTile || llvm::none_of(sizes, mayBeIdle))
    return;
  auto slice = tile->getOperand(0).getDefiningOp<tensor::ExtractSliceOp>();
  OpBuilder::InsertionGuard guard(rewriter);
  clampSlice(
      rewriter, slice, slice.getSource(),
      [](OpFoldResult offset, OpFoldResult) { return isa<Value>(offset); });
}

void graft::guardWindows(RewriterBase &rewriter, linalg::LinalgOp tile) {
  OpBuilder::InsertionGuard guard(rewriter);
  for (Value input : tile.getDpsInputs())
    if (Operation *definer = input.getDefiningOp())
      llvm::TypeSwitch<Operation *>(definer)
          .Case<tensor::ExtractSliceOp, memref::SubViewOp>([&](auto slice) {
            clampSlice(rewriter, slice, slice.getSource(),
                       [](OpFoldResult, OpFoldResult size) {
                         return mayBeIdleWindow(size);
                       });
          });
}

void graft::guardSlice(RewriterBase &rewriter, Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp, memref::SubViewOp>(
          [&](auto slice) {
            Value whole = op->getOperand(isa<tensor::InsertSliceOp>(op));
            clampSlice(rewriter, slice, whole,
                       [](OpFoldResult, OpFoldResult size) {
                         return isa<Value>(size);
                       });
          });
}
