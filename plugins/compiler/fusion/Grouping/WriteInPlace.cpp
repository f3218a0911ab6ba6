#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "WriteInPlace.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether nothing of the tensor that `write` starts from is left in its
/// result.
static bool overwritesAll(vector::TransferWriteOp write) {
  VectorType vector = write.getVectorType();
  ShapedType tensor = write.getShapedType();
  return !write.getMask() && !vector.isScalable() &&
         vector.getElementType() == tensor.getElementType() &&
         tensor.hasStaticShape() &&
         vector.getNumElements() == tensor.getNumElements() &&
         !write.hasOutOfBoundsDim();
}

Outcome ops::WriteInPlaceOp::applyToOne(TransformRewriter &rewriter,
                                        scf::ForallOp forall, ResultList &,
                                        Target &) {
  scf::InParallelOp terminator = forall.getTerminator();
  rewriter.setInsertionPoint(terminator);
  for (auto insert :
       terminator.getBody()->getOps<tensor::ParallelInsertSliceOp>()) {
    auto write = insert.getSource().getDefiningOp<vector::TransferWriteOp>();
    if (!write || !overwritesAll(write))
      continue;
    Value slice = tensor::ExtractSliceOp::create(
        rewriter, write.getLoc(), insert.getSourceType(), insert.getDest(),
        insert.getMixedOffsets(), insert.getMixedSizes(),
        insert.getMixedStrides());
    IRMapping mapping;
    mapping.map(write.getBase(), slice);
    Value tile = rewriter.clone(*write, mapping)->getResult(0);
    rewriter.modifyOpInPlace(insert,
                             [&] { insert.getSourceMutable().assign(tile); });
    if (write->use_empty())
      rewriter.eraseOp(write);
  }
  return Outcome::success();
}
