#include "Gpu/Contraction/Launch.h"

#include "Gpu/Contraction/Block.h"
#include "Gpu/Grid.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

/// Has a version with wide loads, if only the dynamic numbers can allow those.
static void emitVersions(const TileBuilder &tile) {
  Value fits;
  for (const Side &side : tile.plan.sides) {
    if (side.checkedWidth == side.width || !side.access)
      continue;
    Value own = side.access->emitWidthCheck(
        tile, side.isAlongDepth ? tile.plan.depth : side.loops, tile.sizes,
        side.checkedWidth);
    fits =
        fits ? arith::AndIOp::create(tile.builder, tile.loc, fits, own) : own;
  }
  if (!fits)
    return emitTile(tile, /*isCheckedAtRuntime=*/false);
  auto branch =
      scf::IfOp::create(tile.builder, tile.loc, fits, /*withElseRegion=*/true);
  tile.builder.setInsertionPoint(branch.thenYield());
  emitTile(tile, /*isCheckedAtRuntime=*/true);
  tile.builder.setInsertionPoint(branch.elseYield());
  emitTile(tile, /*isCheckedAtRuntime=*/false);
}

/// Tiles are numbered down bands of 8 rows of tiles, so that the blocks that
/// run together share their rows and columns in the L2 cache.
void gemm::placeTile(TileBuilder &tile, Value number, Value high, Value wide) {
  constexpr int64_t band = 8;
  const Plan &plan = tile.plan;
  tile.batch = tile.slice = tile.get(0);
  if (!plan.batch.empty() || plan.splitK > 1) {
    Value area = tile.mul(high, wide);
    tile.batch = tile.div(tile.div(number, area), plan.splitK);
    tile.slice = tile.rem(tile.div(number, area), plan.splitK);
    tile.origin = tile.place(tile.origin, plan.batch, tile.batch);
    number = tile.rem(number, area);
  }
  Value bandArea = tile.mul(wide, band), within = tile.rem(number, bandArea);
  Value top = tile.mul(tile.div(number, bandArea), band);
  Value height = tile.get(band);
  if (getConstantIntValue(high).value_or(1) % band != 0)
    height = tile.min(height, tile.sub(high, top));
  tile.starts = {tile.mul(tile.add(top, tile.rem(within, height)),
                          tile.plan.sides[0].tile),
                 tile.mul(tile.div(within, height), tile.plan.sides[1].tile)};
}

static Value emitSharedBuffer(const TileBuilder &tile, gpu::LaunchOp launch) {
  const Plan &plan = tile.plan;
  OpBuilder &builder = tile.builder;
  auto getType = [&](int64_t size, Type element) {
    return MemRefType::get(
        {size}, element, AffineMap(),
        builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  MemRefType type =
      getType(plan.stages * plan.getStageSize(), plan.getStagedType());
  if (!plan.usesDynamicShared)
    return launch.addWorkgroupAttribution(type, tile.loc);
  Value bytes = gpu::DynamicSharedMemoryOp::create(
      builder, tile.loc, getType(ShapedType::kDynamic, builder.getI8Type()));
  return memref::ViewOp::create(builder, tile.loc, type, bytes, tile.get(0),
                                ValueRange());
}

static gpu::LaunchOp launchTiles(TileBuilder &tile) {
  const Plan &plan = tile.plan;
  OpBuilder &builder = tile.builder;
  OpBuilder::InsertionGuard guard(builder);
  Location loc = tile.loc;
  auto countTiles = [&](const Side &side) {
    return tile.ceilDiv(tile.count(side.loops, tile.sizes),
                        tile.get(side.tile));
  };
  Value high = countTiles(plan.sides[0]), wide = countTiles(plan.sides[1]);
  Value count =
      tile.mul(tile.mul(tile.count(plan.batch, tile.sizes), plan.splitK),
               tile.mul(high, wide));
  // No memory holds the result of 2^31 tiles.
  bool hasGridStrideLoop =
      getConstantIntValue(count).value_or(INT32_MAX) > plan.maxBlocks;
  Value one = tile.get(1), dynamicBytes;
  if (plan.usesDynamicShared)
    dynamicBytes =
        arith::ConstantIntOp::create(builder, loc, plan.getSharedBytes(), 32);
  Value blocks =
      hasGridStrideLoop ? tile.min(count, tile.get(plan.maxBlocks)) : count;
  Value threads = tile.get(plan.getThreads());
  auto launch = gpu::LaunchOp::create(builder, loc, blocks, one, one, threads,
                                      one, one, dynamicBytes);

  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder, loc));
  tile.thread = launch.getThreadIds().x;
  tile.shared = emitSharedBuffer(tile, launch);
  Value number = launch.getBlockIds().x;
  if (hasGridStrideLoop) {
    auto loop =
        scf::ForOp::create(builder, loc, number, count, launch.getGridSize().x);
    number = loop.getInductionVar();
    builder.setInsertionPointToStart(loop.getBody());
    gpu::BarrierOp::create(builder, loc);
  }
  placeTile(tile, number, high, wide);
  emitVersions(tile);
  return launch;
}

/// A thread for each result adds its split-K slices in order, and runs the
/// neighbours.
static gpu::LaunchOp launchMerge(const TileBuilder &tile) {
  const Plan &plan = tile.plan;
  OpBuilder::InsertionGuard guard(tile.builder);
  Grid grid =
      Grid::overThreads(tile, tile.count(tile.kernel.parallelLoops, tile.sizes),
                        plan.getThreads(), plan.maxBlocks);
  Value above = tile.div(grid.item, plan.sides[1].extent);
  Value column = tile.rem(grid.item, plan.sides[1].extent);
  Value row = tile.rem(above, plan.sides[0].extent);
  Value batch = tile.div(above, plan.sides[0].extent);
  Values point = tile.place(Values(tile.sizes.size()), plan.batch, batch);
  point = tile.place(point, plan.sides[0].loops, row);
  point = tile.place(point, plan.sides[1].loops, column);

  Values start = tile.kernel.emitStart(tile.builder, point);
  auto loop = scf::ForOp::create(
      tile.builder, tile.loc, tile.get(0), tile.get(plan.splitK), tile.get(1),
      start, [&](OpBuilder &, Location loc, Value slice, ValueRange sums) {
        Value part = tile.load(tile.partials, {slice, batch, row, column}, 1);
        scf::YieldOp::create(tile.builder, loc,
                             tile.accumulate(sums[0], part, nullptr));
      });
  tile.kernel.emitFinish(tile.builder, point, loop.getResults());
  return grid.launch;
}

Outcome gemm::launchContraction(RewriterBase &rewriter, const Kernel &kernel,
                                const Contraction &form, const Options &options,
                                ResultList &results, const Target &target) {
  GRAFT_TRY(Plan plan, Plan::make(kernel, form, options, target));
  linalg::LinalgOp op = kernel.root;

  // The new ops have no handles, so the rewriter need not hear of them.
  OpBuilder builder(kernel.getLast());
  TileBuilder tile(builder, kernel, plan);
  if (plan.splitK > 1)
    tile.partials = memref::AllocOp::create(
        builder, tile.loc,
        MemRefType::get({plan.splitK, getStaticExtent(op, plan.batch),
                         plan.sides[0].extent, plan.sides[1].extent},
                        getElementTypeOrSelf(op.getDpsInits()[0])));
  SmallVector<Operation *> launches = {launchTiles(tile)};
  if (tile.partials) {
    launches.push_back(launchMerge(tile));
    memref::DeallocOp::create(builder, tile.loc, tile.partials);
  }
  kernel.erase(rewriter);
  results.push_back(ResultList::Entry::of(launches));
  return Outcome::success();
}
