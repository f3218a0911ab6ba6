// Rewriting a copy of an op, so that a late refusal leaves the op untouched.

#ifndef GRAFT_LINALG_REWRITING_TRIAL_H
#define GRAFT_LINALG_REWRITING_TRIAL_H

#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// A copy of the target, just before it, for a rewrite to change or replace.
/// Many of MLIR's rewrites replace their op, which a Rollback cannot undo.
/// Unless the trial is committed, all that it created is erased at its end.
class Trial {
public:
  /// `participle` ends the refusal "expected an op that can be ...".
  Trial(mlir::RewriterBase &rewriter, const Target &target,
        llvm::StringRef participle);

  /// Valid until a rewrite replaces it.
  mlir::Operation *getCopy() const { return copy; }
  template <typename OpT>
  OpT getCopy() const {
    return llvm::cast<OpT>(copy);
  }

  /// Makes a generic of the copy of a structured op; null if it has no such
  /// form.
  mlir::linalg::GenericOp generalizeCopy();

  /// Whether all that was created so far is valid.
  mlir::LogicalResult verify() const { return rollback.verifyCreated(); }

  Outcome refuse() const { return rollback.refuse(target, participle); }

  /// Replaces the target with what the copy has become, cast back to the
  /// target's tensor types. Refuses if that is not valid IR.
  Outcome commit();

private:
  mlir::RewriterBase &rewriter;
  const Target &target;
  llvm::StringRef participle;
  Rollback rollback;
  mlir::Operation *copy;
  /// Uses the copy's results, and so follows their replacements.
  mlir::UnrealizedConversionCastOp user;
};

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_TRIAL_H
