#include "Destinations/Contents.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include "DestinationStyle.ops.inc"

using namespace mlir;
using namespace graft;

static Operation *rewritePad(OpBuilder &builder, tensor::PadOp pad) {
  Location loc = pad.getLoc();
  RankedTensorType type = pad.getResultType();
  Value source = pad.getSource();
  SmallVector<Value> sizes = reifyDynamicSizes(builder, pad.getResult());
  if (pad.getNofold() && pad.hasZeroLowPad() && pad.hasZeroHighPad())
    return linalg::CopyOp::create(
        builder, loc, source,
        Value(bufferization::AllocTensorOp::create(builder, loc, type, sizes)));

  Operation *fill = fillLike(
      builder, pad, tensor::EmptyOp::create(builder, loc, type, sizes));
  if (hasNoElements(source))
    return fill;
  Target::Sizes strides(type.getRank(), builder.getIndexAttr(1));
  return tensor::InsertSliceOp::create(
      builder, loc, source, fill->getResult(0), pad.getMixedLowPad(),
      tensor::getMixedSizes(builder, loc, source), strides);
}

static Operation *rewriteElements(RewriterBase &rewriter,
                                  tensor::FromElementsOp op) {
  if (op.getElements().empty())
    return tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                   ValueRange());
  // MLIR replaces the op that it is given, and cannot fail.
  auto copy = cast<tensor::FromElementsOp>(rewriter.clone(*op));
  return *linalg::rewriteInDestinationPassingStyle(rewriter, copy);
}

Outcome ops::RewriteInDestinationPassingStyleOp::applyToOne(
    TransformRewriter &rewriter, Operation *op, ResultList &results,
    Target &target) {
  Rollback rollback(rewriter);
  Operation *last = nullptr;
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    last = rewritePad(rewriter, pad);
  else if (auto elements = dyn_cast<tensor::FromElementsOp>(op))
    last = rewriteElements(rewriter, elements);
  else if (auto generate = dyn_cast<tensor::GenerateOp>(op))
    last = fillLike(rewriter, generate,
                    tensor::EmptyOp::create(rewriter, op->getLoc(),
                                            generate.getType(),
                                            generate.getDynamicExtents()));
  else
    return target.refuse("expected 'tensor.from_elements', 'tensor.generate' "
                         "or 'tensor.pad', got '")
           << op->getName() << "'";
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "given a destination");
  rollback.commit();
  rewriter.replaceOp(op, last);
  results.push_back(last);
  return Outcome::success();
}
