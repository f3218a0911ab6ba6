// Which tensor owns which buffer.
//
// A tensor either owns a buffer that no other tensor has, or borrows one that
// outlives it and that nothing writes, such as a constant's. Some operands take
// their tensor's buffer: the destination of a write, and whatever goes into a
// loop or out of a block. Only an owner's last use may do that.

#ifndef GRAFT_LOWERING_REFERENCE_OWNERSHIP_H
#define GRAFT_LOWERING_REFERENCE_OWNERSHIP_H

#include "mlir/IR/BuiltinOps.h"

namespace graft::reference {

/// Whether the result of `op` is its first operand in another type.
bool isView(mlir::Operation *op);

/// Whether `op` only passes tensors on, as a loop, a branch or a call does.
bool isControlFlow(mlir::Operation *op);

/// Whether the result of `op` borrows memory that never changes.
bool readsConstantMemory(mlir::Operation *op);

/// Gives a copy (bufferization.alloc_tensor) to each operand that may not take
/// its tensor's buffer, and frees (bufferization.dealloc_tensor) each buffer
/// that nothing takes. Every op may then write its destination in place.
void separateOwners(mlir::ModuleOp module);

} // namespace graft::reference

#endif // GRAFT_LOWERING_REFERENCE_OWNERSHIP_H
