#include "Gpu/Chunks.h"
#include "Gpu/Hardware.h"
#include "Gpu/Transpose.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "LaunchThreads.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::LaunchThreadsOp::applyToOne(TransformRewriter &rewriter,
                                         linalg::LinalgOp op,
                                         ResultList &results, Target &target) {
  GRAFT_TRY(GpuHardware hardware, GpuHardware::read(target));
  GRAFT_TRY(int64_t threads, target.readNamedInt("threads", {1, 1024}));
  GRAFT_TRY(
      int64_t maxBlocks,
      readNamedIntOr(target, "max_blocks", {1, INT32_MAX}, hardware.maxBlocks));
  GRAFT_TRY(int64_t vectorBytes,
            target.readNamedInt("vector_bytes", IntRange::nonNegative()));
  GRAFT_TRY(int64_t sharedBytes,
            target.readNamedInt("shared_bytes", IntRange::nonNegative()));
  sharedBytes = std::min(sharedBytes, hardware.staticSharedBytes);
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));

  rewriter.setInsertionPoint(kernel.getLast());
  IndexBuilder index(rewriter, op.getLoc());
  SmallVector<OpFoldResult> sizes = kernel.emitLoopSizes(rewriter);
  Kernel::Values point(op.getNumLoops());
  if (auto transpose = Transpose::match(kernel, sizes, threads, sharedBytes)) {
    results.push_back(transpose->emit(index, kernel, sizes, maxBlocks));
  } else if (kernel.serialLoops.empty()) {
    Chunks chunks(op, kernel.parallelLoops, sizes, vectorBytes);
    Grid grid =
        Grid::overThreads(index, chunks.emitCount(index), threads, maxBlocks);
    chunks.emit(index, grid.item, point, [&](OpBuilder &inner, ValueRange at) {
      kernel.emitInPlace(inner, at);
      return Kernel::Values();
    });
    results.push_back(grid.launch);
  } else {
    Grid grid = Grid::overThreads(
        index, index.count(kernel.parallelLoops, sizes), threads, maxBlocks);
    index.split(grid.item, kernel.parallelLoops, sizes, point);
    emitSerialLoops(rewriter, kernel, sizes, point);
    results.push_back(grid.launch);
  }
  kernel.erase(rewriter);
  return Outcome::success();
}
