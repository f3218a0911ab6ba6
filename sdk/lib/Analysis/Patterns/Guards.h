// The list of MLIR's unsound patterns and folds.

#ifndef GRAFT_LIB_ANALYSIS_PATTERNS_GUARDS_H
#define GRAFT_LIB_ANALYSIS_PATTERNS_GUARDS_H

#include "mlir/IR/PatternMatch.h"

#pragma GCC visibility push(hidden)
namespace graft {

struct Guard {
  /// The pattern's class in MLIR, with no namespace or template arguments. One
  /// that is an op's `canonicalize` method goes by the name of that op.
  llvm::StringLiteral pattern;
  /// False if the pattern may match the op and get it wrong. It is asked about
  /// every op that the pattern is tried on.
  bool (*admits)(mlir::Operation *);
  /// If set, applies the pattern and then corrects what it made.
  mlir::LogicalResult (*applyAndCorrect)(const mlir::RewritePattern &,
                                         mlir::Operation *,
                                         mlir::PatternRewriter &) = nullptr;
};

/// The guard that asks `check` about ops of one type, and admits all others.
template <typename OpT, bool (*check)(OpT)>
bool on(mlir::Operation *op) {
  auto typed = mlir::dyn_cast<OpT>(op);
  return !typed || check(typed);
}

llvm::ArrayRef<Guard> getAffineGuards();
llvm::ArrayRef<Guard> getArithGuards();
llvm::ArrayRef<Guard> getLinalgGuards();
llvm::ArrayRef<Guard> getMaskGuards();
llvm::ArrayRef<Guard> getMemRefGuards();
llvm::ArrayRef<Guard> getScfGuards();
llvm::ArrayRef<Guard> getTensorGuards();
llvm::ArrayRef<Guard> getVectorGuards();
llvm::ArrayRef<Guard> getVectorizationGuards();

/// Whether MLIR can simplify the map of an affine `op`, composed with those
/// that compute its operands.
bool hasDistinctTerms(mlir::Operation *op);

/// Whether MLIR is right about the dimensions that the subviews among the
/// operands of `op` drop.
bool knowsDroppedDims(mlir::Operation *op);

/// False if the op's fold would change its meaning.
bool admitsFold(mlir::Operation *op);

} // namespace graft
#pragma GCC visibility pop

#endif // GRAFT_LIB_ANALYSIS_PATTERNS_GUARDS_H
