#include "Hoisting/TransferPlans.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include "VectorTransfers.ops.inc"

using namespace mlir;
using namespace graft;
using vector::TransferReadOp;

/// Whether `plan` does no harm where its loop does not run. A write may, even
/// of the old value: the memory may be constant, or another thread's.
static bool isHarmless(TransferPlan plan) {
  return !plan.write && !mayTrap(plan.read);
}

/// The lanes of `read`, whose map is a minor identity, that come from memory.
static Value createLoadedLanes(OpBuilder &builder, TransferReadOp read) {
  if (!read.hasOutOfBoundsDim())
    return read.getMask();
  Location loc = read.getLoc();
  SmallVector<Value> room;
  for (int64_t dim : llvm::seq<int64_t>(read.getLeadingShapedRank(),
                                        read.getShapedType().getRank()))
    room.push_back(builder.createOrFold<arith::SubIOp>(
        loc, builder.createOrFold<memref::DimOp>(loc, read.getBase(), dim),
        read.getIndices()[dim]));
  Value lanes = vector::CreateMaskOp::create(
      builder, loc, read.getVectorType().clone(builder.getI1Type()), room);
  if (!read.getMask())
    return lanes;
  return arith::AndIOp::create(builder, loc, lanes, read.getMask());
}

/// Makes `loop` carry the vectors of `updates`, whose reads are in front of it,
/// and store them at its end. Returns the loop that replaces it.
static LoopLikeOpInterface carryVectors(RewriterBase &rewriter,
                                        LoopLikeOpInterface loop,
                                        ArrayRef<TransferPlan> updates) {
  SmallVector<Value> inits;
  for (TransferPlan update : updates)
    inits.push_back(update.read.getResult());
  auto yield = [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
    return llvm::map_to_vector(updates, [](TransferPlan update) -> Value {
      return update.write.getVector();
    });
  };
  loop = *loop.replaceWithAdditionalYields(
      rewriter, inits, /*replaceInitOperandUsesInLoop=*/true, yield);

  Operation *terminator = loop->getRegion(0).front().getTerminator();
  for (auto [update, yielded, result] : llvm::zip_equal(
           updates, terminator->getOpOperands().take_back(inits.size()),
           loop->getResults().take_back(inits.size()))) {
    auto [read, write, restoresPadding] = update;
    rewriter.moveOpAfter(write, loop);
    rewriter.modifyOpInPlace(
        write, [&] { write.getValueToStoreMutable().set(result); });
    if (!restoresPadding)
      continue;
    rewriter.setInsertionPoint(loop);
    Value lanes = createLoadedLanes(rewriter, read);
    rewriter.setInsertionPoint(terminator);
    Value padded = arith::SelectOp::create(rewriter, write.getLoc(), lanes,
                                           yielded.get(), read.getResult());
    rewriter.modifyOpInPlace(terminator, [&] { yielded.set(padded); });
  }
  return loop;
}

/// Repeats until nothing moves, since each transfer that leaves may free
/// others.
static void hoistTransfers(RewriterBase &rewriter, LoopLikeOpInterface loop,
                           TransferPlanner &planner, bool mayGuard) {
  bool runs = isKnownToIterate(loop);
  while (runs || mayGuard) {
    SmallVector<TransferPlan> plans = planner.plan(loop);
    DenseSet<Operation *> unconditional = findUnconditionalOps(loop);
    llvm::erase_if(plans, [&](TransferPlan plan) {
      return !unconditional.contains(plan.read) && mayTrap(plan.read);
    });
    if (plans.empty())
      return;
    if (!runs && !llvm::all_of(plans, isHarmless)) {
      guardLoop(rewriter, loop);
      runs = true;
    }
    for (TransferPlan plan : plans)
      rewriter.moveOpBefore(plan.read, loop);
    llvm::erase_if(plans, [](TransferPlan plan) { return !plan.write; });
    if (!plans.empty())
      loop = carryVectors(rewriter, loop, plans);
    hoistInvariantOps(rewriter, loop);
  }
}

Outcome ops::HoistRedundantVectorTransfersOp::applyToOne(
    TransformRewriter &rewriter, func::FuncOp function, ResultList &results,
    Target &) {
  SmallVector<LoopLikeOpInterface> loops;
  function.walk([&](LoopLikeOpInterface loop) { loops.push_back(loop); });
  for (LoopLikeOpInterface loop : loops)
    hoistInvariantOps(rewriter, loop);
  TransferPlanner planner;
  for (LoopLikeOpInterface loop : loops) {
    hoistInvariantOps(rewriter, loop);
    if (isa<scf::ForOp, affine::AffineForOp>(*loop))
      hoistTransfers(rewriter, loop, planner, !getVerifyNonZeroTrip());
  }
  results.push_back(function);
  return Outcome::success();
}
