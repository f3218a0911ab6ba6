// MLIR's rewrite patterns and folds, kept from the input that they get wrong.

#ifndef GRAFT_ANALYSIS_PATTERNS_H
#define GRAFT_ANALYSIS_PATTERNS_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace graft {

/// A set of patterns in which each of MLIR's that is known to be unsound has a
/// guard, so that it does not match where it would change the meaning. Folds
/// are guarded likewise. Other input gets the IR that MLIR's driver gives.
/// docs/patterns.md has the list.
class SoundPatterns {
public:
  SoundPatterns() = default;
  /// With `fold`, ops are folded too; a config's own choice is ignored.
  explicit SoundPatterns(mlir::RewritePatternSet patterns, bool fold = true);

  /// As applyPatternsGreedily: rewrites the ops in the regions of `op`, and
  /// fails if that does not converge.
  mlir::LogicalResult applyWithin(mlir::Operation *op,
                                  mlir::GreedyRewriteConfig config = {}) const;

  /// As applyOpPatternsGreedily.
  mlir::LogicalResult applyTo(llvm::ArrayRef<mlir::Operation *> ops,
                              mlir::GreedyRewriteConfig config = {}) const;

private:
  mlir::FrozenRewritePatternSet frozen;
};

/// The canonicalization patterns of every loaded dialect, for SoundPatterns.
mlir::RewritePatternSet
collectCanonicalizationPatterns(mlir::MLIRContext *context);

/// What the pass `canonicalize` does to `op`, with the guards. A caller with
/// many ops should build `patterns` once.
void canonicalize(mlir::Operation *op, const SoundPatterns &patterns);
void canonicalize(mlir::Operation *op);

/// If `op` is a transfer with a mask operand that MLIR's lowering would apply
/// to the wrong lanes, rewrites it to an equal one that has the mask's layout.
void alignWithMask(mlir::RewriterBase &rewriter, mlir::Operation *op);

} // namespace graft

#endif // GRAFT_ANALYSIS_PATTERNS_H
