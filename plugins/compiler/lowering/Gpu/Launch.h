// Builds a gpu.launch of one dimension.

#ifndef GRAFT_LOWERING_GPU_LAUNCH_H
#define GRAFT_LOWERING_GPU_LAUNCH_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace graft {

/// A launch of `blocks` blocks, or of one if that is null. Leaves `builder` in
/// its body.
mlir::gpu::LaunchOp createLaunch(mlir::ImplicitLocOpBuilder &builder,
                                 mlir::Value blocks, int64_t threads);

/// Moves `op` into a launch of one thread. Its results, which must be scalars
/// or vectors, come back through memory.
mlir::gpu::LaunchOp launchInOneThread(mlir::Operation *op);

} // namespace graft

#endif // GRAFT_LOWERING_GPU_LAUNCH_H
