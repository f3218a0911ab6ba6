// Whether accesses of one buffer reach different elements.

#ifndef GRAFT_ANALYSIS_ELEMENTS_H
#define GRAFT_ANALYSIS_ELEMENTS_H

#include "mlir/Interfaces/VectorInterfaces.h"

namespace graft {

/// Whether different indices of `memref` are different memory, as they are not
/// in a sliding window. Strides that come from a caller at run time are
/// trusted.
bool hasDistinctElements(mlir::Value memref);

/// Whether `a` and `b` provably transfer different elements of one memref.
bool areDisjointTransfers(mlir::VectorTransferOpInterface a,
                          mlir::VectorTransferOpInterface b);

} // namespace graft

#endif // GRAFT_ANALYSIS_ELEMENTS_H
