// Which elements of a buffer its views and accesses reach.

#ifndef GRAFT_ANALYSIS_ELEMENTS_H
#define GRAFT_ANALYSIS_ELEMENTS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/VectorInterfaces.h"

namespace graft {

/// The dimensions that `view` drops. MLIR tells them by their strides, and so
/// may name a unit dimension that is kept, if those are dynamic.
llvm::SmallBitVector findDroppedDims(mlir::memref::SubViewOp view);

/// Whether different indices of `memref` are different memory, as they are not
/// in a sliding window. Strides that come from a caller at run time are
/// trusted.
bool hasDistinctElements(mlir::Value memref);

/// Whether `first` and `second` are vector transfers, and provably of different
/// elements of one memref.
bool areDisjointTransfers(mlir::Operation *first, mlir::Operation *second);

} // namespace graft

#endif // GRAFT_ANALYSIS_ELEMENTS_H
