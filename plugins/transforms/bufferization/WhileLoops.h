// What One-Shot Bufferize assumes of the tensors that a while loop carries.

#ifndef GRAFT_BUFFERIZATION_WHILELOOPS_H
#define GRAFT_BUFFERIZATION_WHILELOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace graft {

/// The analysis takes each argument of the "before" region for a buffer of its
/// own, but copies nothing that the "after" region yields to it. This copies
/// the yielded tensors that may share a buffer with another, or with one from
/// outside the loop.
void separateYieldedTensors(mlir::RewriterBase &rewriter,
                            mlir::scf::WhileOp loop);

} // namespace graft

#endif // GRAFT_BUFFERIZATION_WHILELOOPS_H
