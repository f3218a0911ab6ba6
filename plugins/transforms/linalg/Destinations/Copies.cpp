#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "Copies.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::InsertSliceToCopyOp::applyToOne(TransformRewriter &rewriter,
                                             Operation *op, ResultList &results,
                                             Target &target) {
  if (!isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(op))
    return target.refuse("expected 'tensor.insert_slice' or "
                         "'tensor.parallel_insert_slice', got '")
           << op->getName() << "'";
  OpOperand &source = op->getOpOperand(0);
  if (auto copy = source.get().getDefiningOp<linalg::CopyOp>()) {
    results.push_back(copy);
    return Outcome::success();
  }

  if (isa<tensor::ParallelInsertSliceOp>(op))
    rewriter.setInsertionPoint(op->getParentOp());
  Rollback rollback(rewriter);
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  Value place = tensor::ExtractSliceOp::create(
      rewriter, op->getLoc(), cast<RankedTensorType>(source.get().getType()),
      op->getOperand(1), slice.getMixedOffsets(), slice.getMixedSizes(),
      slice.getMixedStrides());
  auto copy =
      linalg::CopyOp::create(rewriter, op->getLoc(), source.get(), place);
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "given a copy");
  rollback.commit();
  rewriter.modifyOpInPlace(op, [&] { source.set(copy.getResult(0)); });
  results.push_back(copy);
  return Outcome::success();
}

Outcome ops::LinalgCopyToMemrefOp::applyToOne(TransformRewriter &rewriter,
                                              linalg::CopyOp op,
                                              ResultList &results,
                                              Target &target) {
  Value source = op.getInputs().front(), init = op.getOutputs().front();
  auto from = dyn_cast<MemRefType>(source.getType());
  auto to = dyn_cast<MemRefType>(init.getType());
  if (!from || !to || !from.isStrided() || !to.isStrided())
    return target.refuse("expected a copy between strided buffers, got one "
                         "from ")
           << source.getType() << " to " << init.getType();
  if (from.getElementType() != to.getElementType() ||
      failed(verifyCompatibleShape(from, to)))
    return target.refuse("expected one shape and element type, got ")
           << from << " and " << to;
  GRAFT_CHECK(requireNoProvableOverlap(op, target));
  results.push_back(
      rewriter.replaceOpWithNewOp<memref::CopyOp>(op, source, init));
  return Outcome::success();
}
