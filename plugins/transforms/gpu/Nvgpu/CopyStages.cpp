#include "Nvgpu/CopyStages.h"

#include "Support/Accesses.h"
#include "Support/Divergence.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using nvgpu::DeviceAsyncCopyOp;
using nvgpu::DeviceAsyncCreateGroupOp;
using nvgpu::DeviceAsyncWaitOp;

static bool isBarrier(Operation *op) { return isa<gpu::BarrierOp>(op); }

/// The accesses of `op` to data. Barriers and waits are kept in order apart.
static Accesses collectDataAccesses(Operation *op,
                                    SymbolTableCollection &tables) {
  if (isa<gpu::BarrierOp, DeviceAsyncCreateGroupOp, DeviceAsyncWaitOp>(op))
    return {};
  auto call = dyn_cast<CallOpInterface>(op);
  auto callee = dyn_cast_if_present<FunctionOpInterface>(
      call ? call.resolveCallableInTable(&tables) : nullptr);
  if (!callee || !callee.isExternal())
    return collectAccesses(op);
  Accesses accesses;
  for (Value operand : op->getOperands())
    if (isa<BaseMemRefType>(operand.getType()))
      accesses.push_back(
          {op, operand, getUnderlyingBuffer(operand), /*writes=*/true});
  return accesses;
}

/// Whether `op` reads a vector from global memory only to store it.
static bool isCopyingRead(Operation *op) {
  auto read = dyn_cast<vector::TransferReadOp>(op);
  if (!read || !isInGlobalMemory(read.getBase()) || !read->hasOneUse())
    return false;
  auto write = dyn_cast<vector::TransferWriteOp>(*read->user_begin());
  return write && write.getValueToStore() == read.getResult() &&
         isa<MemRefType>(write.getShapedType());
}

CopyStages::CopyStages(scf::ForOp loop, int64_t trips, int64_t depth)
    : loop(loop), trips(trips), depth(depth),
      ops(llvm::make_pointer_range(loop.getBody()->without_terminator())) {}

void CopyStages::findEarlyOps() {
  SmallVector<Operation *> pending;
  bool isBeforeCopy = false;
  for (Operation *op : llvm::reverse(ops)) {
    bool isCopy = isa<DeviceAsyncCopyOp, DeviceAsyncCreateGroupOp>(op);
    isBeforeCopy |= isCopy;
    if (isCopy || isCopyingRead(op) || (isBeforeCopy && isBarrier(op)))
      pending.push_back(op);
  }
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!early.insert(op).second)
      continue;
    for (Value operand : op->getOperands()) {
      if (auto argument = dyn_cast<BlockArgument>(operand))
        if (OpOperand *carried = loop.getTiedLoopYieldedValue(argument))
          operand = carried->get();
      if (operand.getDefiningOp() && !loop.isDefinedOutsideOfLoop(operand))
        pending.push_back(operand.getDefiningOp());
    }
  }
}

bool CopyStages::mayInheritCopy() const {
  auto stop = [](DeviceAsyncCopyOp) { return WalkResult::interrupt(); };
  for (Operation *level = loop; level && !isa<FunctionOpInterface>(level);
       level = level->getParentOp())
    for (Operation *op = level->getPrevNode(); op; op = op->getPrevNode()) {
      if (auto wait = dyn_cast<DeviceAsyncWaitOp>(op);
          wait && wait.getNumGroups().value_or(0) == 0)
        return false;
      if (op->walk(stop).wasInterrupted())
        return true;
    }
  return false;
}

static bool readsWorkgroupMemory(Operation *op) {
  return llvm::any_of(collectAccesses(op), [](const MemoryAccess &access) {
    return !access.writes && access.memref &&
           isInWorkgroupMemory(access.memref);
  });
}

Outcome CopyStages::checkOrder(const Target &target) const {
  if (llvm::any_of(ops, llvm::IsaPred<DeviceAsyncWaitOp>) &&
      llvm::any_of(early, readsWorkgroupMemory) && mayInheritCopy())
    return target.refuse("expected copies that can run ahead of the loop's "
                         "waits, got ones that may read what an earlier copy "
                         "has yet to write");
  for (Operation *op : ops) {
    if (!isEarly(op) || isMemoryEffectFree(op) ||
        hasSingleEffect<MemoryEffects::Read>(op) ||
        isa<gpu::BarrierOp, DeviceAsyncCopyOp, DeviceAsyncCreateGroupOp>(op))
      continue;
    Outcome refusal =
        target.refuse(
            "expected copies that need only reads and arithmetic, got '")
        << op->getName() << "'";
    refusal.attachNote(op->getLoc()) << "this op would have to run early";
    return refusal;
  }
  for (auto [from, to, distance] : dependences) {
    if (!isEarly(ops[to]) || distance >= depth)
      continue;
    Outcome refusal =
        target.refuse("expected copies that can run " + Twine(depth) +
                      " iterations ahead, got a dependence at a distance of " +
                      Twine(distance));
    refusal.attachNote(ops[from]->getLoc()) << "this op would be overtaken";
    return refusal;
  }
  return Outcome::success();
}

Result<CopyStages> CopyStages::get(scf::ForOp loop, int64_t step, int64_t trips,
                                   int64_t depth, const Target &target) {
  CopyStages stages(loop, trips, depth);
  stages.findEarlyOps();
  if (stages.early.empty())
    return target.refuse("expected a copy to workgroup memory, got none");

  auto &tables = target.getStep().getShared<SymbolTableCollection>();
  // Only across a barrier may a thread rely on another.
  bool hasBarrier = llvm::any_of(stages.ops, isBarrier);
  stages.dependences = findMemoryDependences(
      loop, step, trips + depth,
      [&](Operation *op) { return collectDataAccesses(op, tables); },
      [&](Value value) {
        return !hasBarrier || !dependsOnThread(value, Among::Threads);
      });
  if (target.checksMeaning())
    GRAFT_CHECK(stages.checkOrder(target));
  return stages;
}

/// Whether nothing but `loop` can look at `buffer`.
static bool isOnlyAccessedIn(Value buffer, Operation *loop) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (auto view = dyn_cast<ViewLikeOpInterface>(user))
      return isOnlyAccessedIn(view.getViewDest(), loop);
    return loop->isProperAncestor(user) &&
           !user->hasTrait<OpTrait::IsTerminator>();
  });
}

bool CopyStages::canOverrun() const {
  // The zeros are never awaited, so they could land on the next run's copies.
  if (loop->getParentOfType<LoopLikeOpInterface>() ||
      !loop->getBlock()->isEntryBlock() ||
      llvm::any_of(loop.getYieldedValues(),
                   [&](Value value) { return isEarly(value.getDefiningOp()); }))
    return false;
  // A copy that comes back to its own places stays within bounds.
  DenseSet<Operation *> cycling;
  for (auto [from, to, distance] : dependences)
    if (from == to && distance > 1 && distance <= trips)
      cycling.insert(ops[from]);
  return llvm::all_of(early, [&](Operation *op) {
    auto copy = dyn_cast<DeviceAsyncCopyOp>(op);
    if (!copy)
      return (isPure(op) && !mayTrap(op)) ||
             isa<gpu::BarrierOp, DeviceAsyncCreateGroupOp>(op);
    Value buffer = getUnderlyingBuffer(copy.getDst());
    return cycling.contains(op) && isAllocation(buffer) &&
           isOnlyAccessedIn(buffer, loop);
  });
}

/// Whether an early barrier may also order a late op after another, or after a
/// wait.
bool CopyStages::lateStageNeedsBarriers() const {
  bool hasLateEffect = false, isWaitOpen = false;
  for (Operation *op : ops) {
    if (isEarly(op)) {
      if (isBarrier(op) && hasLateEffect)
        return true;
    } else if (!isMemoryEffectFree(op)) {
      hasLateEffect = true;
      isWaitOpen = isa<DeviceAsyncWaitOp>(op) || (isWaitOpen && !isBarrier(op));
    }
  }
  return isWaitOpen || llvm::any_of(dependences, [&](Dependence dependence) {
           return !isEarly(ops[dependence.from]) &&
                  !isEarly(ops[dependence.to]);
         });
}

/// Whether an early op may follow what it depends on with no barrier between.
bool CopyStages::needsBarrierBetweenStages() const {
  SmallVector<Operation *> earlyEffects, lateEffects;
  for (Operation *op : ops)
    if (!isMemoryEffectFree(op))
      (isEarly(op) ? earlyEffects : lateEffects).push_back(op);
  if (llvm::none_of(ops, isBarrier) ||
      (!earlyEffects.empty() && isBarrier(earlyEffects.front())) ||
      (!lateEffects.empty() && isBarrier(lateEffects.back())))
    return false;
  return llvm::any_of(dependences, [&](Dependence dependence) {
    return isEarly(ops[dependence.to]) && dependence.distance == depth;
  });
}

void CopyStages::addBarriers(RewriterBase &rewriter) {
  if (lateStageNeedsBarriers())
    for (Operation *op : ops)
      if (isEarly(op) && isBarrier(op)) {
        rewriter.setInsertionPoint(op);
        rewriter.clone(*op);
      }
  if (needsBarrierBetweenStages()) {
    rewriter.setInsertionPointToStart(loop.getBody());
    early.insert(gpu::BarrierOp::create(rewriter, loop.getLoc()));
  }
}
