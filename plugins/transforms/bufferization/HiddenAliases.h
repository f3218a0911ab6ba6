// The aliases that One-Shot Analysis does not see, across calls and globals.

#ifndef GRAFT_BUFFERIZATION_HIDDENALIASES_H
#define GRAFT_BUFFERIZATION_HIDDENALIASES_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::bufferization {
class OneShotAnalysisState;
} // namespace mlir::bufferization

namespace graft {

/// The analysis takes each result of a call for a writable buffer of its own,
/// unless it aliases an argument. It also takes a tensor that is loaded from a
/// global to stay as it is, though it is the global's own buffer. What is true
/// shows only in a finished analysis, so the next one has to be told.
class HiddenAliases {
public:
  HiddenAliases(mlir::RewriterBase &rewriter, mlir::Operation *root)
      : rewriter(rewriter), root(root) {}
  ~HiddenAliases();

  /// Adds the aliases found so far to `analysis`, which has yet to run.
  void tell(mlir::bufferization::OneShotAnalysisState &analysis) const;

  /// Finds aliases in the finished `analysis`, and copies each loaded tensor
  /// that a store would change. True if the analysis must run again.
  bool learn(const mlir::bufferization::OneShotAnalysisState &analysis);

private:
  bool markReadOnly(mlir::Value result);

  mlir::RewriterBase &rewriter;
  mlir::Operation *root;
  llvm::SetVector<std::pair<mlir::Value, mlir::Value>> aliases;
  /// For each read-only result, an opaque tensor for it to alias.
  llvm::MapVector<mlir::Value, mlir::Value> markers;
};

} // namespace graft

#endif // GRAFT_BUFFERIZATION_HIDDENALIASES_H
