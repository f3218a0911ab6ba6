#include "Destinations/Escapes.h"

#include "graft/Analysis/Alias.h"
#include "graft/Analysis/Escape.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

/// Whether `tensor` is `origin`, a whole allocation, after some updates in
/// place. Bufferization moves the deallocation of just such a source behind a
/// parallel insertion's copy.
static bool isUpdateOf(Value tensor, Value origin) {
  while (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = writer.getTiedOpOperand(cast<OpResult>(tensor))->get();
  auto view = origin.getDefiningOp<bufferization::ToTensorOp>();
  return tensor == origin && view && graft::isAllocation(view.getBuffer());
}

/// Whether canonicalization may put `use` in the place of its owner's result.
static bool foldsToOperand(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto pad = dyn_cast<tensor::PadOp>(user))
    return !pad.getNofold() &&
           llvm::all_of(pad.getMixedLowPad(), isZeroInteger) &&
           llvm::all_of(pad.getMixedHighPad(), isZeroInteger);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(user)) {
    auto takesItBack = [&](Operation *reader) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(reader);
      return slice && slice.isSameAs(insert, isEqualConstantIntOrValue);
    };
    return llvm::any_of(insert->getUsers(), takesItBack) ||
           (llvm::all_of(insert.getMixedOffsets(), isZeroInteger) &&
            succeeded(verifyCompatibleShape(insert.getSourceType(),
                                            insert.getType())));
  }
  auto copy = dyn_cast<linalg::LinalgOp>(user);
  return copy && !isa<linalg::CopyOp>(user) && copy.isDpsInput(&use) &&
         llvm::all_equal(copy.getIndexingMapsArray()) &&
         llvm::is_contained(copy.getBlock()->getTerminator()->getOperands(),
                            copy.getMatchingBlockArgument(&use));
}

/// The values that may share the buffer of `use`, by way of its owner.
static ValueRange getAliases(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->hasTrait<OpTrait::IsTerminator>())
    return user->getParentOp()->getResults();
  if (foldsToOperand(use))
    return user->getResults();
  if (isa<tensor::PadOp>(user))
    return {};
  auto writer = dyn_cast<DestinationStyleOpInterface>(user);
  if (!writer)
    return user->getResults();
  if (!writer.isDpsInit(&use) || user->getNumResults() == 0)
    return {};
  return user->getResults().slice(
      writer.getTiedOpResult(&use).getResultNumber(), 1);
}

bool graft::mayOutliveBlock(Value tensor) {
  Block *block = tensor.getParentBlock();
  if (!block->mightHaveTerminator())
    return true;
  SetVector<Value> aliases;
  aliases.insert(tensor);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      Operation *user = use.getOwner();
      Operation *outer = block->findAncestorOpInBlock(*user);
      bool isCopiedInTime = isa<tensor::ParallelInsertSliceOp>(user) &&
                            isUpdateOf(use.get(), tensor);
      if (!outer || (outer == &block->back() && !isCopiedInTime))
        return true;
      if (isa<BaseMemRefType>(use.get().getType()) &&
          (exposesAddress(use) || mayStoreMemRef(use)))
        return true;
      for (Value alias : getAliases(use))
        if (isa<TensorType, BaseMemRefType>(alias.getType()))
          aliases.insert(alias);
    }
  }
  return false;
}
