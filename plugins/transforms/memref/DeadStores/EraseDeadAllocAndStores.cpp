#include "BufferUses.h"
#include "DeadStores/Transfers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include "EraseDeadAllocAndStores.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether the user does nothing but write to the used buffer, or free it.
static bool onlyWrites(OpOperand &use) {
  auto user = dyn_cast<MemoryEffectOpInterface>(use.getOwner());
  if (!user || user->getNumResults() != 0 || user->getNumRegions() != 0 ||
      user->mightHaveTrait<OpTrait::IsTerminator>())
    return false;
  SmallVector<MemoryEffects::EffectInstance> effects;
  user.getEffects(effects);
  return llvm::all_of(effects, [&](MemoryEffects::EffectInstance &effect) {
    return effect.getValue() == use.get() &&
           isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect());
  });
}

/// Adds the users of `op` to `dead`, and then `op`; false if one may read.
static bool collectUnread(Operation *op, llvm::SetVector<Operation *> &dead) {
  for (OpOperand &use : op->getUses()) {
    if (!isa<BaseMemRefType>(use.get().getType()))
      return false;
    if (onlyWrites(use))
      dead.insert(use.getOwner());
    else if (!makesView(use) || !collectUnread(use.getOwner(), dead))
      return false;
  }
  dead.insert(op);
  return true;
}

Outcome ops::EraseDeadAllocAndStoresOp::applyToOne(TransformRewriter &rewriter,
                                                   Operation *scope,
                                                   ResultList &, Target &) {
  // The scope may itself be erased, so it is walked only here.
  SmallVector<Operation *> allocations;
  SmallVector<VectorTransferOpInterface> transfers;
  scope->walk([&](Operation *op) {
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      allocations.push_back(op);
    else if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
      transfers.push_back(transfer);
  });

  removeRedundantTransfers(rewriter, transfers);
  llvm::SetVector<Operation *> dead;
  for (Operation *allocation : allocations)
    if (llvm::SetVector<Operation *> ops; collectUnread(allocation, ops))
      dead.insert_range(ops);
  for (Operation *op : dead)
    rewriter.eraseOp(op);
  return Outcome::success();
}
