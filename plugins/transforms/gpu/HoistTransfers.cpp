#include "Support/Accesses.h"
#include "graft/Analysis/Elements.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "HoistTransfers.ops.inc"

using namespace mlir;
using namespace graft;
using vector::TransferReadOp;
using vector::TransferWriteOp;

namespace {

/// A read that can leave its loop, with the write to the same place, if any.
struct Hoist {
  TransferReadOp read;
  TransferWriteOp write;
};

/// The ops of a loop body that are or hold a barrier.
struct Barriers {
  explicit Barriers(scf::ForOp loop) {
    loop.walk([&](gpu::BarrierOp barrier) {
      ops.push_back(loop.getBody()->findAncestorOpInBlock(*barrier));
    });
  }

  /// How many come before `op`, which is in the body.
  size_t countBefore(Operation *op) const {
    return llvm::count_if(
        ops, [&](Operation *barrier) { return barrier->isBeforeInBlock(op); });
  }

  SmallVector<Operation *> ops;
};

} // namespace

/// The ops of the body that compute the same in each iteration, in order.
static SetVector<Operation *> findInvariantOps(scf::ForOp loop) {
  SetVector<Operation *> invariant;
  for (Operation &op : loop.getBody()->without_terminator())
    if (op.getNumRegions() == 0 && isPure(&op) &&
        llvm::all_of(op.getOperands(), [&](Value value) {
          return loop.isDefinedOutsideOfLoop(value) ||
                 invariant.contains(value.getDefiningOp());
        }))
      invariant.insert(&op);
  return invariant;
}

/// Whether `write` replaces exactly what `read` gave.
static bool writesBack(TransferReadOp read, TransferWriteOp write) {
  return write->getBlock() == read->getBlock() &&
         read->isBeforeInBlock(write) && write.getBase() == read.getBase() &&
         llvm::equal(write.getIndices(), read.getIndices()) &&
         write.getVectorType() == read.getVectorType() &&
         write.getPermutationMap() == read.getPermutationMap() &&
         !write.getMask() && !read.getMask() && !read.hasOutOfBoundsDim();
}

/// What hoisting `read` takes, if this thread's other `accesses` allow it.
static std::optional<Hoist> planHoist(TransferReadOp read,
                                      ArrayRef<MemoryAccess> accesses) {
  Hoist hoist{read, nullptr};
  Value buffer = getUnderlyingBuffer(read.getBase());
  SmallVector<Operation *> readers;
  for (const MemoryAccess &access : accesses) {
    if (access.op == read ||
        !mayAlias(access.buffer, buffer, ArgumentAliasing::Distinct))
      continue;
    auto write = dyn_cast<TransferWriteOp>(access.op);
    if (write && !hoist.write && writesBack(read, write))
      hoist.write = write;
    else if (!access.writes)
      readers.push_back(access.op);
    else if (!areDisjointTransfers(read, access.op))
      return std::nullopt;
  }
  if (hoist.write && !llvm::all_of(readers, [&](Operation *reader) {
        return areDisjointTransfers(read, reader);
      }))
    return std::nullopt;
  return hoist;
}

/// Whether no two threads can communicate through the buffer of `hoist` by way
/// of `barriers`: it is only read, or no barrier parts its accesses, all of
/// which are among `hoisted`.
static bool ignoresBarriers(Hoist hoist, ArrayRef<MemoryAccess> accesses,
                            const DenseSet<Operation *> &hoisted,
                            const Barriers &barriers) {
  Value base = hoist.read.getBase();
  MemoryAccess own{hoist.read, base, getUnderlyingBuffer(base)};
  size_t phase = barriers.countBefore(hoist.read);
  return !conflict(own, accesses) ||
         llvm::all_of(accesses, [&](const MemoryAccess &access) {
           return !mayAlias(access.buffer, own.buffer,
                            ArgumentAliasing::Distinct) ||
                  (hoisted.contains(access.op) &&
                   barriers.countBefore(access.op) == phase);
         });
}

static bool isShared(Hoist hoist) {
  return !isThreadPrivate(getUnderlyingBuffer(hoist.read.getBase()));
}

static SmallVector<Hoist> planHoists(scf::ForOp loop,
                                     const SetVector<Operation *> &invariant,
                                     const Barriers &barriers,
                                     bool repeatsBarriers) {
  auto isInvariant = [&](Value value) {
    return loop.isDefinedOutsideOfLoop(value) ||
           invariant.contains(value.getDefiningOp());
  };
  Accesses accesses = collectVisibleAccesses(loop);
  SmallVector<Hoist> hoists;
  DenseSet<Operation *> hoisted;
  for (auto read : loop.getOps<TransferReadOp>()) {
    if (!read.hasPureBufferSemantics() ||
        !llvm::all_of(read->getOperands(), isInvariant))
      continue;
    if (std::optional<Hoist> hoist = planHoist(read, accesses)) {
      hoists.push_back(*hoist);
      hoisted.insert(hoist->read);
      hoisted.insert(hoist->write);
    }
  }
  if (!barriers.ops.empty())
    llvm::erase_if(hoists, [&](Hoist hoist) {
      return isShared(hoist) &&
             !(repeatsBarriers &&
               ignoresBarriers(hoist, accesses, hoisted, barriers));
    });
  return hoists;
}

static void hoistFrom(RewriterBase &rewriter, scf::ForOp loop,
                      bool repeatsBarriers) {
  SetVector<Operation *> invariant = findInvariantOps(loop);
  Barriers barriers(loop);
  SmallVector<Hoist> hoists =
      planHoists(loop, invariant, barriers, repeatsBarriers);
  if (hoists.empty())
    return;

  // A barrier in the body orders a transfer with what is outside the loop.
  bool syncsBefore = false, syncsAfter = false;
  for (Hoist hoist : llvm::make_filter_range(hoists, isShared)) {
    syncsBefore |= barriers.countBefore(hoist.read) > 0;
    syncsAfter |=
        hoist.write && barriers.countBefore(hoist.write) < barriers.ops.size();
  }

  for (Operation *op : invariant)
    rewriter.moveOpBefore(op, loop);
  if (!isKnownToIterate(loop))
    guardLoop(rewriter, loop);
  rewriter.setInsertionPoint(loop);
  if (syncsBefore)
    gpu::BarrierOp::create(rewriter, loop.getLoc());
  SmallVector<Value> inits;
  SmallVector<TransferWriteOp> writes;
  for (auto [read, write] : hoists) {
    rewriter.moveOpBefore(read, loop);
    if (write) {
      inits.push_back(read.getResult());
      writes.push_back(write);
    }
  }
  if (writes.empty())
    return;

  Operation *carrier = *loop.replaceWithAdditionalYields(
      rewriter, inits, /*replaceInitOperandUsesInLoop=*/true,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
        return llvm::map_to_vector(writes, [](TransferWriteOp write) -> Value {
          return write.getVector();
        });
      });
  Operation *next = carrier->getNextNode();
  for (auto [write, result] :
       llvm::zip(writes, carrier->getResults().take_back(writes.size()))) {
    rewriter.moveOpBefore(write, next);
    rewriter.modifyOpInPlace(
        write, [&] { write.getValueToStoreMutable().set(result); });
  }
  rewriter.setInsertionPoint(next);
  if (syncsAfter)
    gpu::BarrierOp::create(rewriter, carrier->getLoc());
}

Outcome ops::HoistTransfersOp::applyToOne(TransformRewriter &rewriter,
                                          Operation *op, ResultList &,
                                          Target &) {
  SmallVector<scf::ForOp> loops;
  op->walk([&](scf::ForOp loop) {
    if (loop != op)
      loops.push_back(loop);
  });
  for (scf::ForOp loop : loops)
    hoistFrom(rewriter, loop, getRepeatBarriers());
  return Outcome::success();
}
