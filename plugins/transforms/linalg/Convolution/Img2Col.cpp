#include "Convolution/Windows.h"
#include "Rewriting/Trial.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "llvm/ADT/TypeSwitch.h"

#include "Img2Col.ops.inc"

using namespace mlir;
using namespace mlir::linalg;
using namespace graft;

/// The op that copies the windows, and the one that gives the result.
using Unfolded = FailureOr<std::pair<Operation *, Operation *>>;

/// The product that `last` reshapes, and transposes if it is a generic.
static LinalgOp findProduct(Operation *last) {
  if (isa<GenericOp>(last))
    last = last->getOperand(0).getDefiningOp();
  return last->getOperand(0).getDefiningOp<LinalgOp>();
}

/// A depthwise product has one batch for each channel of each image, but MLIR
/// gives it the filters of one image.
static void repeatFilters(RewriterBase &rewriter, BatchMatvecOp product,
                          int64_t numImages) {
  rewriter.setInsertionPoint(product);
  Location loc = product.getLoc();
  OpOperand *filters = product.getDpsInputOperand(1);
  auto type = cast<RankedTensorType>(filters->get().getType());
  Value empty = tensor::EmptyOp::create(
      rewriter, loc,
      ArrayRef<int64_t>{numImages, type.getDimSize(0), type.getDimSize(1)},
      type.getElementType());
  auto repeated = BroadcastOp::create(rewriter, loc, filters->get(), empty,
                                      ArrayRef<int64_t>{0});
  Value batches = tensor::CollapseShapeOp::create(
      rewriter, loc, repeated->getResult(0),
      ArrayRef<ReassociationIndices>{{0, 1}, {2}});
  rewriter.modifyOpInPlace(product, [&] { filters->set(batches); });
}

/// Whether the body that MLIR writes would be wrong. It lets a sum of booleans
/// wrap around, and gives an NCHW filter the element type of the input.
static bool needsOwnBody(LinalgOp conv) {
  Block *body = conv.getBlock();
  return body->getArgument(2).getType().isInteger(1) ||
         (isa<Conv2DNchwFchwOp>(conv) &&
          body->getArgument(0).getType() != body->getArgument(1).getType());
}

/// Gives `product` the arithmetic of `conv`.
static void restoreBody(RewriterBase &rewriter, GenericOp product,
                        LinalgOp conv) {
  bool isFilterFirst = isa<Conv2DNchwFchwOp>(conv);
  unsigned filterPosition = isFilterFirst ? 0 : 1;
  Block *source = conv.getBlock();
  Type element = source->getArgument(1).getType();
  Value filter = product->getOperand(filterPosition);
  filter.setType(cast<ShapedType>(filter.getType()).clone(element));

  Block *body = product.getBody();
  while (!body->empty())
    rewriter.eraseOp(&body->back());
  body->getArgument(filterPosition).setType(element);
  IRMapping mapping;
  mapping.map(source->getArgument(0), body->getArgument(1 - filterPosition));
  mapping.map(source->getArgument(1), body->getArgument(filterPosition));
  mapping.map(source->getArgument(2), body->getArgument(2));
  rewriter.setInsertionPointToEnd(body);
  for (Operation &step : *source)
    rewriter.clone(step, mapping);
}

Outcome ops::ConvertConv2DToImg2ColOp::applyToOne(TransformRewriter &rewriter,
                                                  LinalgOp op,
                                                  ResultList &results,
                                                  Target &target) {
  if (!isa<Conv2DNhwcHwcfOp, Conv2DNhwcFhwcOp, Conv2DNchwFchwOp,
           DepthwiseConv2DNhwcHwcOp>(op))
    return target.refuse("expected a 2-D convolution with an img2col form, "
                         "got '")
           << op->getName() << "'";
  GRAFT_CHECK(requireStaticLoops(op, target));
  GRAFT_CHECK(requireUnitSteps(op, "dilations", target));

  Trial trial(rewriter, target, "unfolded");
  auto conv = trial.getCopy<LinalgOp>();
  makeOperandsStatic(rewriter, conv, /*trimsInput=*/false);
  int64_t numImages = conv.getStaticLoopRanges().front();
  Unfolded unfolded =
      TypeSwitch<Operation *, Unfolded>(conv)
          .Case<Conv2DNhwcHwcfOp, Conv2DNhwcFhwcOp, Conv2DNchwFchwOp,
                DepthwiseConv2DNhwcHwcOp>(
              [&](auto named) { return rewriteInIm2Col(rewriter, named); });
  if (failed(unfolded))
    return trial.refuse();
  auto [windows, last] = *unfolded;

  LinalgOp product = findProduct(last);
  if (auto depthwise = dyn_cast<BatchMatvecOp>(*product);
      depthwise && numImages > 1)
    repeatFilters(rewriter, depthwise, numImages);
  if (auto generic = dyn_cast<GenericOp>(*product); generic && needsOwnBody(op))
    restoreBody(rewriter, generic, op);
  results.push_back(windows);
  results.push_back(last);
  return trial.commit();
}
