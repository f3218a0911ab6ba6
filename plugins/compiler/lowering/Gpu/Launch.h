// Builds a gpu.launch of one dimension.

#ifndef GRAFT_LOWERING_GPU_LAUNCH_H
#define GRAFT_LOWERING_GPU_LAUNCH_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace graft {

/// A launch of `blocks` blocks, or of one if that is null. Leaves `builder` in
/// its body.
mlir::gpu::LaunchOp createLaunch(mlir::ImplicitLocOpBuilder &builder,
                                 mlir::Value blocks, int64_t threads);

} // namespace graft

#endif // GRAFT_LOWERING_GPU_LAUNCH_H
