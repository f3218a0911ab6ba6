// What One-Shot Bufferize assumes of the tensors that end a loop's body.

#ifndef GRAFT_BUFFERIZATION_LOOPRESULTS_H
#define GRAFT_BUFFERIZATION_LOOPRESULTS_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace graft {

/// The analysis takes each argument of the "before" region for a buffer of its
/// own, but copies nothing that the "after" region yields to it. This copies
/// the yielded tensors that may share a buffer with another, or with one from
/// outside the loop.
void separateYieldedTensors(mlir::RewriterBase &rewriter,
                            mlir::scf::WhileOp loop);

/// A forall's inserts happen at once, but become copies in a row. This copies
/// each source that may lie in a shared output which an earlier insert writes.
void separateInsertedTensors(
    mlir::RewriterBase &rewriter, mlir::scf::ForallOp loop,
    const mlir::bufferization::BufferizationOptions &options);

} // namespace graft

#endif // GRAFT_BUFFERIZATION_LOOPRESULTS_H
