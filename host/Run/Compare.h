// Whether two runs gave the same numbers.

#ifndef GRAFT_HOST_RUN_COMPARE_H
#define GRAFT_HOST_RUN_COMPARE_H

#include "graft/Backend/Array.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace graft {

/// The relative error that reordering the arithmetic in `payload` may cause:
/// that of the least precise float that it computes.
double getTolerance(mlir::Operation *payload);

/// Whether `array` has an element that is neither NaN nor infinite.
bool hasFiniteElement(const Array &array);

/// Says how many elements differ, and which differs most; empty if none does.
/// Integers must be equal. A float may be off by `tolerance` times the sum of
/// its expected magnitude and the array's typical one, since a sum that cancels
/// keeps the error of its terms.
std::string describeDifference(const Array &got, const Array &expected,
                               double tolerance);

} // namespace graft

#endif // GRAFT_HOST_RUN_COMPARE_H
