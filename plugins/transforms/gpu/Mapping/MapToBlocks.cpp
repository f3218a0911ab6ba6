#include "Mapping/Distribution.h"
#include "Support/Accesses.h"
#include "Support/Divergence.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include "MapToBlocks.ops.inc"

using namespace mlir;
using namespace graft;

/// The foralls mapped to blocks in `root`, but for those nested in others.
static SmallVector<scf::ForallOp> findOutermost(Operation *root) {
  SmallVector<scf::ForallOp> foralls;
  root->walk<WalkOrder::PreOrder>([&](scf::ForallOp forall) {
    if (!isBlockForall(forall))
      return WalkResult::advance();
    foralls.push_back(forall);
    return WalkResult::skip();
  });
  return foralls;
}

static Outcome checkIdsMappedOnce(scf::ForallOp forall, const Target &target) {
  Operation *nested = nullptr;
  forall.getBody()->walk([&](scf::ForallOp inner) {
    if (isBlockForall(inner) &&
        llvm::any_of(inner.getMappingAttr(), [&](Attribute id) {
          return llvm::is_contained(forall.getMappingAttr(), id);
        }))
      nested = inner;
  });
  if (!nested)
    return Outcome::success();
  return refuseAt(target, nested, "inner forall",
                  "expected each block id to be mapped once in a nest, got "
                  "one mapped twice");
}

static Outcome checkNoNestedLaunch(scf::ForallOp forall, const Target &target) {
  Operation *other = forall->getParentOfType<gpu::LaunchOp>();
  if (!other)
    other = forall->getParentOfType<gpu::GPUModuleOp>();
  forall.walk([&](Operation *op) {
    if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
      other = op;
  });
  if (!other)
    return Outcome::success();
  return refuseAt(target, other, "other kernel",
                  "expected a forall that neither lies in a kernel nor holds "
                  "one, got a launch in a launch");
}

/// Blocks cannot wait for each other, and each runs all that is outside the
/// forall.
static Outcome checkBlocksIndependent(gpu::LaunchOp launch,
                                      scf::ForallOp forall, Dims grid,
                                      const Target &target) {
  bool isResized = getDims(launch, Extent::Grid) != grid;
  auto isSharedByBlocks = [&](const MemoryAccess &access) {
    return !access.buffer ||
           !launch.getBody().isAncestor(
               Value(access.buffer).getParentRegion()) ||
           access.buffer.getDefiningOp<memref::GetGlobalOp>();
  };
  Accesses inside = collectVisibleAccesses(forall);
  Accesses outside;
  for (Operation &op : launch.getBody().getOps())
    for (const MemoryAccess &access : collectVisibleAccesses(&op))
      if (!forall->isAncestor(access.op))
        outside.push_back(access);

  for (const MemoryAccess &access : outside) {
    bool isShared = isSharedByBlocks(access);
    if (access.writes ? isShared && isResized : conflict(access, inside))
      return refuseAt(target, access.op, "access",
                      "expected code outside the forall that every block can "
                      "run, got ")
             << (access.writes ? "a write to memory that they share"
                               : "a read of what the forall writes");
  }

  llvm::erase_if(inside, std::not_fn(isSharedByBlocks));
  auto loop = forall->getParentOfType<LoopLikeOpInterface>();
  if (loop && launch->isAncestor(loop) && conflict(inside, inside))
    return refuseAt(target, loop, "loop",
                    "expected the forall to run once in its launch, as blocks "
                    "cannot wait for each other, got it in a loop");
  return Outcome::success();
}

static Dims getSmallestGrid(const Distribution &distribution) {
  if (distribution.numIterations == 0)
    return unitDims;
  if (distribution.counts.size() <= 3 && !distribution.mask) {
    Dims grid = unitDims;
    llvm::copy(distribution.counts, grid.begin());
    if (!distribution.isLinear || isWithinLimits(grid, Extent::Grid))
      return grid;
  }
  return {distribution.getLinearSpan(), 1, 1};
}

static gpu::LaunchOp wrapInLaunch(RewriterBase &rewriter, Operation *forall) {
  Location loc = forall->getLoc();
  rewriter.setInsertionPoint(forall);
  Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);
  auto launch =
      gpu::LaunchOp::create(rewriter, loc, one, one, one, one, one, one);
  rewriter.setInsertionPointToEnd(&launch.getBody().front());
  rewriter.moveOpBefore(forall, gpu::TerminatorOp::create(rewriter, loc));
  return launch;
}

Outcome ops::MapForallToBlocksOp::applyToOne(TransformRewriter &rewriter,
                                             Operation *op, ResultList &results,
                                             Target &target) {
  bool generates = getGenerateGpuLaunch();
  auto given = dyn_cast<gpu::LaunchOp>(op);
  if (!generates && !given)
    return target.refuse("expected a 'gpu.launch', or generate_gpu_launch, "
                         "got '")
           << op->getName() << "'";
  SmallVector<scf::ForallOp> foralls = findOutermost(op);
  if (foralls.empty() || (!generates && foralls.size() > 1))
    return target.refuse("expected one outermost forall mapped to blocks, got ")
           << foralls.size();
  GRAFT_TRY(Target::Ints sizes, target.readNamedInts("grid_dims"));

  SmallVector<std::pair<Distribution, Dims>, 1> plans;
  for (scf::ForallOp forall : foralls) {
    GRAFT_TRY(Distribution distribution,
              Distribution::read(forall, /*warpSize=*/1, target));
    Dims smallest = getSmallestGrid(distribution);
    GRAFT_TRY(Dims grid, readDims(sizes.empty() ? ArrayRef<int64_t>(smallest)
                                                : ArrayRef<int64_t>(sizes),
                                  Extent::Grid, target));
    GRAFT_CHECK(distribution.checkFits(grid, target));
    GRAFT_CHECK(checkIdsMappedOnce(forall, target));
    if (generates) {
      GRAFT_CHECK(checkNoNestedLaunch(forall, target));
    } else if (target.checksMeaning()) {
      GRAFT_CHECK(checkResizable(given, Extent::Grid, grid, target));
      if (grid != unitDims || getDims(given, Extent::Grid) != unitDims)
        GRAFT_CHECK(checkBlocksIndependent(given, forall, grid, target));
    }
    plans.emplace_back(std::move(distribution), grid);
  }

  SmallVector<Operation *> launches;
  for (auto &[distribution, grid] : plans) {
    gpu::LaunchOp launch = generates ? nullptr : given;
    if (generates && distribution.numIterations > 0)
      launch = wrapInLaunch(rewriter, distribution.forall);
    distribution.apply(rewriter, grid);
    if (!launch)
      continue;
    setDims(rewriter, launch, Extent::Grid, grid);
    launches.push_back(launch);
  }
  results.push_back(ResultList::Entry::of(launches));
  return Outcome::success();
}
