// A kernel cannot allocate, so control flow gets its buffers before it runs.

#ifndef GRAFT_LOWERING_GPU_CARRIEDBUFFERS_H
#define GRAFT_LOWERING_GPU_CARRIEDBUFFERS_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Gives each buffer that a loop carries or a branch yields, which was a
/// tensor, one fixed place. No allocation then outlives its iteration, so all
/// can be made ahead. Reports a result whose extents are not known before `op`
/// runs.
mlir::LogicalResult pinCarriedBuffers(mlir::Operation *op);

} // namespace graft

#endif // GRAFT_LOWERING_GPU_CARRIEDBUFFERS_H
