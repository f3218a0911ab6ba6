// Taking back what a library call inserted before it failed.

#ifndef GRAFT_ANALYSIS_ROLLBACK_H
#define GRAFT_ANALYSIS_ROLLBACK_H

#include "graft/Target.h"

#include "mlir/IR/PatternMatch.h"

namespace graft {

/// Unless it is committed, erases at the end of its scope every op that was
/// created through the rewriter meanwhile. It does not undo changes to older
/// ops, so make those after commit(). Scopes may nest.
///
/// Until commit() it also holds back errors and warnings, as the reason for
/// refuse().
class Rollback {
public:
  explicit Rollback(mlir::RewriterBase &rewriter);
  ~Rollback();

  /// Keeps what was created.
  void commit();

  /// Visits each op created so far, and the ops in it, until `visit` fails.
  mlir::LogicalResult walkCreated(
      llvm::function_ref<mlir::LogicalResult(mlir::Operation *)> visit) const;

  /// Runs the verifier of each op created so far. Dominance is not checked,
  /// which keeps the time linear in those ops.
  mlir::LogicalResult verifyCreated() const;

  /// The refusal "expected an op that can be <participle>, got 'X'", with the
  /// first error that was held back, if any.
  Outcome refuse(const Target &target, llvm::StringRef participle) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace graft

#endif // GRAFT_ANALYSIS_ROLLBACK_H
