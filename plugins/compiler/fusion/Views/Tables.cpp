// Front ends compute a table of indices or a mask again for each loop that
// reads its elements. Such a tensor must be stored anyway, so sharing it costs
// fusion nothing, as sharing any equal ops might.

#include "Views/ViewFolder.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// Whether no write to memory can show in `tensor`.
static bool isStable(Value tensor) {
  if (auto view = tensor.getDefiningOp<bufferization::ToTensorOp>())
    return !view.getWritable() && isa<BlockArgument>(view.getBuffer()) &&
           isTopLevel(*view.getBuffer().getParentBlock()) &&
           llvm::all_of(
               view.getBuffer().getUsers(),
               llvm::IsaPred<bufferization::ToTensorOp, memref::DimOp>);
  return isa_and_present<LinalgOp, arith::ConstantOp>(tensor.getDefiningOp());
}

/// Reshapes of one tensor to one type have the same elements.
static Value getContents(Value input) {
  return isa<TensorType>(input.getType()) ? Collapse::trace(input).base : input;
}

bool ViewFolder::shareTable(LinalgOp structured) {
  auto op = dyn_cast<linalg::GenericOp>(*structured);
  if (!op || op.getNumResults() != 1 || op.getNumDpsInputs() == 0 ||
      !llvm::all_of(op->getUsers(), llvm::IsaPred<tensor::ExtractOp>) ||
      op.hasDynamicShape() || !isElementwiseWrite(op) ||
      isElementUsed(op.getDpsInitOperand(0)) ||
      llvm::any_of(*op.getBody(), [](Operation &step) {
        return step.getNumRegions() != 0 || isa<tensor::ExtractOp>(step);
      }))
    return false;
  SmallVector<Value> inputs = llvm::map_to_vector(op.getInputs(), getContents);
  if (!llvm::all_of(inputs, [](Value input) {
        return !isa<TensorType>(input.getType()) || isStable(input);
      }))
    return false;
  linalg::GenericOp &other = tables[{inputs.front(), op.getType(0)}];
  if (!other || other.getProperties() != op.getProperties() ||
      other.getOperandTypes() != op.getOperandTypes() ||
      llvm::map_to_vector(other.getInputs(), getContents) != inputs ||
      !OperationEquivalence::isRegionEquivalentTo(
          &other.getRegion(), &op.getRegion(),
          OperationEquivalence::IgnoreLocations)) {
    shared.insert(other = op);
    return false;
  }
  replace(op, other.getResults());
  return true;
}
