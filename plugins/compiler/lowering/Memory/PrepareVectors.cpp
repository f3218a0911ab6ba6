#include "Passes.h"
#include "graft/Analysis/Patterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPREPAREVECTORS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// A contraction extends its factors to the type of its sums, with their signs.
static void extendFactors(RewriterBase &rewriter, vector::ContractionOp op) {
  Type sums = getElementTypeOrSelf(op.getType());
  rewriter.setInsertionPoint(op.isMasked() ? op->getParentOp() : op);
  for (OpOperand *factor : {&op.getLhsMutable(), &op.getRhsMutable()}) {
    auto type = cast<VectorType>(factor->get().getType());
    Type element = type.getElementType();
    if (!element.isIntOrFloat() || !sums.isIntOrFloat() ||
        element.isInteger() != sums.isInteger() ||
        element.getIntOrFloatBitWidth() >= sums.getIntOrFloatBitWidth())
      continue;
    Operation *wide =
        sums.isInteger()
            ? arith::ExtSIOp::create(rewriter, op.getLoc(), type.clone(sums),
                                     factor->get())
                  .getOperation()
            : arith::ExtFOp::create(rewriter, op.getLoc(), type.clone(sums),
                                    factor->get());
    rewriter.modifyOpInPlace(op, [&] { factor->set(wide->getResult(0)); });
  }
}

/// MLIR fills the lanes that are off with finite numbers, which may win.
static void unmaskExtreme(RewriterBase &rewriter, vector::MaskOp mask) {
  using vector::CombiningKind;
  auto op = dyn_cast_if_present<vector::ReductionOp>(mask.getMaskableOp());
  bool isMaximum = op && op.getKind() == CombiningKind::MAXIMUMF;
  if (!op || (!isMaximum && op.getKind() != CombiningKind::MINIMUMF))
    return;
  rewriter.setInsertionPoint(mask);
  Value neutral = createScalarOrSplatConstant(
      rewriter, op.getLoc(), op.getSourceVectorType(),
      APFloat::getInf(cast<FloatType>(op.getType()).getFloatSemantics(),
                      /*Negative=*/isMaximum));
  Value lanes = arith::SelectOp::create(rewriter, op.getLoc(), mask.getMask(),
                                        op.getVector(), neutral);
  rewriter.replaceOpWithNewOp<vector::ReductionOp>(
      mask, op.getKind(), lanes, op.getAcc(),
      op.getFastmath() & ~arith::FastMathFlags::ninf);
}

namespace {

struct PrepareVectors : graft::impl::GraftPrepareVectorsBase<PrepareVectors> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (auto contraction = dyn_cast<vector::ContractionOp>(op))
        extendFactors(rewriter, contraction);
      else if (auto mask = dyn_cast<vector::MaskOp>(op))
        unmaskExtreme(rewriter, mask);
      else
        graft::alignWithMask(rewriter, op);
    });
  }
};

} // namespace
