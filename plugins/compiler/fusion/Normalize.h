// Puts a function on tensors into the form that fusion works on.

#ifndef GRAFT_FUSION_NORMALIZE_H
#define GRAFT_FUSION_NORMALIZE_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// The extents of tensors, as values that do not keep their producers alive.
class TensorSizes {
public:
  using Sizes = llvm::SmallVector<mlir::OpFoldResult>;

  /// Learns those of the results of `op`, after those of its operands.
  void learn(mlir::RewriterBase &rewriter, mlir::Operation *op);
  /// Replaces each tensor.dim in `op` of a tensor that it has learnt.
  void resolve(mlir::RewriterBase &rewriter, mlir::Operation *op) const;

  Sizes get(mlir::OpBuilder &builder, mlir::Value tensor) const;
  /// A tensor.empty of the type and the extents of `tensor`.
  mlir::Value createEmptyLike(mlir::OpBuilder &builder,
                              mlir::Value tensor) const;

private:
  llvm::DenseMap<mlir::Value, Sizes> known;
};

/// Whether `op` is a Linalg op on tensors whose body has no effects.
bool isPureStructured(mlir::Operation *op);

/// Whether each iteration of `op` has one element of each init to itself, and
/// each element an iteration.
bool isElementwiseWrite(mlir::linalg::LinalgOp op);

/// Erases the ops of `block` that nothing needs.
void eraseDeadOps(mlir::RewriterBase &rewriter, mlir::Block &block);

/// Makes Linalg ops of the splats, pads and tensor.generate ops of `block`, and
/// gives each reduction a copy of its init, just before it.
void normalize(mlir::RewriterBase &rewriter, mlir::Block &block,
               TensorSizes &sizes);

} // namespace graft

#endif // GRAFT_FUSION_NORMALIZE_H
