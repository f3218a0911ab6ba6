// A launch of one dimension, and how its blocks or threads share out work.

#ifndef GRAFT_KERNELS_GPU_GRID_H
#define GRAFT_KERNELS_GPU_GRID_H

#include "Loops.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace graft {

/// Kernel::around, for an op that is not within a GPU kernel already.
Result<Kernel> findHostKernel(mlir::linalg::LinalgOp op, const Target &target);

struct Grid {
  /// Each leaves the builder where it runs once for every `item` below `count`:
  /// in one thread, or in all the threads of one block.
  static Grid overThreads(const IndexBuilder &index, mlir::Value count,
                          int64_t threads, int64_t maxBlocks);
  static Grid overBlocks(const IndexBuilder &index, mlir::Value count,
                         int64_t threads, int64_t maxBlocks);

  /// A buffer that the threads of a block share.
  mlir::Value addShared(llvm::ArrayRef<int64_t> shape, mlir::Type element);

  mlir::gpu::LaunchOp launch;
  mlir::Value item;
  /// Whether a block runs a grid-stride loop, and so reuses its shared memory.
  bool repeats = false;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_GRID_H
