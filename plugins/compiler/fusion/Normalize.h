// Puts a function on tensors into the form that fusion works on.

#ifndef GRAFT_FUSION_NORMALIZE_H
#define GRAFT_FUSION_NORMALIZE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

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
  /// The same, with an attribute exactly where the type has a static extent.
  Sizes getTyped(mlir::OpBuilder &builder, mlir::Value tensor) const;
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

/// Whether each index of `op` is a loop of its own, or 0.
bool hasPlainMaps(mlir::linalg::LinalgOp op);

/// Whether the operands of `op` give each of its loops an extent.
bool hasKnownLoops(mlir::linalg::LinalgOp op);

/// Whether the elementwise `op` only fills, copies, transposes or broadcasts.
bool isDataMovement(mlir::linalg::LinalgOp op);

/// A tensor may be a buffer's contents, so no read moves past such an op.
bool mayWriteMemory(mlir::Operation *op);

/// The attributes that a linalg.generic keeps when it stands for `op`.
llvm::SmallVector<mlir::NamedAttribute>
getOwnAttributes(mlir::linalg::LinalgOp op);

/// The body of `function` and those of its loops and branches, wherever a
/// region is one block. Inner ones come first, so that a rewrite of each in
/// turn may erase ops.
llvm::SmallVector<mlir::Block *>
collectFusibleBlocks(mlir::Operation *function);

/// Whether `block` is the body of a function. Other blocks are left to one-shot
/// bufferization, which can only update in place what an init says it can.
bool isTopLevel(mlir::Block &block);

/// Whether an elementwise op gives `tensor`.
bool isComputed(mlir::Value tensor);

/// A linalg.generic before `op`, with no inputs and the shape of its result.
mlir::linalg::GenericOp createGenerator(
    mlir::RewriterBase &rewriter, TensorSizes &sizes, mlir::Operation *op,
    llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::ValueRange indices)>
        element);

/// Erases the ops of `block` that nothing needs.
void eraseDeadOps(mlir::RewriterBase &rewriter, mlir::Block &block);

/// Makes Linalg ops of the splats, pads and tensor.generate ops of `block`, and
/// gives each reduction a copy of its init, just before it.
void normalize(mlir::RewriterBase &rewriter, mlir::Block &block,
               TensorSizes &sizes);

} // namespace graft

#endif // GRAFT_FUSION_NORMALIZE_H
