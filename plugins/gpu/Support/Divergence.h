// Where the threads of a block may take different paths.

#ifndef GRAFT_GPU_SUPPORT_DIVERGENCE_H
#define GRAFT_GPU_SUPPORT_DIVERGENCE_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Whether `op` is an scf.forall mapped to threads, lanes, warps or warpgroups.
bool isThreadForall(mlir::Operation *op);

/// Whether `op` is an scf.forall mapped to blocks.
bool isBlockForall(mlir::Operation *op);

/// The nearest op around `op` that decides, by a value computed from the
/// thread's id, whether or how often `op` runs; null if there is none.
mlir::Operation *findThreadDependentControl(mlir::Operation *op);

} // namespace graft

#endif // GRAFT_GPU_SUPPORT_DIVERGENCE_H
