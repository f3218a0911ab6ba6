// Threads of a block that compute one element of a reduction together.

#ifndef GRAFT_KERNELS_GPU_THREADGROUPS_H
#define GRAFT_KERNELS_GPU_THREADGROUPS_H

#include "Gpu/Grid.h"

namespace graft {

/// How many neighbouring threads should read neighbouring elements.
constexpr int64_t coalescedThreads = 32;

/// The least power of two that covers `count`, but no more than `limit`.
int64_t cover(std::optional<int64_t> count, int64_t limit);

/// The numbers `threads`, `warp_size`, `max_blocks` and `shared_bytes` of a
/// transform op, within the hardware facts.
struct BlockLimits {
  static Result<BlockLimits> read(const Target &target, IntRange threads);

  /// Takes fewer threads, until each can have `bytes` of shared memory.
  void fitShared(int64_t bytes);

  /// `threads` is a power of two, and `warpSize` is 32, or 0 for no shuffles.
  int64_t threads = 1, warpSize = 0, maxBlocks = 1, sharedBytes = 0;
};

/// A block is `count` groups of `size` threads. Both are powers of two.
struct ThreadGroups {
  using Values = Kernel::Values;

  using Merge = llvm::function_ref<Values(mlir::ValueRange, mlir::ValueRange)>;

  /// Sets the rest, given `size` and the number of groups in all.
  void fill(std::optional<int64_t> total, const BlockLimits &limits);

  int64_t getThreads() const { return count * size; }

  /// The group of a thread, and its rank within that.
  mlir::Value emitGroup(const IndexBuilder &index, mlir::Value thread) const;
  mlir::Value emitRank(const IndexBuilder &index, mlir::Value thread) const;

  /// Merges the `values` of each group. Every thread of the block must reach
  /// this, and those of rank 0 get the result.
  Values emitMerge(const IndexBuilder &index, Grid &grid, Values values,
                   Merge merge) const;
  /// The same, but all threads get the result, and it may be within a loop.
  Values emitAllReduce(const IndexBuilder &index, Grid &grid, Values values,
                       Merge merge) const;

  int64_t count = 1, size = 1;
  /// Whether neighbouring threads are of different groups.
  bool areInterleaved = false;
  /// 0 if there are no shuffles. Otherwise it divides the block.
  int64_t warpSize = 0;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_THREADGROUPS_H
