#include "Gpu/Hopper/Ring.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::hopper;
using Dimension = TensorView::Dimension;

/// The blocks that get each copy of a side.
static int64_t countReaders(const Plan &plan, int side) {
  return side == 1 ? plan.cluster : 1;
}

static int64_t countPanels(const Plan &plan, int side) {
  return plan.views[side].isAlongDepth() ? 1
                                         : plan.sides[side].tile / lineLength;
}

/// The lines of a panel that one block copies.
static int64_t countLines(const Plan &plan, int side) {
  return plan.sides[side].tile / countPanels(plan, side) /
         countReaders(plan, side);
}

Value Ring::add(Value a, int64_t b) const {
  return ptx.builder.createOrFold<arith::AddIOp>(ptx.loc, a, ptx.get(b));
}

Value Ring::narrow(Value value) const {
  return index.convert(value, ptx.builder.getI32Type());
}

Value Ring::locate(Value base, Value slab, int64_t bytes) const {
  OpBuilder &builder = ptx.builder;
  Value stage =
      builder.createOrFold<arith::RemUIOp>(ptx.loc, slab, ptx.get(plan.stages));
  return builder.createOrFold<arith::AddIOp>(
      ptx.loc, base,
      builder.createOrFold<arith::MulIOp>(ptx.loc, stage, ptx.get(bytes)));
}

Ring::Ring(const gemm::TileBuilder &tile, const Plan &plan, Value rank)
    : index(tile), plan(plan), ptx{tile.builder, tile.loc}, rank(rank) {
  OpBuilder &builder = tile.builder;
  ptx.declareCluster(plan.cluster);
  for (int side : {0, 1})
    maps[side] =
        ptx.declareTensorMap(side, plan.views[side], countLines(plan, side));
  Value bytes = gpu::DynamicSharedMemoryOp::create(
      builder, tile.loc,
      MemRefType::get({ShapedType::kDynamic}, builder.getI8Type(), AffineMap(),
                      builder.getAttr<gpu::AddressSpaceAttr>(
                          gpu::AddressSpace::Workgroup)));
  Value start = narrow(
      memref::ExtractAlignedPointerAsIndexOp::create(builder, tile.loc, bytes));
  stages = arith::AndIOp::create(
      builder, tile.loc, add(start, swizzleBytes - 1), ptx.get(-swizzleBytes));
  full = add(stages, plan.stages * plan.getStageBytes());
  empty = add(full, plan.stages * barrierBytes);
  lane = narrow(index.rem(tile.thread, gemm::lanesPerWarp));

  // With parities, a warp arrives once, in each block of the cluster. With
  // tokens, every thread that waits must arrive.
  int64_t consumers = plan.getConsumers() * warpgroupSize;
  int64_t warps = consumers / gemm::lanesPerWarp * plan.cluster;
  tile.emitIf(index.isEqual(tile.thread, 0), [&] {
    for (Value map : maps)
      ptx.prefetch(map);
    for (int64_t stage : llvm::seq(plan.stages)) {
      ptx.initBarrier(add(full, stage * barrierBytes),
                      plan.usesParity ? 1 : consumers + 1);
      ptx.initBarrier(add(empty, stage * barrierBytes),
                      plan.usesParity ? warps : consumers + 1);
    }
    ptx.fenceBarriers();
    return Values();
  });
  if (plan.cluster > 1)
    ptx.syncCluster();
  else
    gpu::BarrierOp::create(builder, tile.loc);
}

/// A stage is empty once the phase before the slab's has ended, which for the
/// first slabs a new barrier grants.
void Ring::acquire(Value barrier, Value slab, bool isEmpty) const {
  if (!plan.usesParity)
    return ptx.arriveAndWait(barrier);
  Value phase = ptx.builder.createOrFold<arith::DivUIOp>(ptx.loc, slab,
                                                         ptx.get(plan.stages));
  ptx.wait(barrier, ptx.builder.createOrFold<arith::AndIOp>(
                        ptx.loc, add(phase, isEmpty), ptx.get(1)));
}

void Ring::load(const gemm::TileBuilder &tile, Value step, Value slab) const {
  acquire(locate(empty, slab, barrierBytes), slab, /*isEmpty=*/true);
  Value barrier = locate(full, slab, barrierBytes);
  ptx.arriveExpecting(barrier, plan.getStageBytes());
  Value stage = locate(stages, slab, plan.getStageBytes());
  for (int side : {0, 1}) {
    const TensorView &view = plan.views[side];
    int64_t readers = countReaders(plan, side);
    Value firstLine =
        readers > 1 ? index.mul(rank, countLines(plan, side)) : index.get(0);
    Value target = arith::AddIOp::create(
        ptx.builder, ptx.loc, add(stage, side * plan.getSlabBytes(0)),
        narrow(index.mul(firstLine, lineBytes)));
    for (int64_t panel : llvm::seq(countPanels(plan, side))) {
      Values coordinates;
      for (const Dimension &each : view.dimensions) {
        Value start = each.role == Dimension::Batch ? tile.origin[each.loop]
                      : each.role == Dimension::Depth
                          ? index.mul(step, plan.slabDepth)
                          : index.add(tile.starts[side], panel * lineLength);
        bool picksLines = !coordinates.empty() && each.role != Dimension::Batch;
        coordinates.push_back(
            narrow(picksLines ? index.add(start, firstLine) : start));
      }
      ptx.load(add(target, panel * lineLength * lineBytes), maps[side],
               coordinates, barrier, readers);
    }
  }
}

void Ring::open() const {
  if (!plan.usesParity)
    for (int64_t stage : llvm::seq(plan.stages))
      ptx.arrive(add(empty, stage * barrierBytes));
}

Values Ring::multiply(Value slab, Value firstRow, ValueRange sums) const {
  acquire(locate(full, slab, barrierBytes), slab, /*isEmpty=*/false);
  Value stage = locate(stages, slab, plan.getStageBytes());
  Value left = arith::AddIOp::create(ptx.builder, ptx.loc, stage,
                                     narrow(index.mul(firstRow, lineBytes)));
  return ptx.multiply(plan, {left, add(stage, plan.getSlabBytes(0))}, sums);
}

void Ring::release(Value slab) const {
  Value barrier = locate(empty, slab, barrierBytes);
  if (plan.usesParity)
    ptx.arriveAt(barrier, lane, plan.cluster);
  else
    ptx.arrive(barrier);
}

void Ring::close() const {
  if (plan.cluster > 1)
    ptx.syncCluster();
}
