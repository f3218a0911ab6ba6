#include "Legalize/Steps.h"
#include "graft/Hardware.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;
using gpu::Dimension;

static Value emitIndex(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantIndexOp::create(builder, value);
}

/// Moves all that follows `op` in its block into its first region.
static Block &encloseRest(Operation *op) {
  Block &body = *op->getBlock(), &inside = op->getRegion(0).front();
  inside.getOperations().splice(inside.begin(), body.getOperations(),
                                std::next(op->getIterator()),
                                std::prev(body.end()));
  return inside;
}

/// Makes the ops of `body` see themselves in the block `id` of `count`.
static void renumberBlocks(Block &body, Dimension axis, Value id, Value count) {
  body.walk([&](Operation *op) {
    if (auto block = dyn_cast<gpu::BlockIdOp>(op);
        block && block.getDimension() == axis)
      block.replaceAllUsesWith(id);
    if (auto size = dyn_cast<gpu::GridDimOp>(op);
        size && size.getDimension() == axis)
      size.replaceAllUsesWith(count);
    if (auto thread = dyn_cast<gpu::GlobalIdOp>(op);
        thread && thread.getDimension() == axis) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      Value first = arith::MulIOp::create(
          builder, id, gpu::BlockDimOp::create(builder, axis));
      thread.replaceAllUsesWith(Value(arith::AddIOp::create(
          builder, first, gpu::ThreadIdOp::create(builder, axis))));
    }
  });
}

static OpOperand &getGridOperand(gpu::LaunchFuncOp launch, Dimension axis) {
  return axis == Dimension::x   ? launch.getGridSizeXMutable()
         : axis == Dimension::y ? launch.getGridSizeYMutable()
                                : launch.getGridSizeZMutable();
}

/// Runs a kernel for `count` blocks along x on a grid of several rows.
static void foldRow(LaunchedKernel &kernel, int64_t count) {
  int64_t rows = llvm::divideCeil(count, maxWorkgroups);
  int64_t columns = llvm::divideCeil(count, rows);
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.function.getLoc(),
                                                    &kernel.function.front());
  Value zero = emitIndex(builder, 0), one = emitIndex(builder, 1),
        total = emitIndex(builder, count);
  Value row = gpu::BlockIdOp::create(builder, Dimension::y);
  row = arith::MulIOp::create(builder, row, emitIndex(builder, columns));
  Value block = arith::AddIOp::create(
      builder, row, gpu::BlockIdOp::create(builder, Dimension::x));
  Block &inside = encloseRest(scf::IfOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, block, total),
      /*withElseRegion=*/false));
  renumberBlocks(inside, Dimension::x, block, total);
  renumberBlocks(inside, Dimension::y, zero, one);
  renumberBlocks(inside, Dimension::z, zero, one);
  for (gpu::LaunchFuncOp launch : kernel.launches) {
    builder.setInsertionPoint(launch);
    getGridOperand(launch, Dimension::x).set(emitIndex(builder, columns));
    getGridOperand(launch, Dimension::y).set(emitIndex(builder, rows));
  }
}

/// Launches at most `limit` blocks along `axis`, which stride over the rest.
static void strideAlong(LaunchedKernel &kernel, Dimension axis, int64_t limit) {
  Value count = kernel.addArgument(
      IndexType::get(kernel.function.getContext()),
      [&](ImplicitLocOpBuilder &builder, gpu::LaunchFuncOp launch) {
        OpOperand &blocks = getGridOperand(launch, axis);
        Value wanted = blocks.get();
        blocks.set(
            arith::MinSIOp::create(builder, wanted, emitIndex(builder, limit)));
        return wanted;
      });
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.function.getLoc(),
                                                    &kernel.function.front());
  Value first = gpu::BlockIdOp::create(builder, axis);
  auto loop = scf::ForOp::create(builder, first, count,
                                 gpu::GridDimOp::create(builder, axis));
  Block &inside = encloseRest(loop);
  renumberBlocks(inside, axis, loop.getInductionVar(), count);
  // The next turn uses the same shared memory.
  builder.setInsertionPoint(inside.getTerminator());
  if (hasBarrier(kernel.function))
    gpu::BarrierOp::create(builder);
}

/// Whether the grid is one of indices, which only the kernel's own body reads.
static bool canRenumber(LaunchedKernel &kernel) {
  bool isReadElsewhere = false;
  walkWithCallees(kernel.function, [&](Operation *op) {
    isReadElsewhere |=
        isa<gpu::BlockIdOp, gpu::GridDimOp, gpu::GlobalIdOp>(op) &&
        !kernel.function->isAncestor(op);
  });
  return !isReadElsewhere &&
         llvm::all_of(kernel.launches, [](gpu::LaunchFuncOp launch) {
           return launch.getGridSizeX().getType().isIndex();
         });
}

void vulkan::fitGrid(LaunchedKernel &kernel) {
  auto [x, y, z] = kernel.mostBlocks;
  if (std::max({x, y, z}) <= maxWorkgroups || !canRenumber(kernel))
    return;
  kernel.function.removeKnownGridSizeAttr();
  if (kernel.isGridFixed && y == 1 && z == 1 &&
      x <= maxWorkgroups * maxWorkgroups)
    return foldRow(kernel, x);
  int64_t limit = maxWorkgroups;
  if (auto promised = dyn_cast_if_present<IntegerAttr>(
          findHardwareFact(kernel.function, "max_blocks")))
    limit = std::max<int64_t>(limit,
                              promised.getValue().getLimitedValue(INT32_MAX));
  for (auto [axis, most] : llvm::enumerate(kernel.mostBlocks))
    if (most > limit)
      strideAlong(kernel, static_cast<Dimension>(axis), limit);
}
