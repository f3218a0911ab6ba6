// What is provable of indices and extents, by MLIR's ValueBoundsConstraintSet.
//
// Its own queries enter loops and branches that may never run, and believe what
// holds there: from an earlier `scf.for 0 to %n` they learn that `%n` is
// positive. They also follow a chain of ops to its end, which takes quadratic
// time. These take no facts from such code, and look at a few hundred values.

#ifndef GRAFT_ANALYSIS_BOUNDS_H
#define GRAFT_ANALYSIS_BOUNDS_H

#include "mlir/Interfaces/ValueBoundsOpInterface.h"

namespace graft {

using Bounds = mlir::ValueBoundsConstraintSet;

/// Whether the comparison holds wherever both sides are defined.
bool isProvable(const Bounds::Variable &left,
                Bounds::ComparisonOperator relation,
                const Bounds::Variable &right);

/// A bound that `variable` may reach. It need not be the tightest.
std::optional<int64_t> findConstantBound(mlir::presburger::BoundType kind,
                                         const Bounds::Variable &variable);

/// `a - b`, if that is provably a constant.
std::optional<int64_t> findDifference(mlir::Value a, mlir::Value b);

} // namespace graft

#endif // GRAFT_ANALYSIS_BOUNDS_H
