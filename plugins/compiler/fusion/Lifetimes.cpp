#include "Lifetimes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace graft;
using bufferization::MaterializeInDestinationOp;

bool graft::isAssignableStructured(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || !structured.hasPureTensorSemantics())
    return false;
  WalkResult search = structured.getBlock()->walk([](Operation *inner) {
    auto isTensor = llvm::IsaPred<TensorType>;
    return llvm::any_of(inner->getResultTypes(), isTensor) ||
                   (!isa<tensor::ExtractOp, tensor::DimOp>(inner) &&
                    llvm::any_of(inner->getOperandTypes(), isTensor))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return !search.wasInterrupted();
}

static bool isOutput(OpOperand &use, Block &block) {
  auto copy = dyn_cast<MaterializeInDestinationOp>(use.getOwner());
  auto argument = copy ? dyn_cast<BlockArgument>(copy.getDest()) : nullptr;
  auto type = argument ? dyn_cast<MemRefType>(argument.getType()) : nullptr;
  return type && copy->getBlock() == &block && copy.getRestrict() &&
         type.getLayout().isIdentity() &&
         type.getShape() == copy.getSource().getType().getShape() &&
         llvm::all_of(argument.getUsers(), [&](Operation *user) {
           return user == copy || isa<memref::DimOp>(user);
         });
}

Lifetimes::Lifetimes(Block &block) {
  constexpr size_t never = std::numeric_limits<size_t>::max();
  // For each op, its position, and the last at which its operands may be read.
  DenseMap<Operation *, std::pair<size_t, size_t>> spans;
  size_t position = block.getOperations().size();
  for (Operation &op : llvm::reverse(block)) {
    size_t end = --position;
    bool mayAlias =
        !isAssignableStructured(&op) &&
        !isa<tensor::ConcatOp, tensor::InsertOp, tensor::InsertSliceOp>(op);
    for (Value result : op.getResults()) {
      if (!isa<TensorType>(result.getType())) {
        if (isa<BaseMemRefType>(result.getType()))
          end = never;
        continue;
      }
      OpOperand *last = nullptr;
      std::pair<size_t, size_t> lastSpan;
      size_t othersEnd = 0;
      for (OpOperand &use : result.getUses()) {
        if (isa<tensor::DimOp>(use.getOwner()))
          continue;
        std::pair<size_t, size_t> span =
            spans.at(block.findAncestorOpInBlock(*use.getOwner()));
        if (isOutput(use, block)) {
          outputs[result] = &use;
          span.second = never;
        }
        if (!last || span.first > lastSpan.first) {
          last = &use;
          std::swap(span, lastSpan);
        }
        othersEnd = std::max(othersEnd, span.second);
      }
      if (last && othersEnd < lastSpan.first &&
          last->getOwner()->getBlock() == &block)
        lastUses[result] = last;
      if (mayAlias)
        end = std::max({end, othersEnd, lastSpan.second});
    }
    spans[&op] = {position, end};
  }
}
