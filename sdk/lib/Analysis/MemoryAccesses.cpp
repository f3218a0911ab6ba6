#include "graft/Analysis/MemoryAccesses.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace graft;

static void addOwnAccesses(Operation *op,
                           SmallVectorImpl<MemoryAccess> &accesses) {
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared) {
    // A parallel insert declares no effects only so that it is not erased.
    if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
        !isa<tensor::ParallelInsertSliceOp>(op))
      for (bool writes : {false, true})
        accesses.push_back({op, nullptr, nullptr, writes});
    return;
  }
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffects(effects);
  for (const MemoryEffects::EffectInstance &effect : effects) {
    if (isa<MemoryEffects::Allocate>(effect.getEffect()))
      continue;
    Value memref = effect.getValue();
    if (memref && !isa<BaseMemRefType>(memref.getType()))
      memref = nullptr;
    accesses.push_back({op, memref,
                        memref ? getUnderlyingBuffer(memref) : nullptr,
                        !isa<MemoryEffects::Read>(effect.getEffect()),
                        isa<MemoryEffects::Free>(effect.getEffect())});
  }
}

SmallVector<MemoryAccess> graft::collectAccesses(Operation *op) {
  SmallVector<MemoryAccess> accesses;
  op->walk([&](Operation *nested) { addOwnAccesses(nested, accesses); });
  return accesses;
}

bool graft::mayConflict(ArrayRef<MemoryAccess> a, ArrayRef<MemoryAccess> b,
                        ArgumentAliasing arguments) {
  AliasSet accessed(arguments), written(arguments);
  for (const MemoryAccess &access : a) {
    accessed.insert(access.buffer);
    if (access.writes)
      written.insert(access.buffer);
  }
  return llvm::any_of(b, [&](const MemoryAccess &access) {
    return (access.writes ? accessed : written).mayAlias(access.buffer);
  });
}

bool graft::mayWriteTo(Operation *op, ArrayRef<Value> memrefs,
                       ArgumentAliasing arguments) {
  return llvm::any_of(collectAccesses(op), [&](const MemoryAccess &access) {
    return access.writes && llvm::any_of(memrefs, [&](Value memref) {
             return mayAlias(access.buffer, memref, arguments);
           });
  });
}

Operation *graft::findWriteBetween(Operation *from, Operation *to,
                                   ArrayRef<Value> memrefs,
                                   ArgumentAliasing arguments) {
  Operation *outer = from->getBlock()->findAncestorOpInBlock(*to);
  if (!outer || !from->isBeforeInBlock(outer))
    return to;
  for (Operation *op = outer == to ? to->getPrevNode() : outer; op != from;
       op = op->getPrevNode())
    if (mayWriteTo(op, memrefs, arguments))
      return op;
  return nullptr;
}
