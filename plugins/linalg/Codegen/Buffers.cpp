#include "Codegen/Buffers.h"

#include "Rewriting/Hazards.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace graft;

static bool isAllocated(Value buffer) {
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(
      buffer.getDefiningOp());
}

/// Whether `buffer` is not merely another name, as a loop's result is.
static bool isOrigin(Value buffer) {
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return argument.getOwner()->isEntryBlock() &&
           isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return isAllocated(buffer) || buffer.getDefiningOp<memref::GetGlobalOp>();
}

bool graft::mayShareMemory(Value a, Value b) {
  a = getUnderlyingBuffer(a);
  b = getUnderlyingBuffer(b);
  auto globalA = a.getDefiningOp<memref::GetGlobalOp>();
  auto globalB = b.getDefiningOp<memref::GetGlobalOp>();
  if (globalA && globalB)
    return globalA.getName() == globalB.getName();
  return a == b || !isOrigin(a) || !isOrigin(b);
}

std::optional<SmallVector<Value>> graft::getReadsOfBody(linalg::LinalgOp op) {
  SmallVector<Value> reads;
  for (Operation &inner : *op.getBlock()) {
    auto effects = getEffectsRecursively(&inner);
    if (!effects)
      return std::nullopt;
    for (const MemoryEffects::EffectInstance &effect : *effects) {
      if (!isa<MemoryEffects::Read>(effect.getEffect()) || !effect.getValue())
        return std::nullopt;
      reads.push_back(effect.getValue());
    }
  }
  return reads;
}
