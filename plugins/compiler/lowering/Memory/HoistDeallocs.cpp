// An op with regions never takes over the buffers that go into it, and a call
// returns new ones. So a block owns each buffer through the results of just one
// op, and those can be freed apart from all others. They stay together, since
// two of them may be one buffer.

#include "Memory/HoistDeallocs.h"

#include "Memory/LastUse.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using bufferization::DeallocOp;

/// Whether `op` only frees. One in a nested block frees what was allocated
/// there, and merely compares other buffers' addresses.
static bool isBookkeeping(Operation *op) {
  return isa<DeallocOp>(op) ||
         (isa<memref::ExtractStridedMetadataOp>(op) &&
          llvm::all_of(op->getUsers(), llvm::IsaPred<DeallocOp>));
}

namespace {
/// The operands of a `dealloc` that come from one op.
struct Group {
  SmallVector<Value> bases, conditions;
  /// Null if they stay at the end of the block.
  Operation *lastUse = nullptr;
};
} // namespace

/// The op in `block` of whose result `base` is the base buffer, if any.
static Operation *getOwner(Value base, Block *block) {
  auto metadata = base.getDefiningOp<memref::ExtractStridedMetadataOp>();
  Operation *owner = metadata && metadata->hasOneUse()
                         ? metadata.getSource().getDefiningOp()
                         : nullptr;
  return owner && owner->getBlock() == block ? owner : nullptr;
}

static void hoist(DeallocOp dealloc) {
  Block *block = dealloc->getBlock();
  llvm::MapVector<Operation *, Group> groups;
  for (auto [base, condition] :
       llvm::zip(dealloc.getMemrefs(), dealloc.getConditions())) {
    Group &group = groups[getOwner(base, block)];
    group.bases.push_back(base);
    group.conditions.push_back(condition);
  }
  for (auto &[owner, group] : groups) {
    group.lastUse = owner ? graft::findLastUse(owner, isBookkeeping) : nullptr;
    for (Value condition : group.conditions)
      if (Operation *op = condition.getDefiningOp();
          group.lastUse && op && op->getBlock() == block &&
          group.lastUse->isBeforeInBlock(op))
        group.lastUse = op;
  }

  Group rest;
  OpBuilder builder(dealloc);
  for (auto &[owner, group] : groups) {
    if (!group.lastUse) {
      rest.bases.append(group.bases);
      rest.conditions.append(group.conditions);
      continue;
    }
    builder.setInsertionPointAfter(group.lastUse);
    auto early = DeallocOp::create(builder, owner->getLoc(), group.bases,
                                   group.conditions, ValueRange());
    for (Value base : group.bases)
      base.getDefiningOp()->moveBefore(early);
  }
  dealloc.getMemrefsMutable().assign(rest.bases);
  dealloc.getConditionsMutable().assign(rest.conditions);
}

void graft::hoistDeallocs(Operation *root) {
  SmallVector<DeallocOp> deallocs;
  root->walk([&](DeallocOp dealloc) { deallocs.push_back(dealloc); });
  llvm::for_each(deallocs, hoist);
}
