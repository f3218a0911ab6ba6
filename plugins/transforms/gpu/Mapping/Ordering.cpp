#include "Mapping/Ordering.h"

#include "Support/Accesses.h"
#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

static bool isSharedWrite(const MemoryAccess &access) {
  return access.writes && !isThreadPrivate(access.buffer);
}

static bool isPrivateWrite(const MemoryAccess &access) {
  return access.writes && isThreadPrivate(access.buffer);
}

/// Whether all the threads of a block must enter `op`.
static bool isCollective(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        return isThreadForall(nested) || isa<gpu::BarrierOp>(nested)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Adds, in order, the largest ops in `parent` that hold neither a thread
/// forall nor a barrier, and lie in no thread forall.
static void collectReplicated(Operation *parent,
                              SmallVectorImpl<Operation *> &ops) {
  for (Region &region : parent->getRegions()) {
    for (Operation &op : region.getOps()) {
      if (!isCollective(&op))
        ops.push_back(&op);
      else if (!isThreadForall(&op))
        collectReplicated(&op, ops);
    }
  }
}

/// Whether an access that conflicts with one of `op` can follow it with no
/// barrier in between.
static bool needsBarrierAfter(Operation *op, const Ordering &ordering) {
  Accesses own = collectVisibleAccesses(op);
  llvm::erase_if(own, [](const MemoryAccess &access) {
    return isThreadPrivate(access.buffer);
  });
  if (own.empty())
    return false;

  // Whether a conflict or a barrier comes first; nothing if neither comes.
  auto scan = [&](Block::iterator begin,
                  Block::iterator end) -> std::optional<bool> {
    for (Operation &next : llvm::make_range(begin, end)) {
      if (conflict(own, collectVisibleAccesses(&next)))
        return true;
      if (isa<gpu::BarrierOp>(next) || ordering.synced.contains(&next))
        return false;
    }
    return std::nullopt;
  };

  for (; !isa<gpu::LaunchOp>(op); op = op->getParentOp()) {
    if (ordering.synced.contains(op))
      return false;
    Block *block = op->getBlock();
    Block::iterator after = std::next(op->getIterator());
    if (std::optional<bool> found = scan(after, block->end()))
      return *found;
    Operation *parent = op->getParentOp();
    if (!block->getParent()->hasOneBlock() || isa<scf::WhileOp>(parent))
      return true;
    // The iterations of a forall are independent by declaration.
    if (isa<LoopLikeOpInterface>(parent) && !isa<scf::ForallOp>(parent) &&
        scan(block->begin(), after).value_or(false))
      return true;
  }
  return false;
}

/// The operands that say which part of its buffer `op` accesses.
static SmallVector<Value> getAddress(Operation *op, Value buffer) {
  SmallVector<Value> address;
  for (Value operand : op->getOperands())
    if (isa<BaseMemRefType>(operand.getType()) &&
        getUnderlyingBuffer(operand) == buffer)
      address.push_back(operand);
  llvm::TypeSwitch<Operation *>(op)
      .Case<memref::LoadOp, memref::StoreOp, affine::AffineLoadOp,
            affine::AffineStoreOp, vector::LoadOp, vector::StoreOp,
            VectorTransferOpInterface>([&](auto access) {
        llvm::append_range(address, access.getIndices());
      });
  return address;
}

/// Whether `reader`, in `forall`, may get what `write` left on another thread
/// in an earlier iteration of a loop around `forall`.
static bool mayReadEarlierRun(Operation *reader, const MemoryAccess &write,
                              Operation *forall) {
  Region *home = Value(write.buffer).getParentRegion();
  SmallVector<Operation *> loops;
  for (Operation *op = forall->getParentOp();
       home->isAncestor(op->getParentRegion()); op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op) && !isa<scf::ForallOp>(op))
      loops.push_back(op);
  if (loops.empty())
    return false;

  // A thread keeps to itself at one address that those loops do not move.
  SmallVector<Value> address = getAddress(reader, write.buffer);
  if (address != getAddress(write.op, write.buffer))
    return true;
  SetVector<Value> sources(llvm::from_range, address);
  for (size_t i = 0; i < sources.size(); ++i) {
    Value source = sources[i];
    if (Operation *op = source.getDefiningOp())
      sources.insert_range(op->getOperands());
    else if (llvm::is_contained(loops, source.getParentBlock()->getParentOp()))
      return true;
  }
  return false;
}

/// Each thread has its own copy of a private buffer, so it would see only what
/// its own iteration wrote.
static Outcome checkNoPrivateExchange(ArrayRef<Operation *> foralls,
                                      ArrayRef<Operation *> replicated,
                                      const Target &target) {
  DenseMap<Value, SmallVector<Operation *>> readers;
  for (Operation *op : llvm::concat<Operation *const>(foralls, replicated))
    for (const MemoryAccess &access : collectVisibleAccesses(op))
      if (!access.writes && isThreadPrivate(access.buffer))
        readers[access.buffer].push_back(access.op);

  for (Operation *forall : foralls)
    for (const MemoryAccess &access : collectVisibleAccesses(forall))
      if (isPrivateWrite(access))
        for (Operation *reader : readers[access.buffer])
          if (!forall->isAncestor(reader) ||
              mayReadEarlierRun(reader, access, forall))
            return refuseAt(target, reader, "reader",
                            "expected workgroup memory for a buffer that "
                            "carries values out of a forall, got one that each "
                            "thread allocates for itself");
  return Outcome::success();
}

Outcome graft::completeOrdering(gpu::LaunchOp launch, Dims dims,
                                Ordering &ordering, const Target &target) {
  SmallVector<Operation *> foralls, replicated;
  launch.walk([&](scf::ForallOp forall) {
    if (isThreadForall(forall))
      foralls.push_back(forall);
  });
  collectReplicated(launch, replicated);
  GRAFT_CHECK(checkNoPrivateExchange(foralls, replicated, target));

  // Code that was written for this very block is already in order.
  Dims old = getDims(launch, Extent::Block);
  if (old == dims)
    replicated.clear();
  for (Operation *op : replicated) {
    Accesses accesses = collectVisibleAccesses(op);
    if (llvm::none_of(accesses, isSharedWrite))
      continue;
    if (old != unitDims || !op->use_empty() ||
        op->hasTrait<OpTrait::IsTerminator>() ||
        llvm::any_of(accesses, isPrivateWrite))
      return refuseAt(target, op, "write",
                      "expected a write outside the foralls to be one that a "
                      "single thread can do for the block, got ")
             << (old != unitDims ? "one that several threads already do"
                                 : "one whose outcome each thread needs");
    ordering.serial.push_back(op);
  }

  // Backwards, since a barrier may also serve the ops before it.
  for (Operation *op : llvm::concat<Operation *>(llvm::reverse(foralls),
                                                 llvm::reverse(replicated)))
    if (needsBarrierAfter(op, ordering))
      ordering.synced.insert(op);
  return Outcome::success();
}
