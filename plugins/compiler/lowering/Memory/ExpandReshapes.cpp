// MLIR's expand-strided-metadata ignores the `output_shape` of an expand_shape.
// It infers the extents, and crashes if a group has two dynamic ones. It also
// looks for the dimensions that a subview drops among the strides of the
// source, and crashes if the subview's own steps have changed those.

#include "Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTEXPANDRESHAPES
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

static void expand(RewriterBase &rewriter, memref::ExpandShapeOp op) {
  Location loc = op.getLoc();
  MemRefType type = op.getResultType();
  rewriter.setInsertionPoint(op);
  // A reinterpret_cast takes an attribute just where its type has a number.
  auto fit = [&](int64_t declared, Value value) {
    return ShapedType::isStatic(declared)
               ? OpFoldResult(rewriter.getIndexAttr(declared))
               : value;
  };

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

/// Takes the steps in one subview, and drops dimensions in a second.
static void split(RewriterBase &rewriter, memref::SubViewOp op) {
  rewriter.setInsertionPoint(op);
  SmallVector<OpFoldResult> sizes = op.getMixedSizes();
  Value whole = memref::SubViewOp::create(rewriter, op.getLoc(), op.getSource(),
                                          op.getMixedOffsets(), sizes,
                                          op.getMixedStrides());
  auto repeat = [&](int64_t number) {
    return SmallVector<OpFoldResult>(sizes.size(),
                                     rewriter.getIndexAttr(number));
  };
  rewriter.replaceOpWithNewOp<memref::SubViewOp>(op, op.getType(), whole,
                                                 repeat(0), sizes, repeat(1));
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
      if (op.getType().getRank() < op.getSourceType().getRank() &&
          !op.hasUnitStride())
        split(rewriter, op);
    });
  }
};

} // namespace
