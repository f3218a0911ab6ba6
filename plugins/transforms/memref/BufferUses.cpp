#include "BufferUses.h"

#include "graft/Analysis/Escape.h"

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
      isa<RegionBranchOpInterface>(user) || exposesAddress(use))
    return true;
  if (llvm::any_of(user->getResultTypes(),
                   llvm::IsaPred<BaseMemRefType, TensorType>))
    return true;
  return mayStoreMemRef(use);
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
