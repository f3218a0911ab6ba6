// Which elementwise ops are computed inside which other ops.

#ifndef GRAFT_FUSION_PLAN_H
#define GRAFT_FUSION_PLAN_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

struct FusionPlan {
  /// Takes time in proportion to the size of `block`, and does not change it.
  FusionPlan(mlir::Block &block, bool inlinesPads);

  /// The Linalg ops whose results are stored, last first.
  llvm::SmallVector<mlir::linalg::LinalgOp> roots;
  /// A producer, a root that computes it, and the map from the root's loops to
  /// the producer's. The loops of a reshape are its result's dimensions.
  llvm::DenseSet<
      std::tuple<mlir::Operation *, mlir::Operation *, mlir::AffineMap>>
      inlined;
  /// For a root, the producers whose results it also stores for later ops, each
  /// with its map.
  llvm::DenseMap<
      mlir::Operation *,
      llvm::SmallVector<std::pair<mlir::linalg::LinalgOp, mlir::AffineMap>>>
      exports;
  /// For each op, how many ops before it may write to memory. A tensor may be
  /// a buffer's contents, so no read moves past one of those.
  llvm::DenseMap<mlir::Operation *, unsigned> epochs;
};

/// The indices of the source of `op` for those of its result, if it is a
/// reshape that only adds or drops dimensions of extent 1. Otherwise null.
mlir::AffineMap getUnitReshapeMap(mlir::Operation *op);

/// The point of its producer's loops that gives `result` at `indices`. Null
/// unless that is such a reshape, or an elementwise op.
mlir::AffineMap getProducerLoops(mlir::OpResult result,
                                 mlir::AffineMap indices);

} // namespace graft

#endif // GRAFT_FUSION_PLAN_H
