#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "EmptyTensors.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::EliminateEmptyTensorsOp::applyToOne(TransformRewriter &rewriter,
                                                 Operation *op, ResultList &,
                                                 Target &target) {
  // Only the analysis can fail, and it runs before any change.
  CapturedDiagnostics captured(getContext());
  if (succeeded(bufferization::eliminateEmptyTensors(rewriter, op)))
    return Outcome::success();
  return target.refuse("expected a target that bufferization can analyze: " +
                       captured.getReason("the analysis failed"));
}

Outcome ops::EmptyTensorToAllocTensorOp::applyToOne(TransformRewriter &rewriter,
                                                    tensor::EmptyOp empty,
                                                    ResultList &results,
                                                    Target &) {
  results.push_back(rewriter.replaceOpWithNewOp<bufferization::AllocTensorOp>(
      empty, empty.getType(), empty.getDynamicSizes()));
  return Outcome::success();
}
