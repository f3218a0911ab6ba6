// Whether a consumer can run on each tile that a loop produces.

#ifndef GRAFT_LINALG_CONSUMERS_CONSUMERPLAN_H
#define GRAFT_LINALG_CONSUMERS_CONSUMERPLAN_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace graft {

struct ConsumerPlan {
  /// Outermost first. Only the last may be an scf.forall.
  llvm::SmallVector<mlir::LoopLikeOpInterface> nest;
  /// For each operand of the consumer that is a result of the nest, the op in
  /// the last loop that inserts its tiles. Null for the others.
  llvm::SmallVector<mlir::OffsetSizeAndStrideOpInterface> insertions;
  /// The tile of each loop of the consumer; null where no insertion has it.
  Target::Sizes offsets, sizes;
  /// Whether the nest writes a tile more than once.
  bool repeats = false;
  /// The ops behind the nest that compute the other operands, in order. They
  /// use nothing of the nest but the sizes of its results.
  llvm::SmallVector<mlir::Operation *> prerequisites;
};

/// `loop` is in the block of `consumer`, which uses a result of it.
Result<ConsumerPlan> planConsumerFusion(mlir::linalg::LinalgOp consumer,
                                        mlir::Operation *loop,
                                        const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_CONSUMERS_CONSUMERPLAN_H
