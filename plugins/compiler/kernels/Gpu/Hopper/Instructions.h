// Hopper's instructions, as inline PTX. MLIR's own ops for them become that
// too, but cannot tie a slab's `wgmma`s to one set of registers.

#ifndef GRAFT_KERNELS_GPU_HOPPER_INSTRUCTIONS_H
#define GRAFT_KERNELS_GPU_HOPPER_INSTRUCTIONS_H

#include "Gpu/Hopper/Plan.h"

namespace graft::hopper {

using gemm::Values;

/// An address in shared memory, a coordinate and a count are each an i32.
struct Instructions {
  mlir::Value get(int64_t number) const;

  /// These are for the target, and docs/cuda.md defines them. A tensor map has
  /// a box of `lines` lines, and gives its generic address.
  void declareCluster(int64_t blocks) const;
  mlir::Value declareTensorMap(int number, const TensorView &view,
                               int64_t lines) const;

  void prefetch(mlir::Value map) const;
  /// Copies a box to this block, or with a `cluster` to each of its blocks.
  void load(mlir::Value target, mlir::Value map, mlir::ValueRange coordinates,
            mlir::Value barrier, int64_t cluster) const;

  void initBarrier(mlir::Value barrier, int64_t arrivals) const;
  /// Makes those initializations visible to TMA and to the cluster.
  void fenceBarriers() const;
  void arrive(mlir::Value barrier) const;
  void arriveExpecting(mlir::Value barrier, int64_t bytes) const;
  /// At the barrier of the block of this rank, if `cluster` has such a block.
  void arriveAt(mlir::Value barrier, mlir::Value rank, int64_t cluster) const;
  /// For the end of the last phase that had this parity.
  void wait(mlir::Value barrier, mlir::Value parity) const;
  void arriveAndWait(mlir::Value barrier) const;
  void syncCluster() const;

  /// The value of the warp's first lane, which ptxas then knows to be uniform.
  mlir::Value broadcast(mlir::Value value) const;
  /// LLVM neither hoists nor shares what depends on this.
  mlir::Value readThreadId() const;
  /// An i1 that holds for one lane of the warp, the same each time.
  mlir::Value elect() const;
  void setRegisters(int64_t count, bool increases) const;

  /// Starts the products of a warpgroup's part of a slab, and waits for those
  /// of the slab before. `panels` are the addresses of both factors.
  Values multiply(const Plan &plan, std::array<mlir::Value, 2> panels,
                  mlir::ValueRange sums) const;
  /// Waits for the last slab's.
  Values finish(mlir::ValueRange sums) const;

  mlir::OpBuilder &builder;
  mlir::Location loc;
};

} // namespace graft::hopper

#endif // GRAFT_KERNELS_GPU_HOPPER_INSTRUCTIONS_H
