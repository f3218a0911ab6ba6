#include "Memory/LastUse.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;

Operation *graft::findLastUse(Operation *allocation,
                              function_ref<bool(Operation *)> ignored) {
  Operation *last = allocation;
  Block *block = allocation->getBlock();
  SetVector<Value> aliases;
  auto addBuffers = [&](ValueRange values) {
    for (Value value : values)
      if (isa<BaseMemRefType>(value.getType()))
        aliases.insert(value);
  };
  // Whatever an op yields or holds may be any buffer that goes into it.
  auto addAllOf = [&](Operation *op) {
    addBuffers(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        addBuffers(nested.getArguments());
  };
  addBuffers(allocation->getResults());
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (Operation *user : aliases[next].getUsers()) {
      if (ignored && ignored(user))
        continue;
      Operation *ancestor = block->findAncestorOpInBlock(*user);
      auto store = dyn_cast<memref::StoreOp>(user);
      if (!ancestor || ancestor->hasTrait<OpTrait::IsTerminator>() ||
          isa<memref::DeallocOp, memref::ExtractAlignedPointerAsIndexOp,
              UnrealizedConversionCastOp>(user) ||
          user->getName().getDialectNamespace() == "bufferization" ||
          (store && store.getValue() == aliases[next]))
        return nullptr;
      addAllOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp()
                                                       : user);
      if (last->isBeforeInBlock(ancestor))
        last = ancestor;
    }
  }
  return last;
}
