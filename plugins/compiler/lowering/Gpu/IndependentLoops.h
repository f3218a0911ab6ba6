// Finds the sequential loops on buffers whose iterations may run at once.

#ifndef GRAFT_LOWERING_GPU_INDEPENDENTLOOPS_H
#define GRAFT_LOWERING_GPU_INDEPENDENTLOOPS_H

#include "mlir/Interfaces/LoopLikeInterface.h"

namespace graft {

/// Whether no iteration of `loop`, an scf.for or an affine.for, touches what
/// another writes, once each has its own copy of the allocations that this adds
/// to `scratch`.
bool areIterationsIndependent(
    mlir::LoopLikeOpInterface loop,
    llvm::SmallVectorImpl<mlir::Operation *> &scratch);

} // namespace graft

#endif // GRAFT_LOWERING_GPU_INDEPENDENTLOOPS_H
