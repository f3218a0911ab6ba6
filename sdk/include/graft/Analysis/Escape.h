// Uses of a memref after which no analysis of memrefs sees all accesses.

#ifndef GRAFT_ANALYSIS_ESCAPE_H
#define GRAFT_ANALYSIS_ESCAPE_H

#include "mlir/IR/Value.h"

namespace graft {

/// Whether `use` turns the buffer's address into a value of another kind, such
/// as an integer, a pointer or a descriptor.
bool exposesAddress(mlir::OpOperand &use);

/// Whether the owner of `use` may store the memref itself: it writes, but does
/// not access that buffer.
bool mayStoreMemRef(mlir::OpOperand &use);

} // namespace graft

#endif // GRAFT_ANALYSIS_ESCAPE_H
