#include "Mapping/Ordering.h"
#include "Support/Accesses.h"
#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/MapVector.h"

#include "MapToThreads.ops.inc"

using namespace mlir;
using namespace graft;

/// The thread foralls of a launch, inner ones first.
using Distributions = llvm::MapVector<Operation *, Distribution>;

/// The nearest distributed forall around `op`, or null.
static const Distribution *findOuter(Operation *op, const Distributions &all) {
  while ((op = op->getParentOfType<scf::ForallOp>()))
    if (const auto *found = all.find(op); found != all.end())
      return &found->second;
  return nullptr;
}

static Dims getSmallestBlock(const Distributions &all) {
  Dims dims = unitDims;
  int64_t numThreads = 1, width = 1;
  for (const Distribution &each : llvm::make_second_range(all)) {
    if (each.isLinear || each.numIterations == 0) {
      numThreads = std::max(numThreads, each.getLinearSpan());
      continue;
    }
    width = std::max(width, each.getWidth());
    dims = {std::max(dims[0], each.counts[0] * each.getWidth()),
            std::max(dims[1], each.counts[1]),
            std::max(dims[2], each.counts[2])};
  }
  int64_t row = llvm::divideCeil(numThreads, dims[1] * dims[2]);
  dims[0] = llvm::alignTo(std::max(dims[0], row), width);
  return dims;
}

/// Every mapping but that to lanes numbers the threads of the whole block, so
/// two of them in a nest would tie their counters together.
static Outcome checkNesting(const Distribution &inner, const Distributions &all,
                            const Target &target) {
  const Distribution *outer = findOuter(inner.forall, all);
  if (!outer ||
      (inner.worker == Worker::Lane &&
       (outer->worker == Worker::Warp || outer->worker == Worker::Warpgroup)))
    return Outcome::success();
  return refuseAt(target, inner.forall, "inner forall",
                  "expected only lanes nested in a warp or warpgroup, got a "
                  "nest that maps the threads of the block twice");
}

/// Each iteration has its own copy of a buffer that the body allocates, but a
/// block has only one of a workgroup buffer.
static Outcome checkNoWorkgroupScratch(const Distribution &each,
                                       const Target &target) {
  if (each.numIterations <= 1)
    return Outcome::success();
  for (const MemoryAccess &access : collectVisibleAccesses(each.forall)) {
    if (access.writes || !isWorkgroupAllocation(access.buffer))
      continue;
    Operation *allocation = access.buffer.getDefiningOp();
    if (each.forall->isAncestor(allocation))
      return refuseAt(target, allocation, "allocation",
                      "expected private memory for a buffer that each "
                      "iteration allocates, got workgroup memory, which the "
                      "threads would share");
  }
  return Outcome::success();
}

/// The threads among which `lanes` picks one warp, if it has to: several warps
/// would each run the body, and that shows if it reads what it writes.
static std::optional<int64_t> getSpanToNarrow(const Distribution &lanes,
                                              const Distributions &all,
                                              Dims dims) {
  const Distribution *outer = findOuter(lanes.forall, all);
  int64_t span = outer ? outer->getWidth() : getVolume(dims);
  if (lanes.worker != Worker::Lane || span <= lanes.warpSize)
    return std::nullopt;
  Accesses accesses = collectVisibleAccesses(lanes.forall);
  auto isObservable = [&](const MemoryAccess &access) {
    return !access.buffer || (!access.writes && conflict(access, accesses));
  };
  if (llvm::none_of(accesses, isObservable))
    return std::nullopt;
  return span;
}

/// Refuses unless all the threads of the block reach the barrier at `op`.
static Outcome checkReachedByAll(Operation *op, const Distributions &all,
                                 Dims dims, const Target &target) {
  Operation *control = findThreadDependentControl(op);
  for (const Distribution *outer = findOuter(op, all); outer;
       outer = findOuter(outer->forall, all))
    if (outer->leavesWorkersIdle(dims) || getSpanToNarrow(*outer, all, dims))
      control = outer->forall;
  if (!control)
    return Outcome::success();
  return refuseAt(target, control, "op that only some threads enter",
                  "expected every thread to reach each barrier, got one under "
                  "a thread-dependent condition");
}

static Outcome checkConvergence(gpu::LaunchOp launch, const Distributions &all,
                                const Ordering &ordering, Dims dims,
                                const Target &target) {
  SmallVector<Operation *> barriers(ordering.synced.getArrayRef());
  launch.walk([&](gpu::BarrierOp barrier) {
    if (findOuter(barrier, all))
      barriers.push_back(barrier);
  });
  for (Operation *op : barriers)
    GRAFT_CHECK(checkReachedByAll(op, all, dims, target));

  for (Operation *forall : llvm::make_first_range(all))
    if (Operation *control = findThreadDependentControl(forall);
        control && !findOuter(forall, all))
      return refuseAt(target, control, "op that only some threads enter",
                      "expected every thread to reach each forall, got one "
                      "under a thread-dependent condition");
  return Outcome::success();
}

/// Whether this thread is among the first `count` of its `span` threads.
static Value buildIsAmongFirst(RewriterBase &rewriter, Location loc, Dims dims,
                               int64_t count, int64_t span) {
  Value id = buildLinearThreadId(rewriter, loc, dims, span);
  return arith::CmpIOp::create(
      rewriter, loc, arith::CmpIPredicate::ult, id,
      arith::ConstantIndexOp::create(rewriter, loc, count));
}

static void applyOrdering(RewriterBase &rewriter, const Ordering &ordering,
                          Dims dims) {
  for (Operation *op : ordering.synced) {
    rewriter.setInsertionPointAfter(op);
    gpu::BarrierOp::create(rewriter, op->getLoc());
  }
  for (Operation *op : ordering.serial) {
    rewriter.setInsertionPoint(op);
    Value isFirst =
        buildIsAmongFirst(rewriter, op->getLoc(), dims, 1, getVolume(dims));
    auto guard = scf::IfOp::create(rewriter, op->getLoc(), isFirst,
                                   /*withElseRegion=*/false);
    rewriter.moveOpBefore(op, guard.thenYield());
  }
}

/// Replaces the ids along each dimension of size 1 with zero.
static void foldUnitIds(RewriterBase &rewriter, gpu::LaunchOp launch,
                        Dims dims) {
  rewriter.setInsertionPointToStart(&launch.getBody().front());
  Value zero = arith::ConstantIndexOp::create(rewriter, launch.getLoc(), 0);
  launch.walk([&](gpu::ThreadIdOp id) {
    if (dims[size_t(id.getDimension())] == 1)
      rewriter.replaceAllUsesWith(id, zero);
  });
}

Outcome ops::MapNestedForallToThreadsOp::applyToOne(TransformRewriter &rewriter,
                                                    gpu::LaunchOp launch,
                                                    ResultList &results,
                                                    Target &target) {
  GRAFT_TRY(int64_t warpSize,
            target.readNamedInt("warp_size", {.min = 1, .max = 1024}));
  SmallVector<scf::ForallOp> foralls;
  Operation *nested = launch->getParentOfType<gpu::LaunchOp>();
  launch.getBody().walk([&](Operation *op) {
    if (isThreadForall(op))
      foralls.push_back(cast<scf::ForallOp>(op));
    else if (isa<gpu::LaunchOp>(op))
      nested = op;
  });
  if (nested)
    return refuseAt(target, nested, "other kernel",
                    "expected a single launch, got a launch in a launch");

  Distributions all;
  Ordering ordering;
  for (scf::ForallOp forall : foralls) {
    GRAFT_TRY(Distribution distribution,
              Distribution::read(forall, warpSize, target));
    if (getSyncAfterDistribute() && distribution.numIterations > 0)
      ordering.synced.insert(forall);
    all.insert({forall, std::move(distribution)});
  }

  Target::Ints sizes;
  if (target.findNamed("block_dims")) {
    GRAFT_TRY(sizes, target.readNamedInts("block_dims"));
  } else if (all.empty()) {
    results.push_back(launch);
    return Outcome::success();
  } else {
    llvm::append_range(sizes, getSmallestBlock(all));
  }
  GRAFT_TRY(Dims dims, readDims(sizes, Extent::Block, target));
  for (const Distribution &each : llvm::make_second_range(all))
    GRAFT_CHECK(each.checkFits(dims, target));

  if (target.checksMeaning()) {
    for (const Distribution &each : llvm::make_second_range(all)) {
      GRAFT_CHECK(checkNesting(each, all, target));
      GRAFT_CHECK(checkNoWorkgroupScratch(each, target));
    }
    if (dims != unitDims || getDims(launch, Extent::Block) != unitDims) {
      GRAFT_CHECK(completeOrdering(launch, dims, ordering, target));
      GRAFT_CHECK(checkConvergence(launch, all, ordering, dims, target));
    }
    GRAFT_CHECK(checkResizable(launch, Extent::Block, dims, target));
  }

  setDims(rewriter, launch, Extent::Block, dims);
  applyOrdering(rewriter, ordering, dims);
  for (const Distribution &each : llvm::make_second_range(all)) {
    Value condition;
    if (std::optional<int64_t> span = getSpanToNarrow(each, all, dims);
        span && target.checksMeaning()) {
      rewriter.setInsertionPoint(each.forall);
      condition =
          buildIsAmongFirst(rewriter, launch.getLoc(), dims, warpSize, *span);
    }
    each.apply(rewriter, dims, condition);
  }
  foldUnitIds(rewriter, launch, dims);
  results.push_back(launch);
  return Outcome::success();
}
