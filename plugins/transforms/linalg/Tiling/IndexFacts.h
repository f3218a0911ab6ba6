// What can be told of the offsets and sizes in a payload.

#ifndef GRAFT_LINALG_TILING_INDEXFACTS_H
#define GRAFT_LINALG_TILING_INDEXFACTS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// How far back the definitions of an index are followed.
inline constexpr unsigned maxIndexDepth = 8;

/// The map from the operands of `op` to its result, or to the candidates of a
/// minimum or maximum. Null for an op that is not such arithmetic.
mlir::AffineMap getFormula(mlir::Operation *op);

/// The operand of `op` that `leaf`, a dimension or a symbol of its formula,
/// stands for.
mlir::Value getLeafOperand(mlir::Operation *op, mlir::AffineExpr leaf);

/// The lower bound and the step of the loop that `value` counts, if any.
std::optional<std::pair<mlir::OpFoldResult, mlir::OpFoldResult>>
getProgression(mlir::Value value);

/// A number that divides every value of `index`; 0 if it is always 0.
int64_t getKnownDivisor(mlir::OpFoldResult index);

/// A number that `index` never exceeds, if one can be found.
std::optional<int64_t> getConstantUpperBound(mlir::OpFoldResult index);

/// False if `loop` of `op` provably has an iteration.
bool mayBeEmpty(mlir::linalg::LinalgOp op, unsigned loop);

} // namespace graft

#endif // GRAFT_LINALG_TILING_INDEXFACTS_H
