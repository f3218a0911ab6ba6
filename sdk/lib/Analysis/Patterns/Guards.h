// The list of MLIR's unsound patterns and folds.

#ifndef GRAFT_LIB_ANALYSIS_PATTERNS_GUARDS_H
#define GRAFT_LIB_ANALYSIS_PATTERNS_GUARDS_H

#include "mlir/IR/Operation.h"

#pragma GCC visibility push(hidden)
namespace graft {

struct Guard {
  /// The pattern's class in MLIR, with no namespace or template arguments.
  llvm::StringLiteral pattern;
  /// False if the pattern may match the op and get it wrong. It is asked about
  /// every op that the pattern is tried on.
  bool (*admits)(mlir::Operation *);
};

/// The guard that asks `check` about ops of one type, and admits all others.
template <typename OpT, bool (*check)(OpT)>
bool on(mlir::Operation *op) {
  auto typed = mlir::dyn_cast<OpT>(op);
  return !typed || check(typed);
}

llvm::ArrayRef<Guard> getScfGuards();
llvm::ArrayRef<Guard> getLinalgGuards();

/// False if the op's fold would change its meaning, or make invalid IR.
bool admitsFold(mlir::Operation *op);

} // namespace graft
#pragma GCC visibility pop

#endif // GRAFT_LIB_ANALYSIS_PATTERNS_GUARDS_H
