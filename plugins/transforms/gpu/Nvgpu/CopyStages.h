// The two stages of a loop whose copies run ahead.
//
// With a depth of d, an iteration of the new loop runs the late ops of
// iteration i, and then the early ops of iteration i + d. So an early op
// overtakes the late ops of its own iteration, and of the d - 1 before it.

#ifndef GRAFT_GPU_NVGPU_COPYSTAGES_H
#define GRAFT_GPU_NVGPU_COPYSTAGES_H

#include "graft/Analysis/LoopDependences.h"
#include "graft/Target.h"

namespace graft {

class CopyStages {
public:
  /// `loop` has `trips` iterations of `step`, and a body with no regions that
  /// computes all that it yields.
  static Result<CopyStages> get(mlir::scf::ForOp loop, int64_t step,
                                int64_t trips, int64_t depth,
                                const Target &target);

  bool isEarly(mlir::Operation *op) const { return early.contains(op); }

  /// Whether a copy that starts before the loop may still be under way at its
  /// entry.
  bool mayInheritCopy() const;

  /// Whether the early ops can run past the last iteration unnoticed, if their
  /// copies write zeros.
  bool canOverrun() const;

  /// Adds the barriers that keep the threads in order once the stages are
  /// apart.
  void addBarriers(mlir::RewriterBase &rewriter);

private:
  CopyStages(mlir::scf::ForOp loop, int64_t trips, int64_t depth);

  void findEarlyOps();
  Outcome checkOrder(const Target &target) const;
  bool lateStageNeedsBarriers() const;
  bool needsBarrierBetweenStages() const;

  mutable mlir::scf::ForOp loop;
  int64_t trips, depth;
  /// The body as it was, which the dependences index.
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::DenseSet<mlir::Operation *> early;
  llvm::SmallVector<Dependence> dependences;
};

} // namespace graft

#endif // GRAFT_GPU_NVGPU_COPYSTAGES_H
