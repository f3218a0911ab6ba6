#include "Codegen/Gpu/Contraction/Block.h"
#include "Codegen/Gpu/Grid.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "LaunchContraction.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

namespace {

/// The loop over the depth. While one slab is multiplied, later ones are on
/// their way to the other stages of shared memory. A slab that the depth does
/// not fill goes first, so that the loop needs no guards.
class Pipeline {
public:
  Pipeline(const TileBuilder &tile, bool isHopeful);

  void emit() const;

private:
  using Fetched = std::array<Values, 2>;

  Value emitStartOf(Value turn) const;
  Fetched fetch(Value turn, Value stage, bool isPartial) const;
  void deposit(const Fetched &fetched, Value turn, Value stage,
               bool isPartial) const;
  void awaitNextSlab() const;
  Values emitTurn(Value turn, ValueRange carried, size_t numSums) const;

  const TileBuilder &tile;
  SmallVector<Slab, 2> slabs;
  std::unique_ptr<Multiplier> multiplier;
  Value turns;
  bool hasPartial, isAsync = false;
};

} // namespace

Pipeline::Pipeline(const TileBuilder &tile, bool isHopeful) : tile(tile) {
  const Plan &plan = tile.plan;
  for (auto [number, side] : llvm::enumerate(plan.sides))
    isAsync |= slabs
                   .emplace_back(tile, number,
                                 isHopeful ? side.hopedWidth : side.width)
                   .isAsync();
  multiplier = createMultiplier(tile, slabs);
  int64_t depth = getStaticExtent(tile.kernel.root, plan.depth);
  hasPartial = ShapedType::isDynamic(depth) || depth % plan.slabDepth != 0;
  turns = tile.ceilDiv(tile.count(plan.depth, tile.sizes),
                       tile.get(plan.slabDepth));
}

Value Pipeline::emitStartOf(Value turn) const {
  if (hasPartial)
    turn = tile.sub(isZeroInteger(turn) ? turns : turn, tile.get(1));
  return tile.mul(turn, tile.plan.slabDepth);
}

Pipeline::Fetched Pipeline::fetch(Value turn, Value stage,
                                  bool isPartial) const {
  size_t numLeft = 0;
  Values all = tile.emitIf(tile.isLess(turn, turns), [&] {
    Value start = emitStartOf(turn);
    Values values = slabs[0].fetch(start, stage, isPartial);
    numLeft = values.size();
    llvm::append_range(values, slabs[1].fetch(start, stage, isPartial));
    return values;
  });
  if (isAsync)
    NVVM::CpAsyncCommitGroupOp::create(tile.builder, tile.loc);
  return {Values(ArrayRef(all).take_front(numLeft)),
          Values(ArrayRef(all).drop_front(numLeft))};
}

void Pipeline::deposit(const Fetched &fetched, Value turn, Value stage,
                       bool isPartial) const {
  if (fetched[0].empty() && fetched[1].empty())
    return;
  tile.emitIf(tile.isLess(turn, turns), [&] {
    for (auto [slab, values] : llvm::zip(slabs, fetched))
      slab.deposit(values, emitStartOf(turn), stage, isPartial);
    return Values();
  });
}

void Pipeline::awaitNextSlab() const {
  if (isAsync)
    NVVM::CpAsyncWaitGroupOp::create(tile.builder, tile.loc,
                                     tile.plan.stages - 2);
  gpu::BarrierOp::create(tile.builder, tile.loc);
}

/// `carried` has the stage to read, the stage to fill, the sums, and the
/// operands of the first step. Each step's operands are read a step ahead, so
/// the barrier comes before the last step, and covers both hazards: the next
/// slab is complete, and nobody reads this one again.
Values Pipeline::emitTurn(Value turn, ValueRange carried,
                          size_t numSums) const {
  Value stage = carried[0], spare = carried[1];
  Values sums(carried.slice(2, numSums)),
      operands(carried.drop_front(2 + numSums));
  Value ahead = tile.add(turn, tile.plan.stages - 1);
  Fetched fetched = fetch(ahead, spare, /*isPartial=*/false);
  for (int64_t step = 1; step < multiplier->steps; ++step) {
    Values next = multiplier->read(stage, step);
    multiplier->multiply(operands, sums);
    operands = next;
  }
  deposit(fetched, ahead, spare, /*isPartial=*/false);
  awaitNextSlab();

  int64_t size = tile.plan.getStageSize();
  Value following = spare;
  if (tile.plan.stages > 2)
    following = arith::SelectOp::create(
        tile.builder, tile.loc,
        tile.isLess(stage, tile.get((tile.plan.stages - 1) * size)),
        tile.add(stage, size), tile.get(0));
  Values next = multiplier->read(following, 0);
  multiplier->multiply(operands, sums);
  return llvm::to_vector(llvm::concat<Value>(Values{following, stage},
                                             std::move(sums), std::move(next)));
}

void Pipeline::emit() const {
  int64_t size = tile.plan.getStageSize(), last = tile.plan.stages - 1;
  for (int64_t i : llvm::seq(last)) {
    Value turn = tile.get(i), stage = tile.get(i * size);
    bool isPartial = hasPartial && i == 0;
    deposit(fetch(turn, stage, isPartial), turn, stage, isPartial);
  }
  Values sums = emitStart(tile, *multiplier);
  awaitNextSlab();

  Values carried = {tile.get(0), tile.get(last * size)};
  llvm::append_range(carried, sums);
  llvm::append_range(carried, multiplier->read(carried[0], 0));
  auto loop = scf::ForOp::create(tile.builder, tile.loc, tile.get(0), turns,
                                 tile.get(1), carried);
  // The body is unrolled already; more copies only slow the compilers.
  MLIRContext *context = loop.getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/tile.builder.getBoolAttr(true), {}, {}, {}, {}, {},
      {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
  tile.builder.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      tile.builder, tile.loc,
      emitTurn(loop.getInductionVar(), loop.getRegionIterArgs(), sums.size()));
  tile.builder.setInsertionPointAfter(loop);
  emitFinish(tile, *multiplier, loop.getResults().slice(2, sums.size()));
}

/// Has a version with wide loads, if only the dynamic numbers can allow those.
static void emitVersions(const TileBuilder &tile) {
  Value fits;
  for (const Side &side : tile.plan.sides) {
    if (side.hopedWidth == side.width || !side.access)
      continue;
    Value own = side.access->emitFits(
        tile, side.isAlongDepth ? tile.plan.depth : side.loops, tile.sizes,
        side.hopedWidth);
    fits =
        fits ? arith::AndIOp::create(tile.builder, tile.loc, fits, own) : own;
  }
  if (!fits)
    return Pipeline(tile, /*isHopeful=*/false).emit();
  auto branch =
      scf::IfOp::create(tile.builder, tile.loc, fits, /*withElseRegion=*/true);
  tile.builder.setInsertionPoint(branch.thenYield());
  Pipeline(tile, /*isHopeful=*/true).emit();
  tile.builder.setInsertionPoint(branch.elseYield());
  Pipeline(tile, /*isHopeful=*/false).emit();
}

/// Tiles are numbered down bands of 8 rows of tiles, so that the blocks that
/// run together share their rows and columns in the L2 cache.
static void placeTile(TileBuilder &tile, Value number, Value high, Value wide) {
  constexpr int64_t band = 8;
  tile.origin.resize(tile.sizes.size());
  if (!tile.plan.batch.empty()) {
    Value area = tile.mul(high, wide);
    tile.origin =
        tile.place(tile.origin, tile.plan.batch, tile.div(number, area));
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

Outcome ops::LaunchContractionOp::applyToOne(TransformRewriter &rewriter,
                                             linalg::LinalgOp op,
                                             ResultList &results,
                                             Target &target) {
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));
  GRAFT_TRY(Plan plan, Plan::make(kernel, target));

  // The new ops have no handles, so the rewriter need not hear of them.
  OpBuilder builder(kernel.getLast());
  Location loc = op.getLoc();
  TileBuilder tile{{builder, loc},
                   kernel,
                   plan,
                   kernel.emitLoopSizes(builder),
                   {},
                   {},
                   {},
                   {}};
  auto countTiles = [&](const Side &side) {
    return tile.ceilDiv(tile.count(side.loops, tile.sizes),
                        tile.get(side.tile));
  };
  Value high = countTiles(plan.sides[0]), wide = countTiles(plan.sides[1]);
  Value count =
      tile.mul(tile.count(plan.batch, tile.sizes), tile.mul(high, wide));
  // No memory holds the result of 2^31 tiles.
  bool takesTurns =
      getConstantIntValue(count).value_or(INT32_MAX) > plan.maxBlocks;
  Value one = tile.get(1), dynamicBytes;
  if (plan.usesDynamicShared)
    dynamicBytes =
        arith::ConstantIntOp::create(builder, loc, plan.getSharedBytes(), 32);
  Value blocks = takesTurns ? tile.min(count, tile.get(plan.maxBlocks)) : count;
  Value threads = tile.get(plan.getThreads());
  auto launch = gpu::LaunchOp::create(builder, loc, blocks, one, one, threads,
                                      one, one, dynamicBytes);

  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder, loc));
  tile.thread = launch.getThreadIds().x;
  tile.shared = emitSharedBuffer(tile, launch);
  Value number = launch.getBlockIds().x;
  if (takesTurns) {
    auto loop =
        scf::ForOp::create(builder, loc, number, count, launch.getGridSize().x);
    number = loop.getInductionVar();
    builder.setInsertionPointToStart(loop.getBody());
    gpu::BarrierOp::create(builder, loc);
  }
  placeTile(tile, number, high, wide);
  emitVersions(tile);
  kernel.erase(rewriter);
  results.push_back(launch);
  return Outcome::success();
}
