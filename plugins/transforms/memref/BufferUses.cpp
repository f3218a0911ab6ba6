#include "BufferUses.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;

bool graft::makesView(OpOperand &use) {
  auto view = dyn_cast<ViewLikeOpInterface>(use.getOwner());
  return view ? view.getViewSource() == use.get()
              : isa<memref::TransposeOp>(use.getOwner());
}

static bool escapesThrough(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->hasTrait<OpTrait::IsTerminator>() ||
      isa<RegionBranchOpInterface, memref::ExtractAlignedPointerAsIndexOp>(
          user))
    return true;
  if (llvm::any_of(user->getResultTypes(),
                   llvm::IsaPred<BaseMemRefType, TensorType>))
    return true;
  // An op that stores the buffer writes, but not to the buffer.
  return isa<MemoryEffectOpInterface>(user) &&
         hasSingleEffect<MemoryEffects::Write>(user) &&
         !hasEffect<MemoryEffects::Write>(user, use.get());
}

BufferUses::BufferUses(Value buffer) {
  SmallVector<Value> pending = {buffer};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (makesView(use)) {
        views.push_back(user);
        pending.push_back(user->getResult(0));
        continue;
      }
      bool isEscape = escapesThrough(use);
      if (isEscape)
        escapes.push_back(&use);
      if (isEscape || !isa<MemoryEffectOpInterface>(user) ||
          hasEffect<MemoryEffects::Read>(user, value))
        reads.push_back(&use);
    }
  }
}
