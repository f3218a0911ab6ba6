#include "DeadStores/Transfers.h"

#include "BufferUses.h"
#include "graft/Analysis/Elements.h"
#include "graft/Analysis/LoopDependences.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using Transfer = VectorTransferOpInterface;
using vector::TransferReadOp;
using vector::TransferWriteOp;

/// The oldest memref in which the same indices give the same element.
static Value skipTrivialViews(Value memref) {
  while (Operation *op = memref.getDefiningOp()) {
    auto view = dyn_cast<memref::SubViewOp>(op);
    if (!isa<memref::CastOp>(op) &&
        !(view && view.hasZeroOffset() && view.hasUnitStride() &&
          view.getType().getRank() == view.getSourceType().getRank()))
      break;
    memref = op->getOperand(0);
  }
  return memref;
}

/// Whether one thread runs the regions of `op`, to their end, in its place.
static bool isSequentialControl(Operation *op) {
  return isa_and_present<scf::ForOp, scf::IfOp, scf::WhileOp,
                         scf::IndexSwitchOp, scf::ExecuteRegionOp,
                         affine::AffineForOp, affine::AffineIfOp,
                         memref::AllocaScopeOp>(op);
}

namespace {

/// Finds, for a transfer, the write of the same elements that is next to it in
/// time: the last one before a read, or the first one after a write.
class Neighbors {
public:
  void add(TransferWriteOp write) {
    writes[skipTrivialViews(write.getBase())].push_back(write);
  }

  TransferWriteOp find(Transfer transfer,
                       function_ref<bool(TransferWriteOp)> matches) {
    bool looksAhead = isa<TransferWriteOp>(*transfer);
    Value memref = skipTrivialViews(transfer.getBase());
    auto isCandidate = [&](Operation *op) {
      auto write = dyn_cast_if_present<TransferWriteOp>(op);
      return write && op != transfer &&
             skipTrivialViews(write.getBase()) == memref && matches(write);
    };
    // Most transfers have none, and need no search through their block.
    if (llvm::none_of(writes[memref], isCandidate))
      return nullptr;

    for (Operation *op = transfer;;) {
      Operation *next = looksAhead ? op->getNextNode() : op->getPrevNode();
      if (isCandidate(next))
        return cast<TransferWriteOp>(next);
      op = next ? next : op->getParentOp();
      // All of an op around the transfer counts, since it may be a loop.
      if (!next && !isSequentialControl(op) &&
          (looksAhead || !isa_and_present<scf::ForallOp, scf::ParallelOp>(op)))
        return nullptr;
      if (interferes(op, transfer))
        return nullptr;
    }
  }

private:
  /// Whether `op` may change what a read gives, or notice a write.
  bool interferes(Operation *op, Transfer transfer) {
    bool isWrite = isa<TransferWriteOp>(*transfer);
    return llvm::any_of(collectAccesses(op), [&](const MemoryAccess &access) {
      if (access.op == transfer || (!isWrite && !access.writes))
        return false;
      if (!access.memref)
        return !isOutput(access.op) && !isPrivate(transfer);
      return mayAlias(access.buffer, transfer.getBase(),
                      ArgumentAliasing::Distinct) &&
             !areDisjointTransfers(transfer, access.op);
    });
  }

  /// Whether no callee and no other thread can reach the buffer of `transfer`.
  bool isPrivate(Transfer transfer) {
    Value buffer = getUnderlyingBuffer(transfer.getBase());
    if (!isAllocation(buffer) || isInWorkgroupMemory(buffer))
      return false;
    for (Operation *op = transfer->getParentOp();
         op != buffer.getDefiningOp()->getParentOp(); op = op->getParentOp())
      if (!isSequentialControl(op))
        return false;
    auto [entry, isNew] = isUnshared.try_emplace(buffer);
    if (isNew) {
      BufferUses uses(buffer);
      entry->second =
          uses.escapes.empty() && llvm::all_of(uses.reads, [](OpOperand *use) {
            return isa<MemoryEffectOpInterface>(use->getOwner());
          });
    }
    return entry->second;
  }

  /// By skipTrivialViews of their buffer.
  DenseMap<Value, SmallVector<TransferWriteOp>> writes;
  DenseMap<Value, bool> isUnshared;
};

} // namespace

void graft::removeRedundantTransfers(RewriterBase &rewriter,
                                     ArrayRef<Transfer> transfers) {
  Neighbors neighbors;
  SmallVector<TransferReadOp> reads;
  SmallVector<TransferWriteOp> writes;
  for (Transfer transfer : transfers) {
    if (!isa<MemRefType>(transfer.getShapedType()) ||
        isa<vector::MaskOp>(transfer->getParentOp()))
      continue;
    if (auto write = dyn_cast<TransferWriteOp>(*transfer))
      neighbors.add(writes.emplace_back(write));
    else if (!transfer.hasOutOfBoundsDim())
      reads.push_back(cast<TransferReadOp>(*transfer));
  }

  for (TransferReadOp read : reads)
    if (TransferWriteOp source = neighbors.find(read, [&](TransferWriteOp op) {
          return vector::checkSameValueRAW(op, read);
        }))
      rewriter.replaceOp(read, source.getVector());

  llvm::erase_if(writes, [&](TransferWriteOp write) {
    return !neighbors.find(write, [&](TransferWriteOp later) {
      // A smaller view may clip the later write.
      return vector::checkSameValueWAW(later, write) &&
             (later.getBase() == write.getBase() || !later.hasOutOfBoundsDim());
    });
  });
  for (TransferWriteOp write : writes)
    rewriter.eraseOp(write);
}
