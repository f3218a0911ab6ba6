// Threads of a block that compute one element of a reduction together.

#ifndef GRAFT_KERNELS_GPU_TEAMS_H
#define GRAFT_KERNELS_GPU_TEAMS_H

#include "Gpu/Grid.h"
#include "Reduction.h"

namespace graft {

/// A block is `count` teams of `size` threads. Both are powers of two.
struct Teams {
  using Values = Kernel::Values;

  int64_t getThreads() const { return count * size; }

  /// The team of a thread, and its rank within that.
  mlir::Value emitTeam(const IndexBuilder &index, mlir::Value thread) const;
  mlir::Value emitRank(const IndexBuilder &index, mlir::Value thread) const;

  /// Merges the `values` of each team. Every thread of the block must reach
  /// this, and those of rank 0 get the result.
  Values emitMerge(const IndexBuilder &index, Grid &grid,
                   const Reduction &reduction, Values values) const;

  int64_t count = 1, size = 1;
  /// Whether neighbouring threads are of different teams.
  bool areInterleaved = false;
  /// 0 if there are no shuffles. Otherwise it divides the block.
  int64_t warpSize = 0;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_TEAMS_H
