// Threads of a block that compute one element of a reduction together.

#ifndef GRAFT_KERNELS_GPU_THREADGROUPS_H
#define GRAFT_KERNELS_GPU_THREADGROUPS_H

#include "Gpu/Grid.h"
#include "Reduction.h"

namespace graft {

/// A block is `count` groups of `size` threads. Both are powers of two.
struct ThreadGroups {
  using Values = Kernel::Values;

  int64_t getThreads() const { return count * size; }

  /// The group of a thread, and its rank within that.
  mlir::Value emitGroup(const IndexBuilder &index, mlir::Value thread) const;
  mlir::Value emitRank(const IndexBuilder &index, mlir::Value thread) const;

  /// Merges the `values` of each group. Every thread of the block must reach
  /// this, and those of rank 0 get the result.
  Values emitMerge(const IndexBuilder &index, Grid &grid,
                   const Reduction &reduction, Values values) const;

  int64_t count = 1, size = 1;
  /// Whether neighbouring threads are of different groups.
  bool areInterleaved = false;
  /// 0 if there are no shuffles. Otherwise it divides the block.
  int64_t warpSize = 0;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_THREADGROUPS_H
