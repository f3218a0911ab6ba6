// Moves allocations out of a loop or a branch. Their extents are then computed
// even if the payload would have skipped them, so that must be harmless.

#ifndef GRAFT_LOWERING_GPU_HOISTER_H
#define GRAFT_LOWERING_GPU_HOISTER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace graft {

/// Hoists from the blocks of one op to just in front of it.
class Hoister {
public:
  explicit Hoister(mlir::Operation *op) : op(op), builder(op->getLoc(), op) {}

  /// Hoists the globals, and the allocations whose extents can be. Erases the
  /// deallocations.
  void hoistAllocations();

  /// `value` in front of the op, or null if it cannot be computed there. From a
  /// block that may not run, it is a copy whose operands are kept in the domain
  /// that the host computes with, so the caller must compare the two.
  mlir::Value hoist(mlir::Value value);

  /// Likewise for an extent that `user` needs. It is never negative.
  mlir::Value hoistExtent(mlir::Value extent, mlir::Block &user);

private:
  bool maySkip(mlir::Block &block) const;
  mlir::Value clampAtZero(mlir::Value value);
  llvm::SmallVector<mlir::Value> getSafeOperands(mlir::Operation *step);
  mlir::LogicalResult copyAffine(mlir::Operation *step);
  mlir::LogicalResult speculate(mlir::Operation *step);

  mlir::Operation *op;
  mlir::ImplicitLocOpBuilder builder;
  mlir::IRMapping copies;
  /// The analysis of bounds takes every view's extents to be at least zero,
  /// which those of a speculated one need not be.
  bool hasSpeculatedView = false;
};

} // namespace graft

#endif // GRAFT_LOWERING_GPU_HOISTER_H
