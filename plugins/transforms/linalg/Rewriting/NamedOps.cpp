#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include "NamedOps.ops.inc"

using namespace mlir;
using namespace mlir::linalg;
using namespace graft;

Outcome ops::GeneralizeOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                      ResultList &results, Target &target) {
  FailureOr<GenericOp> generic = dyn_cast<GenericOp>(*op);
  if (!isa<GenericOp>(op))
    generic = generalizeNamedOp(rewriter, op);
  if (failed(generic))
    return target.refuse("expected an op with a generic form, got '")
           << op->getName() << "'";
  results.push_back(*generic);
  return Outcome::success();
}

/// Replaces an op with its 1-D form, and returns that or else null.
using Downscaler = Operation *(*)(Operation *, PatternRewriter &);

template <typename Pattern, typename Op2D>
static Operation *downscale(Operation *op, PatternRewriter &rewriter) {
  auto line = Pattern(op->getContext())
                  .returningMatchAndRewrite(cast<Op2D>(op), rewriter);
  return failed(line) ? nullptr : line->getOperation();
}

template <typename Op2D, typename Op1D,
          typename Pattern = DownscaleSizeOneWindowed2DConvolution<Op2D, Op1D>>
static std::pair<TypeID, Downscaler> pairWith() {
  return {TypeID::get<Op2D>(), downscale<Pattern, Op2D>};
}

static Downscaler findDownscaler(Operation *op) {
  for (auto [kind, downscaler] : {
           pairWith<Conv2DOp, Conv1DOp, DownscaleConv2DOp>(),
           pairWith<DepthwiseConv2DNhwcHwcOp, DepthwiseConv1DNwcWcOp,
                    DownscaleDepthwiseConv2DNhwcHwcOp>(),
           pairWith<Conv2DNhwcHwcfOp, Conv1DNwcWcfOp>(),
           pairWith<Conv2DNchwFchwOp, Conv1DNcwFcwOp>(),
           pairWith<PoolingNhwcSumOp, PoolingNwcSumOp>(),
           pairWith<PoolingNchwSumOp, PoolingNcwSumOp>(),
           pairWith<PoolingNhwcMaxOp, PoolingNwcMaxOp>(),
           pairWith<PoolingNchwMaxOp, PoolingNcwMaxOp>(),
           pairWith<PoolingNhwcMinOp, PoolingNwcMinOp>(),
           pairWith<PoolingNhwcMaxUnsignedOp, PoolingNwcMaxUnsignedOp>(),
           pairWith<PoolingNhwcMinUnsignedOp, PoolingNwcMinUnsignedOp>(),
       })
    if (kind == op->getName().getTypeID())
      return downscaler;
  return nullptr;
}

/// The first dimension of the input over which a window of 1 takes one step.
static std::optional<unsigned> findUnitWindow(LinalgOp op) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  AffineMap map = op.getMatchingIndexingMap(op.getDpsInputOperand(0));
  for (auto [dim, index] : llvm::enumerate(map.getResults()))
    if (!isa<AffineDimExpr>(index) &&
        llvm::all_of(llvm::seq(extents.size()), [&](unsigned loop) {
          return extents[loop] == 1 || !index.isFunctionOfDim(loop);
        }))
      return dim;
  return std::nullopt;
}

/// Cuts the input down to the first index of `dim`, the only one that is read.
static void trimInput(RewriterBase &rewriter, LinalgOp op, unsigned dim) {
  OpOperand *input = op.getDpsInputOperand(0);
  if (op.getShape(input)[dim] == 1)
    return;
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(rewriter, op.getLoc(), input->get());
  sizes[dim] = rewriter.getIndexAttr(1);
  SmallVector<OpFoldResult> zeros(sizes.size(), rewriter.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(sizes.size(), rewriter.getIndexAttr(1));
  Value trimmed = tensor::ExtractSliceOp::create(
      rewriter, op.getLoc(), input->get(), zeros, sizes, ones);
  rewriter.modifyOpInPlace(op, [&] { input->set(trimmed); });
}

Outcome ops::DecomposeOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                     ResultList &results, Target &target) {
  Downscaler downscaler = findDownscaler(op);
  if (!downscaler)
    return target.refuse("expected a 2-D convolution or pooling op with a 1-D "
                         "form, got '")
           << op->getName() << "'";
  if (!op.hasPureTensorSemantics())
    return target.refuse("expected an op on tensors, got one on buffers");
  for (OpOperand &operand : op->getOpOperands())
    if (llvm::is_contained(op.getShape(&operand), 0))
      return target.refuse("expected no extent of zero, got ")
             << operand.get().getType();
  std::optional<unsigned> dim = findUnitWindow(op);
  if (!dim)
    return target.refuse("expected a window and an output that are both 1 high "
                         "or both 1 wide, got ")
           << op->getOperand(1).getType() << " and "
           << op->getOperand(2).getType();

  trimInput(rewriter, op, *dim);
  PatternRewriter patternRewriter(getContext());
  patternRewriter.setListener(rewriter.getListener());
  patternRewriter.setInsertionPoint(op);
  Operation *line = downscaler(op, patternRewriter);
  if (!line)
    return target.fail("MLIR did not decompose the op");
  results.push_back(line);
  return Outcome::success();
}
