#include "Hoisting/TransferPlans.h"

#include "graft/Analysis/Elements.h"
#include "graft/Analysis/MemoryAccesses.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using vector::TransferReadOp;
using vector::TransferWriteOp;

/// Whether `user` reads or writes `buffer`, or asks its size, and no more.
static bool onlyAccesses(Operation *user, Value buffer) {
  auto declared = dyn_cast<MemoryEffectOpInterface>(user);
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (declared)
    declared.getEffectsOnValue(buffer, effects);
  return isa<memref::DimOp>(user) ||
         (!effects.empty() &&
          llvm::none_of(user->getResultTypes(),
                        llvm::IsaPred<BaseMemRefType, TensorType>));
}

TransferPlanner::BufferUses TransferPlanner::getUses(Value buffer) {
  auto [entry, isNew] = uses.try_emplace(buffer);
  if (!isNew)
    return entry->second;
  // An assumption that takes the place of its operand makes no second name.
  Value origin = buffer;
  if (auto aligned = buffer.getDefiningOp<memref::AssumeAlignmentOp>();
      aligned && aligned.getMemref().hasOneUse())
    origin = aligned.getMemref();
  entry->second.isViewed =
      origin.getDefiningOp<ViewLikeOpInterface>() ||
      llvm::any_of(buffer.getUsers(), llvm::IsaPred<ViewLikeOpInterface>);
  entry->second.isConfined =
      isAllocation(buffer) && !isInWorkgroupMemory(buffer) &&
      llvm::all_of(buffer.getUsers(),
                   [&](Operation *user) { return onlyAccesses(user, buffer); });
  return entry->second;
}

/// Whether the thread that runs `loop` is the one that defined `buffer`.
static bool isOnSameThread(Operation *loop, Value buffer) {
  for (Operation *op = loop; op->getParentRegion() != buffer.getParentRegion();
       op = op->getParentOp())
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp, affine::AffineForOp,
             affine::AffineIfOp>(op->getParentOp()))
      return false;
  return true;
}

/// Whether `write` stores, where `read` took it, a vector computed from it.
static bool isUpdate(TransferReadOp read, TransferWriteOp write) {
  auto follows = [&](Operation *op) {
    return op && op->getBlock() == read->getBlock() &&
           !op->isBeforeInBlock(read);
  };
  if (!follows(write) || write.getBase() != read.getBase() ||
      write.getMask() != read.getMask() ||
      write.getVectorType() != read.getVectorType() ||
      write.getPermutationMap() != read.getPermutationMap() ||
      !llvm::equal(write.getIndices(), read.getIndices()))
    return false;
  SetVector<Operation *> sources;
  sources.insert(write);
  for (size_t next = 0; next < sources.size() && !sources.contains(read);
       ++next)
    sources[next]->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (follows(operand.getDefiningOp()))
          sources.insert(operand.getDefiningOp());
    });
  return sources.contains(read);
}

/// Whether some lane may be padding in `read`, and so be dropped by `write`.
static bool hasPaddedLanes(TransferReadOp read, TransferWriteOp write) {
  return read.getMask() ||
         (!hasNoLaneOutOfBounds(read) && !hasNoLaneOutOfBounds(write));
}

/// Whether each lane of `read` reaches nothing but the same lane of `write`.
static bool staysInLane(TransferReadOp read, TransferWriteOp write) {
  SetVector<Operation *> users;
  users.insert_range(read->getUsers());
  for (size_t next = 0; next < users.size(); ++next) {
    Operation *user = users[next];
    if (user != write && (!OpTrait::hasElementwiseMappableTraits(user) ||
                          !isPure(user) || mayTrap(user)))
      return false;
    users.insert_range(user->getUsers());
  }
  return true;
}

/// `others` are the accesses of the loop that may reach the buffer of `read`.
static std::optional<TransferPlan> planUpdate(TransferReadOp read,
                                              ArrayRef<MemoryAccess> others) {
  TransferPlan plan = {read, nullptr};
  for (const MemoryAccess &access : others) {
    auto write = dyn_cast<TransferWriteOp>(access.op);
    if (write && !plan.write && isUpdate(read, write))
      plan.write = write;
    else if (access.op != read && access.op != plan.write &&
             !areDisjointTransfers(read, access.op))
      return std::nullopt;
  }
  if (!plan.write)
    return std::nullopt;
  plan.restoresPadding =
      hasPaddedLanes(read, plan.write) && !staysInLane(read, plan.write);
  if (plan.restoresPadding &&
      (!read.getPermutationMap().isMinorIdentity() ||
       isa<VectorType>(read.getShapedType().getElementType())))
    return std::nullopt;
  return plan;
}

SmallVector<TransferPlan> TransferPlanner::plan(LoopLikeOpInterface loop) {
  auto reads = llvm::filter_to_vector(
      loop->getRegion(0).getOps<TransferReadOp>(), [&](TransferReadOp read) {
        return read.hasPureBufferSemantics() &&
               llvm::all_of(read->getOperands(), [&](Value operand) {
                 return loop.isDefinedOutsideOfLoop(operand);
               });
      });
  if (reads.empty())
    return {};
  llvm::MapVector<Value, SmallVector<MemoryAccess>> accessesByBuffer;
  for (const MemoryAccess &access : collectAccesses(loop))
    // These declare a write only so that they stay.
    if (!isa<vector::PrintOp, gpu::PrintfOp, cf::AssertOp>(access.op))
      accessesByBuffer[access.buffer].push_back(access);

  SmallVector<TransferPlan> plans;
  DenseMap<Value, SmallVector<MemoryAccess, 0>> reaching;
  for (TransferReadOp read : reads) {
    Value base = read.getBase();
    BufferUses known = getUses(base);
    SmallVector<MemoryAccess, 0> &others = reaching[base];
    // Once filled, it holds `read` itself.
    if (others.empty()) {
      bool isPrivate = known.isConfined && isOnSameThread(loop, base);
      for (auto &[buffer, accesses] : accessesByBuffer)
        if (isPrivate ? buffer == base
                      : mayAlias(buffer, base, ArgumentAliasing::Distinct))
          llvm::append_range(others, accesses);
    }
    if (llvm::none_of(others, std::mem_fn(&MemoryAccess::writes)))
      plans.push_back({read, nullptr});
    else if (auto plan =
                 known.isViewed ? std::nullopt : planUpdate(read, others))
      plans.push_back(*plan);
  }
  return plans;
}
