#include "Destinations/Allocator.h"
#include "Destinations/Escapes.h"
#include "graft/Analysis/Rollback.h"

#include "BufferizeToAllocation.ops.inc"

using namespace mlir;
using namespace graft;

LogicalResult ops::BufferizeToAllocationOp::verify() {
  if (!llvm::is_contained({"bufferization.materialize_in_destination",
                           "memref.copy", "linalg.copy"},
                          getMemcpyOp()))
    return emitOpError("expected memcpy_op to be 'memref.copy', 'linalg.copy' "
                       "or 'bufferization.materialize_in_destination', got '")
           << getMemcpyOp() << "'";
  if (!llvm::is_contained({"memref.alloc", "memref.alloca"}, getAllocOp()))
    return emitOpError("expected alloc_op to be 'memref.alloc' or "
                       "'memref.alloca', got '")
           << getAllocOp() << "'";
  return success();
}

void ops::BufferizeToAllocationOp::getEffects(EffectList &effects) {
  if (getBufferizeDestinationOnly())
    transform::onlyReadsHandle(getTargetMutable(), effects);
  else
    transform::consumesHandle(getTargetMutable(), effects);
  transform::producesHandle(getOperation()->getOpResults(), effects);
  transform::modifiesPayload(effects);
}

/// Ends the buffer with its block, if `step` asks for that and no use is later.
static Value endWithBlock(RewriterBase &rewriter, Allocation allocation,
                          ops::BufferizeToAllocationOp step) {
  memref::AllocOp buffer = allocation.buffer;
  bool isOnStack =
      step.getAllocOp() == "memref.alloca" &&
      buffer->getParentWithTrait<OpTrait::AutomaticAllocationScope>();
  if ((!isOnStack && !step.getEmitDealloc()) ||
      mayOutliveBlock(allocation.tensor))
    return buffer;
  if (isOnStack) {
    rewriter.setInsertionPoint(buffer);
    return rewriter.replaceOpWithNewOp<memref::AllocaOp>(
        buffer, buffer.getType(), buffer.getDynamicSizes());
  }
  rewriter.setInsertionPoint(&buffer->getBlock()->back());
  memref::DeallocOp::create(rewriter, buffer.getLoc(), buffer);
  return buffer;
}

Outcome ops::BufferizeToAllocationOp::apply(TransformRewriter &rewriter,
                                            TransformResults &results,
                                            TransformState &state) {
  SmallVector<Operation *> targets(state.getPayloadOps(getTarget()));
  AllocationOptions options = {getMemorySpaceAttr(), getMemcpyOp(),
                               getBufferizeDestinationOnly()};
  if (!options.isDestinationOnly)
    GRAFT_CHECK(checkNestedConsumption(*this, targets));
  // It only keeps the list of the new ops.
  Rollback created(rewriter);
  created.commit();

  Step step(*this, state, targets.size());
  SmallVector<Allocation> allocations;
  SmallVector<Diagnostic> refusals;
  for (auto [index, op] : llvm::enumerate(targets)) {
    Result<Allocation> allocation =
        bufferizeToAllocation(rewriter, options, Target(step, op, index));
    if (allocation.succeeded())
      allocations.push_back(allocation.takeValue());
    else
      allocation.takeFailure().takeDiagnostics(refusals);
  }

  // Only now is it known which users have moved on to buffers of their own.
  SmallVector<Value> buffers;
  for (Allocation allocation : allocations)
    buffers.push_back(endWithBlock(rewriter, allocation, *this));
  SmallVector<Operation *> newOps;
  (void)created.walkCreated([&](Operation *op) {
    newOps.push_back(op);
    return success();
  });
  results.setValues(cast<OpResult>(getAllocatedBuffer()), buffers);
  results.set(cast<OpResult>(getNewOps()), newOps);
  return refusals.empty() ? Outcome::success()
                          : Outcome::silenceableFailure(std::move(refusals));
}
