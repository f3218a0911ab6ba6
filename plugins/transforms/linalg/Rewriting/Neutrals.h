// Constants to pad with, and whether they leave an accumulator as it is.

#ifndef GRAFT_LINALG_REWRITING_NEUTRALS_H
#define GRAFT_LINALG_REWRITING_NEUTRALS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// The constant that has all of `type`'s bits clear; for a complex type, as
/// `complex.constant` takes it. Null if the type has none.
mlir::Attribute getZeroElement(mlir::Type type);

/// Creates `value`, a constant of `type` or `#ub.poison`.
mlir::Value createElement(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Type type, mlir::Attribute value);

/// Zero, one, the lowest value, the highest value and all ones, each for every
/// operand of `op`; null for a type that has no constants.
llvm::SmallVector<llvm::SmallVector<mlir::Attribute>>
listPaddingCandidates(mlir::linalg::LinalgOp op);

/// Whether `value` is `accumulator`, combined with neutral constants only.
bool isUnchanged(mlir::Value value, mlir::Value accumulator);

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_NEUTRALS_H
