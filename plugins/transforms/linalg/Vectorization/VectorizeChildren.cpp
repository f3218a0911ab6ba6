#include "Vectorization/Vectorizer.h"
#include "graft/Steps.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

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

/// One of MLIR's patterns, applied only to roots for which it is sound.
template <typename Root>
class GuardedPattern : public OpRewritePattern<Root> {
public:
  GuardedPattern(std::unique_ptr<RewritePattern> inner, bool (*isSound)(Root))
      : OpRewritePattern<Root>(inner->getContext(), inner->getBenefit()),
        inner(std::move(inner)), isSound(isSound) {}

  LogicalResult matchAndRewrite(Root op,
                                PatternRewriter &rewriter) const override {
    return isSound(op) ? inner->matchAndRewrite(op, rewriter) : failure();
  }

private:
  std::unique_ptr<RewritePattern> inner;
  bool (*isSound)(Root);
};

/// A temporary buffer whose contents matter to one transfer and one copy only.
struct Staging {
  memref::CopyOp copy;
  linalg::FillOp fill;
};

} // namespace

static bool hasVectorShape(ShapedType type) {
  return VectorType::isValidElementType(type.getElementType()) &&
         !llvm::is_contained(type.getShape(), 0);
}

static bool canVectorizeCopy(memref::CopyOp copy) {
  return llvm::all_of(copy->getOperandTypes(), [](Type type) {
    return isa<MemRefType>(type) && hasVectorShape(cast<ShapedType>(type));
  });
}

/// Whether `slice` is the leading corner of its source.
static bool isCorner(OffsetSizeAndStrideOpInterface slice) {
  auto type = cast<ShapedType>(slice->getResult(0).getType());
  return llvm::all_of(slice.getMixedOffsets(), isZeroInteger) &&
         llvm::all_of(slice.getMixedStrides(), isOneInteger) &&
         type.getRank() == std::ssize(slice.getStaticSizes());
}

/// Whether nothing but `buffer` gives access to its memory.
static bool isSoleHandle(Value buffer) {
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  if (!view)
    return isa_and_present<memref::AllocOp>(buffer.getDefiningOp());
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(
             view.getSource().getDefiningOp()) &&
         llvm::all_of(view.getSource().getUsers(), [&](Operation *user) {
           return user == view || isa<memref::DeallocOp>(user);
         });
}

/// Forwarding erases the copy and the fill, and keeps the transfer's indices.
static std::optional<Staging> findStaging(VectorTransferOpInterface transfer) {
  Value buffer = transfer.getBase();
  if (!isSoleHandle(buffer) || !transfer.getPermutationMap().isPermutation())
    return std::nullopt;
  Staging staging;
  for (Operation *user : buffer.getUsers()) {
    auto subview = dyn_cast<memref::SubViewOp>(user);
    if (subview && !staging.copy && isCorner(subview) && user->hasOneUse() &&
        isa<memref::CopyOp>(*user->user_begin()))
      staging.copy = cast<memref::CopyOp>(*user->user_begin());
    else if (isa<linalg::FillOp>(user) && !staging.fill)
      staging.fill = cast<linalg::FillOp>(user);
    else if (user != transfer && !isa<memref::DeallocOp>(user))
      return std::nullopt;
  }
  if (!staging.copy || staging.copy->getBlock() != transfer->getBlock())
    return std::nullopt;
  return staging;
}

/// Whether `last` follows `first`, with no op between that `interferes`.
static bool follows(Operation *first, Operation *last,
                    function_ref<bool(Operation *)> interferes) {
  Operation *op = first->getNextNode();
  while (op && op != last && !interferes(op))
    op = op->getNextNode();
  return op == last;
}

static bool canForwardRead(vector::TransferReadOp read) {
  auto mayWrite = [](Operation *op) {
    return !isMemoryEffectFree(op) && !hasSingleEffect<MemoryEffects::Read>(op);
  };
  auto never = [](Operation *) { return false; };
  std::optional<Staging> staging = findStaging(read);
  if (!staging || !follows(staging->copy, read, mayWrite))
    return false;
  // The read's own padding takes the place of the fill.
  return !staging->fill || (staging->fill.getInputs()[0] == read.getPadding() &&
                            follows(staging->fill, staging->copy, never));
}

static bool canForwardWrite(vector::TransferWriteOp write) {
  std::optional<Staging> staging = findStaging(write);
  if (!staging || staging->fill ||
      !llvm::all_of(write.getIndices(), isZeroInteger))
    return false;
  return follows(write, staging->copy, [&](Operation *op) {
    return !isMemoryEffectFree(op) ||
           op == staging->copy.getTarget().getDefiningOp();
  });
}

/// Whether `slice` takes exactly the elements of `pad` that its source gave.
static bool undoes(tensor::ExtractSliceOp slice, tensor::PadOp pad) {
  if (!isCorner(slice) || slice.getType() != pad.getSourceType())
    return false;
  if (slice.getType().hasStaticShape())
    return true;
  auto source = pad.getSource().getDefiningOp<tensor::ExtractSliceOp>();
  auto isSameSize = [](Value left, Value right) {
    auto leftMin = left.getDefiningOp<affine::AffineMinOp>();
    auto rightMin = right.getDefiningOp<affine::AffineMinOp>();
    return left == right ||
           (leftMin && rightMin && leftMin.getMap() == rightMin.getMap() &&
            leftMin.getOperands() == rightMin.getOperands());
  };
  return source && source.getStaticSizes() == slice.getStaticSizes() &&
         llvm::equal(source.getSizes(), slice.getSizes(), isSameSize);
}

/// Whether the transfers on `pad` could use its source, with bounds checks. No
/// check covers a dimension that a transfer indexes with a scalar.
static bool canBypassPad(tensor::PadOp pad) {
  auto canBypass = [&](Operation *user) {
    auto transfer = dyn_cast<VectorTransferOpInterface>(user);
    if (!transfer)
      return true;
    for (auto [dim, high] : llvm::enumerate(pad.getMixedHighPad()))
      if (!isZeroInteger(high) &&
          !transfer.getPermutationMap().isFunctionOfDim(dim))
        return false;
    if (isa<vector::TransferReadOp>(user) || !user->hasOneUse())
      return true;
    auto slice = dyn_cast<tensor::ExtractSliceOp>(*user->user_begin());
    return !slice || undoes(slice, pad);
  };
  return hasVectorShape(pad.getType()) &&
         llvm::all_of(pad->getUsers(), canBypass);
}

template <typename Root>
static void addGuarded(RewritePatternSet &patterns,
                       std::unique_ptr<RewritePattern> inner,
                       bool (*isSound)(Root)) {
  patterns.add<GuardedPattern<Root>>(std::move(inner), isSound);
}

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
  addGuarded(patterns,
             std::make_unique<linalg::LinalgCopyVTRForwardingPattern>(
                 context, /*benefit=*/2),
             canForwardRead);
  addGuarded(patterns,
             std::make_unique<linalg::LinalgCopyVTWForwardingPattern>(
                 context, /*benefit=*/2),
             canForwardWrite);
  vector::TransferReadOp::getCanonicalizationPatterns(patterns, context);
  vector::TransferWriteOp::getCanonicalizationPatterns(patterns, context);
  tensor::populateFoldTensorSubsetIntoVectorTransferPatterns(patterns);
  addGuarded(patterns,
             std::make_unique<linalg::CopyVectorizationPattern>(context),
             canVectorizeCopy);
  if (step.getFoldTypeExtensionsIntoContract())
    vector::populateFoldArithExtensionPatterns(patterns);
  if (step.getVectorizePadding()) {
    RewritePatternSet bypasses(context);
    linalg::populatePadOpVectorizationPatterns(bypasses);
    for (std::unique_ptr<RewritePattern> &bypass : bypasses.getNativePatterns())
      addGuarded(patterns, std::move(bypass), canBypassPad);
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
  (void)applyPatternsGreedily(op, collectPatterns(*this, target, reasons),
                              GreedyRewriteConfig().setListener(&listener));
  op->walk([&](linalg::LinalgOp left) {
    noteUntransformed(
        left, reasons.lookup_or(left, "expected an op that can be vectorized"));
  });
  results.push_back(op);
  return Outcome::success();
}
