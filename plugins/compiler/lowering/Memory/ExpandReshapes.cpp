// MLIR's expand-strided-metadata ignores the `output_shape` of an expand_shape.
// It infers the extents, and crashes if a group has two dynamic ones. It also
// looks for the dimensions that a subview drops among the strides of the
// source, and crashes if the subview's own steps have changed those. Among
// dynamic strides it may pick the wrong one.

#include "Passes.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Elements.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTEXPANDRESHAPES
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// A reinterpret_cast takes an attribute just where its type has a number.
static OpFoldResult fit(int64_t declared, Value value) {
  return ShapedType::isStatic(declared)
             ? getAsIndexOpFoldResult(value.getContext(), declared)
             : value;
}

static void expand(RewriterBase &rewriter, memref::ExpandShapeOp op) {
  Location loc = op.getLoc();
  MemRefType type = op.getResultType();
  rewriter.setInsertionPoint(op);

  auto source =
      memref::ExtractStridedMetadataOp::create(rewriter, loc, op.getSrc());
  SmallVector<Value> extents =
      getValueOrCreateConstantIndexOp(rewriter, loc, op.getMixedOutputShape());
  auto [declaredStrides, declaredOffset] = type.getStridesAndOffset();
  SmallVector<OpFoldResult> sizes(type.getRank()), strides(type.getRank());
  for (auto [group, innermost] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t dim : llvm::reverse(group)) {
      sizes[dim] = fit(type.getDimSize(dim), extents[dim]);
      strides[dim] = fit(declaredStrides[dim], stride);
      stride = rewriter.createOrFold<arith::MulIOp>(loc, stride, extents[dim]);
    }
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, source.getBaseBuffer(), fit(declaredOffset, source.getOffset()),
      sizes, strides);
}

/// Takes the steps in a subview of full rank, and drops dimensions by a cast.
static void split(RewriterBase &rewriter, memref::SubViewOp op) {
  Location loc = op.getLoc();
  MemRefType type = op.getType();
  rewriter.setInsertionPoint(op);
  auto whole = memref::ExtractStridedMetadataOp::create(
      rewriter, loc,
      memref::SubViewOp::create(rewriter, loc, op.getSource(),
                                op.getMixedOffsets(), op.getMixedSizes(),
                                op.getMixedStrides()));
  auto [declaredStrides, declaredOffset] = type.getStridesAndOffset();
  llvm::SmallBitVector kept = ~graft::findDroppedDims(op);
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [position, dim] : llvm::enumerate(kept.set_bits())) {
    sizes.push_back(fit(type.getDimSize(position), whole.getSizes()[dim]));
    strides.push_back(fit(declaredStrides[position], whole.getStrides()[dim]));
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, whole.getBaseBuffer(), fit(declaredOffset, whole.getOffset()),
      sizes, strides);
}

/// Computes an operand that has a run-time division by arith ops. MLIR would
/// add its map to those of the others, and the simplifier loses terms of that
/// sum.
static void hideDivisions(OpBuilder &builder, OpOperand &use) {
  builder.setInsertionPoint(use.getOwner());
  while (graft::hasRunTimeDivision(use.get())) {
    auto apply = use.get().getDefiningOp<affine::AffineApplyOp>();
    auto values = affine::expandAffineMap(builder, apply.getLoc(),
                                          apply.getMap(), apply.getOperands());
    if (!values)
      return;
    use.set(values->front());
  }
}

namespace {

struct ExpandReshapes : graft::impl::GraftExpandReshapesBase<ExpandReshapes> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](memref::ExpandShapeOp op) {
      if (op.getResultType().getNumDynamicDims() > 1)
        expand(rewriter, op);
    });
    getOperation()->walk([&](memref::SubViewOp op) {
      for (OpOperand &use : op->getOpOperands())
        hideDivisions(rewriter, use);
      if (op.getType().getRank() < op.getSourceType().getRank() &&
          (!op.hasUnitStride() ||
           op.getDroppedDims() != graft::findDroppedDims(op)))
        split(rewriter, op);
    });
  }
};

} // namespace
