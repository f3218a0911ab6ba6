// The rewrites of structured.fold_views, which visits a block's ops in order.

#ifndef GRAFT_FUSION_VIEWS_VIEWFOLDER_H
#define GRAFT_FUSION_VIEWS_VIEWFOLDER_H

#include "Normalize.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {

/// A tensor as a collapse of `base`.
struct Collapse {
  /// Looks through the reshapes before `tensor`, as far as they only merge.
  static Collapse trace(mlir::Value tensor, unsigned depth = 0);
  static Collapse identity(mlir::Value tensor);

  bool mergesAny() const;

  mlir::Value base;
  /// For each dimension, those of `base` in it, but for any of extent 1.
  llvm::SmallVector<llvm::SmallVector<unsigned, 2>> dims;
};

class ViewFolder {
public:
  ViewFolder(mlir::RewriterBase &rewriter, TensorSizes &sizes,
             int64_t maxPieces)
      : rewriter(rewriter), sizes(sizes), maxPieces(maxPieces) {}

  void visit(mlir::Operation *op);

private:
  using LinalgOp = mlir::linalg::LinalgOp;
  /// The extents into which a loop or a dimension is split; none if it is not.
  using Factors = llvm::SmallVector<mlir::OpFoldResult, 2>;
  using Splits = llvm::SmallVector<Factors>;

  /// How many ops a rewrite looks back through.
  static constexpr unsigned maxDepth = 16;

  // FoldViews.cpp
  void remember(LinalgOp op);
  void replace(mlir::Operation *op, mlir::ValueRange values);
  LinalgOp dropUnusedResults(LinalgOp op);
  /// The op of `tensor`, if it may be computed again here.
  LinalgOp findProducer(mlir::Value tensor) const;
  /// The same, if it is elementwise, and nothing is lost by taking it from its
  /// other users, or from the kernel of a reduction before it.
  LinalgOp findMovable(mlir::Value tensor, bool isOnlyUse) const;
  mlir::linalg::GenericOp createLike(LinalgOp op, mlir::ValueRange inputs,
                                     mlir::ValueRange inits,
                                     llvm::ArrayRef<mlir::AffineMap> maps,
                                     llvm::ArrayRef<mlir::utils::IteratorType>);

  // Reshapes.cpp
  void foldReshapes(LinalgOp op);
  void raiseExpansion(mlir::tensor::ExpandShapeOp op);
  /// Replaces a reshape that undoes earlier ones, and says whether it did.
  bool cancelReshapes(mlir::Operation *op);
  mlir::Value reshapeUnits(mlir::Value tensor, mlir::Value like);
  Splits chooseSplits(LinalgOp op);
  bool isWorthSplitting(LinalgOp op, mlir::OpOperand &input,
                        const Collapse &collapse) const;
  mlir::Operation *splitLoops(LinalgOp op, const Splits &loops, unsigned depth);
  Collapse refine(mlir::Value tensor, const Splits &dims, unsigned depth);
  mlir::Value expand(mlir::Value tensor, const Splits &dims, bool isOnlyUse,
                     unsigned depth);

  // Slices.cpp
  void raiseSlice(mlir::tensor::ExtractSliceOp op, unsigned depth);
  void foldInsertions(mlir::tensor::InsertSliceOp last);
  void foldConcat(mlir::Operation *op, mlir::ValueRange pieces, int64_t dim);
  mlir::Value emitElement(mlir::OpBuilder &builder, mlir::Value tensor,
                          mlir::ValueRange indices, bool isOnlyUse,
                          int64_t &budget);

  // Tables.cpp
  /// Replaces `op` with an earlier one that is the same, and says if it did.
  bool shareTable(LinalgOp op);

  mlir::RewriterBase &rewriter;
  TensorSizes &sizes;
  int64_t maxPieces;
  /// The Linalg ops since the last op that may write to memory, past which no
  /// read moves, and whether each is a reduction or computes on from one.
  llvm::DenseMap<mlir::Operation *, bool> recent;
  /// The ops whose results only tensor.extract reads, by their first input and
  /// type.
  llvm::DenseMap<std::pair<mlir::Value, mlir::Type>, mlir::linalg::GenericOp>
      tables;
  llvm::DenseSet<mlir::Operation *> shared;
};

} // namespace graft

#endif // GRAFT_FUSION_VIEWS_VIEWFOLDER_H
