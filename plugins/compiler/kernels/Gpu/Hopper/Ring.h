// The slabs in shared memory, and the barriers by which they are handed over.
//
//   producer:  wait for `empty`, expect the bytes at `full`, start the copies
//   consumers: wait for `full`, multiply, arrive at `empty`
//
// A block numbers its slabs on from one tile to the next, so the copies for a
// tile start during the epilogue of the one before. Slab `n` is in stage
// `n % stages`, and in phase `n / stages` of its barriers.

#ifndef GRAFT_KERNELS_GPU_HOPPER_RING_H
#define GRAFT_KERNELS_GPU_HOPPER_RING_H

#include "Gpu/Contraction/Block.h"
#include "Gpu/Hopper/Instructions.h"

namespace graft::hopper {

/// `slab` is an i32, and other numbers are indices.
class Ring {
public:
  /// Emits the start of the kernel, up to where all may use the barriers.
  /// `rank` is the block's in its cluster.
  Ring(const gemm::TileBuilder &tile, const Plan &plan, mlir::Value rank);

  /// For one thread. The slab is of `tile`, at `step` along the depth.
  void load(const gemm::TileBuilder &tile, mlir::Value step,
            mlir::Value slab) const;

  /// For every consumer, which first calls `open`.
  void open() const;
  Values multiply(mlir::Value slab, mlir::Value firstRow,
                  mlir::ValueRange sums) const;
  /// The products of the slab must have ended.
  void release(mlir::Value slab) const;

  /// For every thread. A block may not exit while another can still reach it.
  void close() const;

  mlir::Value add(mlir::Value a, int64_t b) const;

private:
  /// `base`, and `bytes` for each stage before that of `slab`.
  mlir::Value locate(mlir::Value base, mlir::Value slab, int64_t bytes) const;
  void acquire(mlir::Value barrier, mlir::Value slab, bool isEmpty) const;
  mlir::Value narrow(mlir::Value index) const;

  const IndexBuilder &index;
  const Plan &plan;
  Instructions ptx;
  mlir::Value rank, lane, stages, full, empty;
  std::array<mlir::Value, 2> maps;
};

} // namespace graft::hopper

#endif // GRAFT_KERNELS_GPU_HOPPER_RING_H
