#include "Passes.h"
#include "graft/Analysis/Patterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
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

namespace {

struct PrepareVectors : graft::impl::GraftPrepareVectorsBase<PrepareVectors> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](VectorTransferOpInterface transfer) {
      graft::alignWithMask(rewriter, transfer);
    });
    getOperation()->walk(
        [&](vector::ContractionOp op) { extendFactors(rewriter, op); });
  }
};

} // namespace
