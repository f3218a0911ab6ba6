// How values lie in memory.

#ifndef GRAFT_TYPES_H
#define GRAFT_TYPES_H

#include <cstdint>

namespace mlir {
class Type;
} // namespace mlir

namespace graft {

/// The bytes from one element of a buffer to the next: a power of two, so 1 for
/// `i1`, 4 for `i24` and 16 for `vector<3xf32>`. An `index` takes 8, and so
/// does whatever is no number, complex number or vector.
int64_t getElementBytes(mlir::Type element);

} // namespace graft

#endif // GRAFT_TYPES_H
