#include "Support/Accesses.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;

Value graft::getBuffer(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>()) {
    if (view.getViewDest() != memref)
      break;
    memref = view.getViewSource();
  }
  return memref;
}

static bool isAllocation(Value buffer) {
  return isa_and_present<memref::AllocOp, memref::AllocaOp, gpu::AllocOp>(
      buffer.getDefiningOp());
}

static Attribute getMemorySpace(Value buffer) {
  return cast<BaseMemRefType>(buffer.getType()).getMemorySpace();
}

bool graft::isWorkgroupAllocation(Value buffer) {
  if (!buffer || !isAllocation(buffer))
    return false;
  Attribute space = getMemorySpace(buffer);
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return number.getValue() == 3;
  return gpu::GPUDialect::isWorkgroupMemoryAddressSpace(space);
}

Accesses graft::collectAccesses(Operation *root) {
  Accesses accesses;
  auto add = [&](Operation *op, Value value, bool writes) {
    Value buffer;
    if (value && isa<BaseMemRefType>(value.getType()))
      buffer = getBuffer(value);
    if (!buffer || !isAllocation(buffer) || isWorkgroupAllocation(buffer) ||
        !root->isAncestor(buffer.getDefiningOp()))
      accesses.push_back({op, buffer, writes});
  };
  root->walk([&](Operation *op) {
    if (auto known = dyn_cast<MemoryEffectOpInterface>(op)) {
      SmallVector<MemoryEffects::EffectInstance> effects;
      known.getEffects(effects);
      for (const MemoryEffects::EffectInstance &effect : effects)
        if (isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect()))
          add(op, effect.getValue(),
              isa<MemoryEffects::Write>(effect.getEffect()));
    } else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
               !isa<gpu::BarrierOp>(op)) {
      add(op, nullptr, /*writes=*/false);
      add(op, nullptr, /*writes=*/true);
    }
  });
  return accesses;
}

/// Whether `buffer` is an argument of a function, or an attribution.
static bool isArgument(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  return argument && argument.getOwner()->isEntryBlock() &&
         isa<FunctionOpInterface, gpu::LaunchOp>(
             argument.getOwner()->getParentOp());
}

bool graft::mayOverlap(Value a, Value b) {
  if (!a || !b || a == b)
    return true;
  auto globalA = a.getDefiningOp<memref::GetGlobalOp>();
  auto globalB = b.getDefiningOp<memref::GetGlobalOp>();
  if (globalA && globalB)
    return globalA.getName() == globalB.getName();
  // A caller may pass a global.
  if ((globalA && isArgument(b)) || (globalB && isArgument(a)))
    return getMemorySpace(a) == getMemorySpace(b);
  return !(globalA || isArgument(a) || isAllocation(a)) ||
         !(globalB || isArgument(b) || isAllocation(b));
}

bool graft::conflict(ArrayRef<Access> a, ArrayRef<Access> b) {
  return llvm::any_of(a, [&](const Access &x) {
    return llvm::any_of(b, [&](const Access &y) {
      return (x.writes || y.writes) && mayOverlap(x.buffer, y.buffer);
    });
  });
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
