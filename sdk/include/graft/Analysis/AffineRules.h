// Staying within what the Affine dialect allows of its maps and their operands.

#ifndef GRAFT_ANALYSIS_AFFINERULES_H
#define GRAFT_ANALYSIS_AFFINERULES_H

#include "graft/Target.h"

#include "mlir/IR/PatternMatch.h"

namespace graft {

/// The map of an `affine.apply`, `affine.min` or `affine.max`. Null for any
/// other op, and for none.
mlir::AffineMap getAppliedMap(mlir::Operation *op);

/// Whether each division and remainder in `exprs` is by a positive constant.
bool dividesByConstantsOnly(llvm::ArrayRef<mlir::AffineExpr> exprs);

/// Whether the `affine.apply` ops that compute `index` have any other.
/// Composing their maps is then unsafe, since MLIR's simplifier may lose terms.
bool hasRunTimeDivision(mlir::Value index);

/// Composing affine maps may multiply or divide by a dimension, which MLIR
/// prints but cannot parse; or give an `affine.apply` the counter of an affine
/// loop as a symbol, which does not verify. If `op` has such a map, this
/// rewrites it with symbols alone, or else replaces `op` with arith ops.
void legalizeAffineOp(mlir::RewriterBase &rewriter, mlir::Operation *op);

/// At the end of its scope, legalizes the ops that the rewriter has created or
/// changed meanwhile. ApplyToEach has one for each target.
class AffineLegalizer {
public:
  explicit AffineLegalizer(mlir::RewriterBase &rewriter);
  ~AffineLegalizer();

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

/// An op that needs an affine dimension or symbol, and computes it from one of
/// `values`, or its extents, by pure ops. Null if there is none, and for a
/// value at the top of a function, where any is a symbol.
mlir::Operation *findAffineUser(mlir::ValueRange values);

/// Refuses if there is one, since the replacements of `values` might be
/// neither.
Outcome requireNoAffineUser(mlir::ValueRange values, const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_AFFINERULES_H
