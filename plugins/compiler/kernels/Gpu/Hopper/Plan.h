// The choices for a contraction's kernel on Hopper.
//
// A slab is 64 deep. In shared memory it is made of panels, whose lines have
// 128 bytes and are swizzled. An input whose depth is contiguous has one panel,
// with a line for each row or column. Any other has a panel for each 64 rows or
// columns, with a line for each depth.

#ifndef GRAFT_KERNELS_GPU_HOPPER_PLAN_H
#define GRAFT_KERNELS_GPU_HOPPER_PLAN_H

#include "Gpu/Contraction/Plan.h"

namespace graft::hopper {

constexpr int64_t elementBytes = 2, lineBytes = 128,
                  lineLength = lineBytes / elementBytes;
/// A swizzle repeats after 8 lines, and must start at a multiple of that.
constexpr int64_t swizzleBytes = 8 * lineBytes;
/// One `wgmma` is so many threads' work, on so many rows and so deep.
constexpr int64_t warpgroupSize = 128, wgmmaRows = 64, wgmmaDepth = 16;
constexpr int64_t barrierBytes = 8;

/// A factor's input as the tensor memory accelerator (TMA) sees it.
struct TensorView {
  struct Dimension {
    enum Role : uint8_t { Across, Depth, Batch };

    Role role;
    /// In elements. Only the last dimension's extent may be dynamic.
    int64_t extent, stride;
    /// Of a dimension of the batch.
    unsigned loop = 0;
  };

  bool isAlongDepth() const { return dimensions[0].role == Dimension::Depth; }

  mlir::Value buffer;
  int64_t offset = 0;
  /// From the contiguous one out.
  llvm::SmallVector<Dimension> dimensions;
};

/// What a schedule asks for. A size of 0 is left to the generator.
struct Options {
  static Result<Options> read(const Target &target);

  std::array<int64_t, 2> tile = {};
  int64_t stages = 2, cluster = 1, blocks = 0;
  bool hasProducer = true, usesParity = true;
};

struct Plan : gemm::Plan {
  /// Refuses what the hardware or its TMA cannot take, and what needs split-K.
  static Result<Plan> make(const Kernel &kernel, const Options &options,
                           const Target &target);

  /// Warpgroups that multiply. Each has an equal share of the tile's rows.
  int64_t getConsumers() const { return sides[0].tile > wgmmaRows ? 2 : 1; }
  int64_t getBlockSize() const {
    return (getConsumers() + hasProducer) * warpgroupSize;
  }
  int64_t getSlabBytes(int side) const { return sides[side].tile * lineBytes; }
  int64_t getStageBytes() const { return getSlabBytes(0) + getSlabBytes(1); }
  /// Room to align, the stages, and two barriers for each.
  int64_t getDynamicBytes() const {
    return swizzleBytes + stages * (getStageBytes() + 2 * barrierBytes);
  }

  std::array<TensorView, 2> views;
  int64_t slabs = 0;
  /// Blocks with neighbouring rows, each of which loads a part of the right
  /// factor for all.
  int64_t cluster = 1;
  bool hasProducer = true, usesParity = true;
};

/// Emits the launch before the kernel's last op.
mlir::Operation *emitLaunch(const Kernel &kernel, const Plan &plan);

} // namespace graft::hopper

#endif // GRAFT_KERNELS_GPU_HOPPER_PLAN_H
