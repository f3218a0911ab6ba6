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
class Rollback final : private mlir::RewriterBase::ForwardingListener {
public:
  explicit Rollback(mlir::RewriterBase &rewriter);
  Rollback(const Rollback &) = delete;
  ~Rollback() override;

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
  void notifyOperationInserted(mlir::Operation *op,
                               mlir::OpBuilder::InsertPoint previous) override;
  void notifyOperationErased(mlir::Operation *op) override;

  /// The created ops that are not nested in another, oldest first.
  llvm::SmallVector<mlir::Operation *> getOutermost() const;

  mlir::RewriterBase &rewriter;
  mlir::OpBuilder::Listener *outer;
  /// Empty once committed.
  std::optional<CapturedDiagnostics> diagnostics;
  /// Each created op that is still alive, with its place in time.
  llvm::DenseMap<mlir::Operation *, size_t> created;
  size_t numCreated = 0;
};

} // namespace graft

#endif // GRAFT_ANALYSIS_ROLLBACK_H
