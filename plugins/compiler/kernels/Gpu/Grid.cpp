#include "Gpu/Grid.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;

Result<Kernel> graft::findHostKernel(linalg::LinalgOp op,
                                     const Target &target) {
  if (op->getParentOfType<gpu::LaunchOp>() ||
      op->getParentOfType<gpu::GPUModuleOp>())
    return target.refuse("expected an op outside kernels");
  if (op->getParentOfType<linalg::LinalgOp>())
    return target.refuse("expected an op outside other Linalg ops; write the "
                         "inner one as loops");
  return Kernel::around(op, target);
}

static Grid createGrid(const IndexBuilder &index, Value count, int64_t threads,
                       int64_t maxBlocks, bool isPerThread) {
  OpBuilder &builder = index.builder;
  int64_t perBlock = isPerThread ? threads : 1;
  Value one = index.get(1), step = index.get(perBlock);
  Value blocks = index.min(index.ceilDiv(count, step), index.get(maxBlocks));
  Grid grid;
  grid.launch = gpu::LaunchOp::create(builder, index.loc, blocks, one, one,
                                      index.get(threads), one, one);
  builder.setInsertionPointToStart(&grid.launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder, index.loc));

  grid.item = index.mul(grid.launch.getBlockIds().x, step);
  if (isPerThread)
    grid.item = index.add(grid.item, grid.launch.getThreadIds().x);
  std::optional<int64_t> known = getConstantIntValue(count);
  grid.repeats = !known || llvm::divideCeilSigned(*known, perBlock) > maxBlocks;
  if (grid.repeats) {
    auto loop =
        scf::ForOp::create(builder, index.loc, grid.item, count,
                           index.mul(grid.launch.getGridSize().x, step));
    grid.item = loop.getInductionVar();
    builder.setInsertionPointToStart(loop.getBody());
  } else if (*known % perBlock != 0) {
    auto guard =
        scf::IfOp::create(builder, index.loc, index.isLess(grid.item, count));
    builder.setInsertionPointToStart(guard.thenBlock());
  }
  return grid;
}

Grid Grid::overThreads(const IndexBuilder &index, Value count, int64_t threads,
                       int64_t maxBlocks) {
  if (std::optional<int64_t> known = getConstantIntValue(count))
    threads = std::clamp<int64_t>(*known, 1, threads);
  return createGrid(index, count, threads, maxBlocks, /*isPerThread=*/true);
}

Grid Grid::overBlocks(const IndexBuilder &index, Value count, int64_t threads,
                      int64_t maxBlocks) {
  return createGrid(index, count, threads, maxBlocks, /*isPerThread=*/false);
}

Value Grid::addShared(ArrayRef<int64_t> shape, Type element) {
  auto space = gpu::AddressSpaceAttr::get(launch.getContext(),
                                          gpu::AddressSpace::Workgroup);
  return launch.addWorkgroupAttribution(
      MemRefType::get(shape, element, AffineMap(), space), launch.getLoc());
}
