// An elementwise op that reads across the direction in which it writes.

#ifndef GRAFT_KERNELS_GPU_TRANSPOSE_H
#define GRAFT_KERNELS_GPU_TRANSPOSE_H

#include "Gpu/Grid.h"

namespace graft {

/// Transposes square tiles of some inputs in shared memory, so that both the
/// reads and the writes of a warp are consecutive.
class Transpose {
public:
  /// Nothing if `kernel` would not gain by it, or the tiles do not fit.
  static std::optional<Transpose>
  match(const Kernel &kernel, llvm::ArrayRef<mlir::OpFoldResult> sizes,
        int64_t threads, int64_t sharedBytes);

  mlir::gpu::LaunchOp emit(const IndexBuilder &index, const Kernel &kernel,
                           llvm::ArrayRef<mlir::OpFoldResult> sizes,
                           int64_t maxBlocks) const;

private:
  /// The body's arguments for those inputs.
  Kernel::Values transposed;
  /// The loop of their last dimension, and that of the init's.
  unsigned readLoop = 0, writeLoop = 0;
  /// How many rows of a tile a block takes at once.
  int64_t rows = 0;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_TRANSPOSE_H
