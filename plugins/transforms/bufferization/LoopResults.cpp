#include "LoopResults.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

static void useCopy(RewriterBase &rewriter, OpOperand &use) {
  Value copy = bufferization::AllocTensorOp::create(
      rewriter, use.getOwner()->getLoc(),
      cast<RankedTensorType>(use.get().getType()), ValueRange(), use.get());
  rewriter.modifyOpInPlace(use.getOwner(), [&] { use.set(copy); });
}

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
    if (isa<RankedTensorType>(tensor.getType()) &&
        !(seen.insert(tensor).second && belongsTo(tensor, loop.getAfterBody())))
      useCopy(rewriter, operand);
  }
}

/// Whether the source of `insert` may lie in one of `outputs`, elsewhere than
/// in the slice that it goes to.
static bool mayLieIn(const DenseSet<Value> &outputs,
                     tensor::ParallelInsertSliceOp insert,
                     const bufferization::AnalysisState &state) {
  Operation *loop = insert->getParentOfType<scf::ForallOp>();
  SetVector<Value> aliases;
  aliases.insert(insert.getSource());
  for (size_t next = 0; next < aliases.size(); ++next) {
    Value alias = aliases[next];
    if (outputs.contains(alias))
      return true;
    auto slice = alias.getDefiningOp<tensor::ExtractSliceOp>();
    bool isOwnSlice = slice && slice.getSource() == insert.getDest() &&
                      slice.isSameAs(insert, isEqualConstantIntOrValue);
    Operation *owner = bufferization::getOwnerOfValue(alias);
    if (!isOwnSlice && loop->isProperAncestor(owner))
      for (const auto &operand : state.getAliasingOpOperands(alias))
        aliases.insert(operand.opOperand->get());
  }
  return false;
}

void graft::separateInsertedTensors(
    RewriterBase &rewriter, scf::ForallOp loop,
    const bufferization::BufferizationOptions &options) {
  bufferization::AnalysisState state(options);
  rewriter.setInsertionPoint(loop.getTerminator());
  DenseSet<Value> written;
  for (auto insert : loop.getTerminator()
                         .getBody()
                         ->getOps<tensor::ParallelInsertSliceOp>()) {
    if (!written.empty() && mayLieIn(written, insert, state))
      useCopy(rewriter, insert.getSourceMutable());
    written.insert(insert.getDest());
  }
}
