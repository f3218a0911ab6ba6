#include "Buffers.h"

#include "graft/Analysis/Hazards.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

/// Whether `buffer` is allocated when `other` already has its value.
static bool isNewer(Value buffer, Value other) {
  if (!isAllocated(buffer))
    return false;
  Operation *place =
      other.getParentBlock()->findAncestorOpInBlock(*buffer.getDefiningOp());
  Operation *source = other.getDefiningOp();
  return place && (!source || source->isBeforeInBlock(place));
}

/// The origins that `buffer` may be a name of, through loops and branches;
/// nothing if some are unknown.
static std::optional<SmallVector<Value>> findOrigins(Value buffer) {
  llvm::SmallSetVector<Value, 4> names;
  names.insert(buffer);
  SmallVector<Value> origins;
  for (size_t next = 0; next < names.size(); ++next) {
    Value name = getUnderlyingBuffer(names[next]);
    if (isOrigin(name)) {
      origins.push_back(name);
      continue;
    }
    auto result = dyn_cast<OpResult>(name);
    Operation *owner =
        result ? result.getOwner() : name.getParentBlock()->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(owner)) {
      BlockArgument carried =
          result ? loop.getTiedLoopRegionIterArg(loop.getTiedLoopInit(result))
                 : cast<BlockArgument>(name);
      names.insert(loop.getTiedLoopInit(carried)->get());
      names.insert(loop.getTiedLoopYieldedValue(carried)->get());
    } else if (auto branch = dyn_cast<scf::IfOp>(owner)) {
      names.insert(branch.thenYield().getOperand(result.getResultNumber()));
      names.insert(branch.elseYield().getOperand(result.getResultNumber()));
    } else {
      return std::nullopt;
    }
  }
  return origins;
}

static bool isSameOrigin(Value a, Value b) {
  auto globalA = a.getDefiningOp<memref::GetGlobalOp>();
  auto globalB = b.getDefiningOp<memref::GetGlobalOp>();
  return globalA && globalB ? globalA.getName() == globalB.getName() : a == b;
}

bool graft::mayShareMemory(Value a, Value b) {
  a = getUnderlyingBuffer(a);
  b = getUnderlyingBuffer(b);
  if (isOrigin(a) && isOrigin(b))
    return isSameOrigin(a, b);
  if (isNewer(a, b) || isNewer(b, a))
    return false;
  std::optional<SmallVector<Value>> ofA = findOrigins(a), ofB = findOrigins(b);
  return !ofA || !ofB || llvm::any_of(*ofA, [&](Value origin) {
    return llvm::any_of(
        *ofB, [&](Value other) { return isSameOrigin(origin, other); });
  });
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
