#include "Support/Accesses.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;

bool graft::isWorkgroupAllocation(Value buffer) {
  return buffer && isAllocation(buffer) && isInWorkgroupMemory(buffer);
}

Accesses graft::collectVisibleAccesses(Operation *op) {
  auto isScratch = [&](Value buffer) {
    return buffer && isAllocation(buffer) && !isInWorkgroupMemory(buffer) &&
           op->isAncestor(buffer.getDefiningOp());
  };
  Accesses accesses = collectAccesses(op);
  llvm::erase_if(accesses, [&](const MemoryAccess &access) {
    return access.frees || isa<gpu::BarrierOp>(access.op) ||
           isScratch(access.buffer);
  });
  return accesses;
}

bool graft::isInGlobalMemory(Value value) {
  auto type = dyn_cast<BaseMemRefType>(value.getType());
  if (!type)
    return false;
  Attribute space = type.getMemorySpace();
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Global;
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return number.getValue() == 1;
  // A generic address may point anywhere.
  Value buffer = getUnderlyingBuffer(value);
  return !space && !isInWorkgroupMemory(buffer) && !isThreadPrivate(buffer) &&
         !buffer.getDefiningOp<memref::AllocaOp>();
}

bool graft::isThreadPrivate(Value buffer) {
  if (!buffer)
    return false;
  Region *region = buffer.getParentRegion();
  if (auto launch = dyn_cast<gpu::LaunchOp>(region->getParentOp());
      launch && llvm::is_contained(launch.getPrivateAttributions(), buffer))
    return true;
  return isAllocation(buffer) && !isWorkgroupAllocation(buffer) &&
         (region->getParentOfType<gpu::LaunchOp>() ||
          region->getParentOfType<gpu::GPUFuncOp>());
}
