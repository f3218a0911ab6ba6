// Chooses the buffer in which each tensor of a block lies.

#ifndef GRAFT_FUSION_BUFFERPLACEMENT_H
#define GRAFT_FUSION_BUFFERPLACEMENT_H

#include "Lifetimes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

namespace graft {

/// Whether each tensor that `op` takes or gives can be a memref.
bool hasBuffers(mlir::Operation *op);

/// The memref type with the shape and elements of `shaped`, and no layout.
mlir::MemRefType getDenseType(mlir::Value shaped);

/// The base of a rewrite that visits the ops of a block in order, and that sets
/// `loc` and the insertion point for each.
class BufferPlacement {
protected:
  using SizeList = llvm::ArrayRef<mlir::OpFoldResult>;
  static constexpr int64_t bufferAlignment = 64;

  BufferPlacement(mlir::RewriterBase &rewriter, mlir::Block &block)
      : rewriter(rewriter), loc(block.getParentOp()->getLoc()),
        lifetimes(block) {}

  /// The buffer of a tensor of another op is only good for the next op, since
  /// one-shot bufferization does not see what reads it.
  mlir::Value getBuffer(mlir::Value tensor);
  llvm::SmallVector<mlir::OpFoldResult> getSizes(mlir::Value tensor);
  mlir::Value copyToDense(mlir::Value buffer);
  /// The buffer to compute `tensor` in. `sizes` matter only if they are
  /// dynamic.
  mlir::Value getDestination(mlir::Value tensor, SizeList sizes,
                             bool mustBeDense = false);
  /// The view of `whole` for a `piece` that starts at `offset` along `dim`.
  mlir::Value getPart(mlir::Value whole, int64_t dim, mlir::OpFoldResult offset,
                      mlir::Value piece, SizeList sizes);
  /// The buffer in which an op turns `init` into `result`.
  mlir::Value update(mlir::OpOperand &init, mlir::Value result,
                     bool keepsContents);
  /// Gives the result of `op` a `view` of its source's buffer; false if the
  /// source has none.
  bool setView(mlir::Operation *op,
               llvm::function_ref<mlir::Value(mlir::Value)> view);

  mlir::RewriterBase &rewriter;
  mlir::Location loc;
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
  /// The tensors that share their buffers with none that is still needed.
  llvm::DenseSet<mlir::Value> owned;
  /// The uses whose tensors lie in place already.
  llvm::DenseSet<mlir::OpOperand *> placed;

private:
  mlir::Value allocate(mlir::MemRefType type, SizeList sizes);
  /// Where the last user of a tensor would like to find it; null if anywhere.
  mlir::Value findDestination(mlir::OpOperand &use, SizeList sizes,
                              bool mustBeDense);
  mlir::Value findUncollapsed(mlir::tensor::CollapseShapeOp collapse,
                              SizeList sizes);

  Lifetimes lifetimes;
  /// Buffers that were chosen ahead of their tensors' ops.
  llvm::DenseMap<mlir::Value, mlir::Value> destinations;
};

} // namespace graft

#endif // GRAFT_FUSION_BUFFERPLACEMENT_H
