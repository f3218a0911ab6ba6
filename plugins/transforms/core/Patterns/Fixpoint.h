// Rewriting to a fixed point, within limits.

#ifndef GRAFT_CORE_PATTERNS_FIXPOINT_H
#define GRAFT_CORE_PATTERNS_FIXPOINT_H

#include "graft/Analysis/Patterns.h"

namespace graft {

struct FixpointOptions {
  bool appliesCse = false;
  /// Passes over the target, and rewrites in each.
  int64_t maxIterations = mlir::GreedyRewriteConfig::kNoLimit;
  int64_t maxNumRewrites = mlir::GreedyRewriteConfig::kNoLimit;
};

class Fixpoint {
public:
  explicit Fixpoint(mlir::RewritePatternSet patterns);
  Fixpoint(const Fixpoint &) = delete;

  /// Rewrites the ops in `target` until nothing matches. Fails at the limits in
  /// `options`, and at limits of its own that no useful patterns reach.
  mlir::LogicalResult reach(mlir::Operation *target,
                            const FixpointOptions &options,
                            mlir::RewriterBase::Listener &listener);

private:
  /// The rewrites that are left for the present target.
  int64_t budget = 0;
  SoundPatterns patterns;
};

} // namespace graft

#endif // GRAFT_CORE_PATTERNS_FIXPOINT_H
