#include "graft/Analysis/Escape.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

bool graft::exposesAddress(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp>(
          user))
    return true;
  auto isPlain = [](Type type) {
    return type.isIntOrIndexOrFloat() || isa<ShapedType, ComplexType>(type);
  };
  return !llvm::all_of(user->getResultTypes(), isPlain) &&
         isMemoryEffectFree(user);
}

bool graft::mayStoreMemRef(OpOperand &use) {
  Operation *user = use.getOwner();
  return isa<MemoryEffectOpInterface>(user) &&
         hasEffect<MemoryEffects::Write>(user) &&
         !hasEffect<MemoryEffects::Write>(user, use.get()) &&
         !hasEffect<MemoryEffects::Read>(user, use.get()) &&
         !isa<DestinationStyleOpInterface>(user);
}
