// The hardware facts that the GPU generators go by; docs/hardware.md has the
// keys.

#ifndef GRAFT_KERNELS_GPU_HARDWARE_H
#define GRAFT_KERNELS_GPU_HARDWARE_H

#include "graft/Target.h"

namespace graft {

struct GpuHardware {
  /// From the facts on the ops around the target.
  static Result<GpuHardware> read(const Target &target);
  /// From `facts` alone.
  static Result<GpuHardware> read(const Target &target,
                                  mlir::DictionaryAttr facts);

  int64_t warpSize = 32, maxBlocks = INT32_MAX;
  /// A block's shared memory: what its launch need not ask for, and all of it.
  int64_t staticSharedBytes = INT64_MAX, maxSharedBytes = INT64_MAX;
  /// The types of the factors that `mma.sync` takes, 32 bytes deep.
  llvm::SmallVector<mlir::Type, 2> mmaTypes;
  bool hasAsyncCopy = false;
};

/// Target::readNamedInt, for a number that a fact stands in for if it is
/// absent.
Result<int64_t> readNamedIntOr(const Target &target, llvm::StringRef name,
                               IntRange range, int64_t fact);

} // namespace graft

#endif // GRAFT_KERNELS_GPU_HARDWARE_H
