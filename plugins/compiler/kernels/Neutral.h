// What partial results start from. MLIR's neutral element of a float sum is
// +0.0, which turns a sum of -0.0 into +0.0; -0.0 leaves every number as it is.

#ifndef GRAFT_KERNELS_NEUTRAL_H
#define GRAFT_KERNELS_NEUTRAL_H

#include "mlir/IR/Builders.h"

namespace graft {

/// The sum of no terms, for a number or a vector: 0 or -0.0.
mlir::Value emitEmptySum(mlir::OpBuilder &builder, mlir::Location loc,
                         mlir::Type type);

/// createNeutralElement, but emitEmptySum for a sum.
mlir::Value emitNeutralElement(mlir::OpBuilder &builder, mlir::Location loc,
                               mlir::Operation *combiner);

} // namespace graft

#endif // GRAFT_KERNELS_NEUTRAL_H
