// Whether code may run where the payload would not have run it, as it does once
// it is hoisted out of a loop that turns out to be empty.

#ifndef GRAFT_ANALYSIS_SPECULATION_H
#define GRAFT_ANALYSIS_SPECULATION_H

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/VectorInterfaces.h"

namespace graft {

/// Whether `op`, or an op in it, may divide by zero, reach outside a tensor or
/// a buffer, or never end, for all that is known of its operands. MLIR calls
/// many such ops speculatable: `tensor.extract` and `arith.floordivsi`, for
/// example.
bool mayTrap(mlir::Operation *op);

/// Whether every lane of `transfer` provably lies in its tensor or buffer, in
/// the dimensions that `in_bounds` does not vouch for.
bool hasNoLaneOutOfBounds(mlir::VectorTransferOpInterface transfer);

/// Whether `index` is provably at least zero.
bool isNonNegative(mlir::OpFoldResult index);

/// Whether the body of `loop` provably runs whenever the loop does.
bool isKnownToIterate(mlir::LoopLikeOpInterface loop);

/// The number of iterations, if it is static. MLIR's own count is zero for a
/// range that does not fit in a signed counter.
std::optional<uint64_t> getExactTripCount(mlir::LoopLikeOpInterface loop);

} // namespace graft

#endif // GRAFT_ANALYSIS_SPECULATION_H
