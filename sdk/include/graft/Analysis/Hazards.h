// What can go wrong when a structured op runs extra iterations, or reads its
// buffers at another time.

#ifndef GRAFT_ANALYSIS_HAZARDS_H
#define GRAFT_ANALYSIS_HAZARDS_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// The divisor of an integer division, or the exponent of an integer power,
/// which divides when it is negative. Null for any other op.
mlir::OpOperand *getTrappingOperand(mlir::Operation *op);

/// Whether `value` is a constant with which no such op traps.
bool isSafeDivisor(mlir::Value value);

/// Whether two ranked memrefs provably overlap, or may in a function that has
/// the attribute `graft.may_alias`.
bool areTakenToOverlap(mlir::Value a, mlir::Value b);

/// Refuses if one iteration of `op` provably writes memory that another reaches
/// through a second operand.
Outcome requireNoProvableOverlap(mlir::linalg::LinalgOp op,
                                 const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_HAZARDS_H
