// MLIR's verifiers refuse a view that starts at the end of its buffer, even an
// empty one, and disagree on whether a dynamic extent times 0 is dynamic. So no
// view is made of a tensor without elements.

#include "Prepare/Decompose.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace {

class EmptyTensorRewriter {
public:
  explicit EmptyTensorRewriter(RewriterBase &rewriter) : rewriter(rewriter) {}

  /// The ops that define the operands of `op` have been visited.
  void visit(Operation *op);

private:
  bool isEmpty(Value tensor) const {
    auto type = dyn_cast<RankedTensorType>(tensor.getType());
    return type &&
           (llvm::is_contained(type.getShape(), 0) || known.contains(tensor));
  }

  void replaceWithEmpty(Operation *op);
  void dropEmptyPieces(tensor::ConcatOp op);
  void keepOnlyPadding(tensor::PadOp op);

  RewriterBase &rewriter;
  /// Those whose types do not show it.
  DenseSet<Value> known;
};

} // namespace

/// The dynamic extents of the one result of `op`.
static FailureOr<SmallVector<Value>> reifyExtents(RewriterBase &rewriter,
                                                  Operation *op) {
  ReifiedRankedShapedTypeDims shapes;
  if (failed(reifyResultShapes(rewriter, op, shapes)))
    return failure();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<Value> extents;
  for (auto [dim, extent] : llvm::enumerate(shapes.front()))
    if (type.isDynamicDim(dim))
      extents.push_back(
          getValueOrCreateConstantIndexOp(rewriter, op->getLoc(), extent));
  return extents;
}

void EmptyTensorRewriter::replaceWithEmpty(Operation *op) {
  if (auto extents = reifyExtents(rewriter, op); succeeded(extents))
    known.insert(rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
        op, op->getResult(0).getType(), *extents));
}

void EmptyTensorRewriter::keepOnlyPadding(tensor::PadOp op) {
  FailureOr<SmallVector<Value>> extents = reifyExtents(rewriter, op);
  if (failed(extents))
    return;
  auto padding =
      tensor::GenerateOp::create(rewriter, op.getLoc(), op.getType(), *extents);
  padding.getBody().takeBody(op.getRegion());
  rewriter.replaceOp(op, padding);
}

/// In a result that has elements, an empty piece has none along the joint.
void EmptyTensorRewriter::dropEmptyPieces(tensor::ConcatOp op) {
  auto isIdle = [&](Value piece) {
    return cast<ShapedType>(piece.getType()).getDimSize(op.getDim()) == 0;
  };
  SmallVector<Value> pieces = op.getInputs();
  llvm::erase_if(pieces, isIdle);
  if (pieces.size() == op.getNumOperands())
    return;
  Value joined =
      rewriter.createOrFold<tensor::ConcatOp>(op.getLoc(), op.getDim(), pieces);
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op.getType(), joined));
}

void EmptyTensorRewriter::visit(Operation *op) {
  rewriter.setInsertionPoint(op);
  auto hasEmpty = [&](ValueRange tensors) {
    return llvm::any_of(tensors, [&](Value one) { return isEmpty(one); });
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
            tensor::ExtractSliceOp>([&](Operation *) {
        if (hasEmpty({op->getOperand(0), op->getResult(0)}))
          replaceWithEmpty(op);
      })
      .Case([&](tensor::ConcatOp concat) {
        if (isEmpty(concat) || llvm::all_of(concat.getInputs(), [&](Value one) {
              return isEmpty(one);
            }))
          replaceWithEmpty(op);
        else
          dropEmptyPieces(concat);
      })
      .Case([&](tensor::PadOp pad) {
        if (isEmpty(pad))
          replaceWithEmpty(op);
        else if (isEmpty(pad.getSource()))
          keepOnlyPadding(pad);
      })
      .Case([&](tensor::InsertSliceOp insert) {
        if (hasEmpty({insert.getSource(), insert.getDest()}))
          rewriter.replaceOp(insert, insert.getDest());
      })
      .Case([&](tensor::ParallelInsertSliceOp insert) {
        if (isEmpty(insert.getSource()))
          rewriter.eraseOp(insert);
      })
      .Case([&](tensor::CastOp cast) {
        if (isEmpty(cast.getSource()))
          known.insert(cast);
      })
      .Case([&](tensor::EmptyOp empty) {
        if (llvm::any_of(empty.getMixedSizes(), isZeroInteger))
          known.insert(empty);
      })
      .Case([&](DestinationStyleOpInterface writer) {
        for (OpResult result : op->getResults())
          if (isEmpty(writer.getTiedOpOperand(result)->get()))
            known.insert(result);
      });
}

void graft::bypassEmptyTensors(RewriterBase &rewriter, Operation *root) {
  EmptyTensorRewriter empties(rewriter);
  root->walk([&](Operation *op) { empties.visit(op); });
}
