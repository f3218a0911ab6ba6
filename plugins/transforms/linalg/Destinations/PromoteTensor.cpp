#include "Destinations/Contents.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "PromoteTensor.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether the elements that `use` gets make no difference.
static bool ignoresContents(OpOperand *use) {
  auto op = dyn_cast<linalg::LinalgOp>(use->getOwner());
  if (!op || isElementUsed(use))
    return false;
  return op.isDpsInput(use) || (writesEveryElement(op, *use) &&
                                !isa<vector::MaskOp>(op->getParentOp()));
}

static Result<Value> promote(RewriterBase &rewriter, Value tensor,
                             Attribute space, const Target &target) {
  if (!isa<RankedTensorType>(tensor.getType()))
    return target.refuse("expected a ranked tensor, got ") << tensor.getType();
  if (isa<vector::MaskOp>(tensor.getParentBlock()->getParentOp()))
    return target.refuse(
        "expected the result of a 'vector.mask', got that of the op in it");
  GRAFT_CHECK(requireMemorySpace(space, target));

  SmallVector<OpOperand *> uses;
  for (OpOperand &use : tensor.getUses()) {
    auto insert = dyn_cast<tensor::ParallelInsertSliceOp>(use.getOwner());
    if (!insert || &use != &insert.getDestMutable())
      uses.push_back(&use);
  }

  Location loc = tensor.getLoc();
  rewriter.setInsertionPointAfterValue(tensor);
  SmallVector<Value> sizes;
  auto type = cast<RankedTensorType>(tensor.getType());
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      sizes.push_back(tensor::DimOp::create(rewriter, loc, tensor, dim));
  Value promoted = bufferization::AllocTensorOp::create(
      rewriter, loc, type, sizes, /*copy=*/Value(), /*size_hint=*/Value(),
      space);
  if (!llvm::all_of(uses, ignoresContents))
    promoted = bufferization::MaterializeInDestinationOp::create(
                   rewriter, loc, tensor, promoted)
                   .getResult();
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(promoted); });
  return promoted;
}

Outcome ops::PromoteTensorOp::apply(TransformRewriter &rewriter,
                                    TransformResults &results,
                                    TransformState &state) {
  SmallVector<Value> tensors(state.getPayloadValues(getTensor())), promoted;
  Step step(*this, state, tensors.size());
  SmallVector<Diagnostic> refusals;
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    Operation *owner = isa<OpResult>(tensor)
                           ? tensor.getDefiningOp()
                           : tensor.getParentBlock()->getParentOp();
    Result<Value> result = promote(rewriter, tensor, getMemorySpaceAttr(),
                                   Target(step, owner, index));
    if (result.succeeded())
      promoted.push_back(result.takeValue());
    else
      result.takeFailure().takeDiagnostics(refusals);
  }
  results.setValues(cast<OpResult>(getPromoted()), promoted);
  return refusals.empty() ? Outcome::success()
                          : Outcome::silenceableFailure(std::move(refusals));
}
