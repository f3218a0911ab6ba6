#include "Vectorization/Vectorizer.h"
#include "graft/Analysis/Patterns.h"
#include "graft/Steps.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

#include "VectorizeChildren.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// Why each op was last refused. The greedy driver may try one many times.
using Reasons = DenseMap<Operation *, std::string>;

class VectorizePattern : public RewritePattern {
public:
  VectorizePattern(MLIRContext *context, VectorOptions options,
                   const Target &target, Reasons &reasons)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        options(std::move(options)), target(target), reasons(reasons) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!linalg::hasVectorizationImpl(op))
      return failure();
    Outcome outcome = vectorize(rewriter, op, options, target);
    bool isDone = outcome.succeeded();
    if (!isDone)
      reasons[op] = outcome.getMessage();
    (void)outcome.silence();
    return success(isDone);
  }

private:
  VectorOptions options;
  const Target &target;
  Reasons &reasons;
};

} // namespace

static RewritePatternSet collectPatterns(ops::VectorizeChildrenOp step,
                                         const Target &target,
                                         Reasons &reasons) {
  MLIRContext *context = step.getContext();
  RewritePatternSet patterns(context);
  VectorOptions options;
  options.extractsAnyRank = step.getVectorizeNdExtract();
  options.flattensDepthwise = step.getFlatten_1dDepthwiseConv();
  patterns.add<VectorizePattern>(context, options, target, reasons);

  // Among patterns of equal benefit, the order decides what the IR becomes.
  if (!step.getDisableTransferPermutationMapLoweringPatterns())
    vector::populateVectorTransferPermutationMapLoweringPatterns(patterns);
  if (!step.getDisableMultiReductionToContractPatterns())
    vector::populateVectorReductionToContractPatterns(patterns);
  vector::populateSinkVectorOpsPatterns(patterns);
  patterns.add<linalg::LinalgCopyVTRForwardingPattern,
               linalg::LinalgCopyVTWForwardingPattern>(context, /*benefit=*/2);
  vector::TransferReadOp::getCanonicalizationPatterns(patterns, context);
  vector::TransferWriteOp::getCanonicalizationPatterns(patterns, context);
  tensor::populateFoldTensorSubsetIntoVectorTransferPatterns(patterns);
  patterns.add<linalg::CopyVectorizationPattern>(context);
  if (step.getFoldTypeExtensionsIntoContract())
    vector::populateFoldArithExtensionPatterns(patterns);
  if (step.getVectorizePadding()) {
    linalg::populatePadOpVectorizationPatterns(patterns);
    linalg::populateDecomposePadPatterns(patterns);
  }
  vector::populateVectorStepLoweringPatterns(patterns);
  return patterns;
}

Outcome ops::VectorizeChildrenOp::applyToOne(TransformRewriter &rewriter,
                                             Operation *op, ResultList &results,
                                             Target &target) {
  if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return target.refuse("expected an op that is isolated from above, got '")
           << op->getName() << "'";

  RewriterBase::ForwardingListener listener(rewriter.getListener());
  Reasons reasons;
  // Stopping short of a fixed point still leaves an equivalent program.
  (void)SoundPatterns(collectPatterns(*this, target, reasons))
      .applyWithin(op, GreedyRewriteConfig().setListener(&listener));
  op->walk([&](linalg::LinalgOp left) {
    noteUntransformed(
        left, reasons.lookup_or(left, "expected an op that can be vectorized"));
  });
  results.push_back(op);
  return Outcome::success();
}
