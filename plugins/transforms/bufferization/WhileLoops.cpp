#include "WhileLoops.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

/// Whether `tensor` is an argument or a new tensor of `block`, or is written
/// into one. The analysis sees every conflict among those.
static bool belongsTo(Value tensor, Block *block) {
  while (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
  return tensor.getParentBlock() == block &&
         (isa<BlockArgument>(tensor) ||
          isa<tensor::EmptyOp, bufferization::AllocTensorOp>(
              tensor.getDefiningOp()));
}

static bool writesTensors(Block *block) {
  return block
      ->walk([](Operation *op) {
        return llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

void graft::separateYieldedTensors(RewriterBase &rewriter, scf::WhileOp loop) {
  // Otherwise the condition's own copies come soon enough.
  if (!writesTensors(loop.getBeforeBody()))
    return;
  scf::YieldOp yield = loop.getYieldOp();
  rewriter.setInsertionPoint(yield);
  DenseSet<Value> seen;
  for (OpOperand &operand : yield->getOpOperands()) {
    Value tensor = operand.get();
    auto type = dyn_cast<RankedTensorType>(tensor.getType());
    if (!type ||
        (seen.insert(tensor).second && belongsTo(tensor, loop.getAfterBody())))
      continue;
    Value copy = bufferization::AllocTensorOp::create(
        rewriter, yield.getLoc(), type, ValueRange(), tensor);
    rewriter.modifyOpInPlace(yield, [&] { operand.set(copy); });
  }
}
