// What crosses from the host to a kernel: bare pointers and scalars.
//
// graft-sink-into-launches, before gpu-kernel-outlining, leaves the host no
// access to a buffer: a copy or a store becomes a launch, and each launch
// computes the views and the scalars that it uses.
//
// graft-expand-kernel-arguments, after it, passes a buffer of dynamic shape as
// one of rank 0, followed by an index for each dynamic extent.

#ifndef GRAFT_LOWERING_GPU_KERNELBOUNDARY_H
#define GRAFT_LOWERING_GPU_KERNELBOUNDARY_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace graft {

/// A launch of `blocks` blocks, or of one if that is null. Leaves `builder` in
/// its body.
mlir::gpu::LaunchOp createLaunch(mlir::ImplicitLocOpBuilder &builder,
                                 mlir::Value blocks, int64_t threads);

} // namespace graft

#endif // GRAFT_LOWERING_GPU_KERNELBOUNDARY_H
