// The loops of a contraction's kernel on Hopper.
//
//   producer, one thread:        each warpgroup of consumers:
//     for each tile                for each tile
//       for each slab                start the sums
//         load it                    for each slab
//                                      multiply it; release the one before
//                                    release the last; finish the sums
//
// Without a producer, the first consumer loads a slab after each release.

#include "Gpu/Hopper/Ring.h"
#include "Loops.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::hopper;
using gemm::TileBuilder;

namespace {

/// A cluster takes every `step`th of `count` stacks of tiles, from `first` on.
/// A stack has a tile for each of its blocks.
struct Stacks {
  Value high, wide, count, first, step, rank;
};

class Generator {
public:
  Generator(const TileBuilder &tile, const Plan &plan, const Stacks &stacks)
      : tile(tile), plan(plan), stacks(stacks), builder(tile.builder),
        ptx{tile.builder, tile.loc}, ring(tile, plan, stacks.rank) {}

  void emit() const;

private:
  TileBuilder place(Value stack) const;
  /// The number of this thread's group of `size`, known to be uniform in a
  /// warp.
  Value findGroup(int64_t size) const;
  void onOneThread(function_ref<void()> emit) const;
  /// `emit` gets a tile and the number of its first slab.
  void forEachTile(function_ref<void(const TileBuilder &, Value)> emit) const;
  /// `emit` gets the step along the depth, the slab's number, and what it gave
  /// for the step before.
  Values forEachSlab(Value first, ValueRange carried,
                     function_ref<Values(Value, Value, ValueRange)> emit) const;
  void produce() const;
  void loadInline(Value slab) const;
  void release(Value slab) const;
  gemm::Fragments emitFragments(Value firstRow) const;
  void consume(Value warpgroup) const;

  const TileBuilder &tile;
  const Plan &plan;
  const Stacks &stacks;
  OpBuilder &builder;
  Instructions ptx;
  Ring ring;
};

} // namespace

TileBuilder Generator::place(Value stack) const {
  TileBuilder own = tile;
  gemm::placeTile(own, stack, stacks.high, stacks.wide);
  own.starts[0] = own.add(own.mul(own.starts[0], plan.cluster),
                          own.mul(stacks.rank, plan.sides[0].tile));
  return own;
}

Value Generator::findGroup(int64_t size) const {
  Value group = tile.convert(tile.div(tile.thread, size), builder.getI32Type());
  return tile.convert(ptx.broadcast(group), builder.getIndexType());
}

/// Under any other condition, ptxas puts a loop over the lanes around each
/// copy.
void Generator::onOneThread(function_ref<void()> emit) const {
  emitWhere(tile, tile.isEqual(findGroup(gemm::lanesPerWarp), 0),
            [&] { emitWhere(tile, ptx.elect(), emit); });
}

void Generator::forEachTile(
    function_ref<void(const TileBuilder &, Value)> emit) const {
  auto loop = scf::ForOp::create(builder, tile.loc, stacks.first, stacks.count,
                                 stacks.step, ptx.get(0));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value first = loop.getRegionIterArg(0);
  emit(place(loop.getInductionVar()), first);
  scf::YieldOp::create(builder, tile.loc, ring.add(first, plan.slabs));
}

Values Generator::forEachSlab(
    Value first, ValueRange carried,
    function_ref<Values(Value, Value, ValueRange)> emit) const {
  auto loop = scf::ForOp::create(
      builder, tile.loc, ptx.get(0), ptx.get(plan.slabs), ptx.get(1), carried,
      [&](OpBuilder &, Location loc, Value step, ValueRange values) {
        Value slab = arith::AddIOp::create(builder, loc, first, step);
        scf::YieldOp::create(builder, loc, emit(step, slab, values));
      });
  // Copies of the body would keep each stage's addresses in registers, of which
  // the producer has few.
  forbidUnrolling(loop);
  return Values(loop.getResults());
}

void Generator::produce() const {
  onOneThread([&] {
    forEachTile([&](const TileBuilder &own, Value first) {
      forEachSlab(first, {}, [&](Value step, Value slab, ValueRange) {
        ring.load(own, tile.convert(step, builder.getIndexType()), slab);
        return Values();
      });
    });
  });
}

void Generator::loadInline(Value slab) const {
  Value number = tile.convert(slab, builder.getIndexType());
  Value stack = tile.add(stacks.first,
                         tile.mul(tile.div(number, plan.slabs), stacks.step));
  tile.emitIf(tile.isLess(stack, stacks.count), [&] {
    ring.load(place(stack), tile.rem(number, plan.slabs), slab);
    return Values();
  });
}

void Generator::release(Value slab) const {
  ring.release(slab);
  if (!plan.hasProducer)
    onOneThread([&] { loadInline(ring.add(slab, plan.stages)); });
}

/// Of each 64 rows a warp has 16, and a lane two of those, 8 apart. Of each 8
/// columns, it has two neighbours. Each use computes them anew, since there are
/// no registers to keep them in beside the sums.
gemm::Fragments Generator::emitFragments(Value firstRow) const {
  Value thread = tile.rem(
      tile.convert(ptx.readThreadId(), builder.getIndexType()), warpgroupSize);
  Value row = tile.add(tile.mul(tile.div(thread, gemm::lanesPerWarp), 16),
                       tile.div(tile.rem(thread, gemm::lanesPerWarp), 4));
  gemm::Fragments fragments;
  fragments.width = 2;
  int64_t height = plan.sides[0].tile / plan.getConsumers();
  for (int64_t top = 0; top < height; top += wgmmaRows)
    for (int64_t below : {0, 8})
      fragments.rows.push_back(tile.add(tile.add(firstRow, row), top + below));
  for (int64_t left = 0; left < plan.sides[1].tile; left += 8)
    fragments.columns.push_back(
        tile.add(tile.mul(tile.rem(thread, 4), 2), left));
  return fragments;
}

void Generator::consume(Value warpgroup) const {
  ring.open();
  if (!plan.hasProducer)
    onOneThread([&] {
      scf::ForOp::create(
          builder, tile.loc, ptx.get(0), ptx.get(plan.stages), ptx.get(1), {},
          [&](OpBuilder &, Location loc, Value slab, ValueRange) {
            loadInline(slab);
            scf::YieldOp::create(builder, loc);
          });
    });

  Value firstRow =
      tile.mul(warpgroup, plan.sides[0].tile / plan.getConsumers());
  // The first register of the pair at a position among the fragments.
  auto findRegister = [width = plan.sides[1].tile / 8](size_t pair) {
    size_t row = pair / width, column = pair % width;
    return (row / 2 * width + column) * 4 + row % 2 * 2;
  };

  forEachTile([&](const TileBuilder &own, Value first) {
    Values pairs = gemm::emitStart(own, emitFragments(firstRow)),
           sums(2 * pairs.size());
    for (auto [i, pair] : llvm::enumerate(pairs))
      llvm::copy(own.unpack(pair), &sums[findRegister(i)]);
    sums =
        forEachSlab(first, sums, [&](Value step, Value slab, ValueRange old) {
          Values next = ring.multiply(slab, firstRow, old);
          Value isLater = arith::CmpIOp::create(
              builder, tile.loc, arith::CmpIPredicate::ne, step, ptx.get(0));
          tile.emitIf(isLater, [&] {
            release(ring.add(slab, -1));
            return Values();
          });
          return next;
        });
    sums = ptx.finish(sums);
    release(ring.add(first, plan.slabs - 1));
    for (auto [i, pair] : llvm::enumerate(pairs))
      pair = own.pack(ArrayRef(sums).slice(findRegister(i), 2));
    gemm::emitFinish(own, emitFragments(firstRow), pairs);
  });
}

void Generator::emit() const {
  Value warpgroup = findGroup(warpgroupSize);
  if (!plan.hasProducer) {
    consume(warpgroup);
    return ring.close();
  }
  // Three warpgroups start with 168 registers each, and two with all they can
  // use.
  bool movesRegisters = plan.getConsumers() > 1;
  auto branch = scf::IfOp::create(builder, tile.loc, tile.isEqual(warpgroup, 0),
                                  /*withElseRegion=*/true);
  builder.setInsertionPoint(branch.thenYield());
  if (movesRegisters)
    ptx.setRegisters(40, /*increases=*/false);
  produce();
  ring.close();
  builder.setInsertionPoint(branch.elseYield());
  if (movesRegisters)
    ptx.setRegisters(232, /*increases=*/true);
  consume(tile.sub(warpgroup, 1));
  ring.close();
}

Operation *hopper::emitLaunch(const Kernel &kernel, const Plan &plan) {
  OpBuilder builder(kernel.getLast());
  TileBuilder tile(builder, kernel, plan);
  Stacks stacks;
  stacks.high = tile.ceilDiv(tile.count(plan.sides[0].loops, tile.sizes),
                             plan.sides[0].tile * plan.cluster);
  stacks.wide = tile.ceilDiv(tile.count(plan.sides[1].loops, tile.sizes),
                             plan.sides[1].tile);
  stacks.count = tile.mul(tile.count(plan.batch, tile.sizes),
                          tile.mul(stacks.high, stacks.wide));
  stacks.step = tile.min(stacks.count,
                         std::max<int64_t>(1, plan.maxBlocks / plan.cluster));
  Value blocks = tile.mul(stacks.step, plan.cluster), one = tile.get(1);
  Value threads = tile.get(plan.getBlockSize());
  Value bytes = Instructions{builder, tile.loc}.get(plan.getDynamicBytes());
  auto launch = gpu::LaunchOp::create(builder, tile.loc, blocks, one, one,
                                      threads, one, one, bytes);

  builder.setInsertionPointToStart(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder, tile.loc));
  tile.thread = launch.getThreadIds().x;
  stacks.first = tile.div(launch.getBlockIds().x, plan.cluster);
  stacks.rank = tile.rem(launch.getBlockIds().x, plan.cluster);
  Generator(tile, plan, stacks).emit();
  return launch;
}
