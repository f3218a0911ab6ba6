// What keeps a kernel's accesses in order once many threads run it.

#ifndef GRAFT_GPU_MAPPING_ORDERING_H
#define GRAFT_GPU_MAPPING_ORDERING_H

#include "Mapping/Distribution.h"

#include "llvm/ADT/SetVector.h"

namespace graft {

struct Ordering {
  /// The ops outside the foralls that only the first thread may run.
  llvm::SmallVector<mlir::Operation *> serial;
  /// The ops that a barrier must follow.
  llvm::SetVector<mlir::Operation *> synced;
};

/// Adds to `ordering` what `launch` needs to keep its meaning when its thread
/// foralls are distributed over a block of `dims`.
Outcome completeOrdering(mlir::gpu::LaunchOp launch, Dims dims,
                         Ordering &ordering, const Target &target);

} // namespace graft

#endif // GRAFT_GPU_MAPPING_ORDERING_H
