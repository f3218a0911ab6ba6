// Which vector transfers can leave a loop.

#ifndef GRAFT_LINALG_HOISTING_TRANSFERPLANS_H
#define GRAFT_LINALG_HOISTING_TRANSFERPLANS_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace graft {

/// A read that can move in front of its loop.
struct TransferPlan {
  mlir::vector::TransferReadOp read;
  /// The write that updates the same place, and moves behind the loop; or null.
  mlir::vector::TransferWriteOp write;
  /// Whether the lanes that are not stored must get their padding back before
  /// the next iteration. The transfers then have minor identity maps.
  bool restoresPadding = false;
};

/// Plans for the loops of one function, and remembers how it uses its buffers.
class TransferPlanner {
public:
  /// The plans for the reads in the body of `loop`, supposing that it runs.
  llvm::SmallVector<TransferPlan> plan(mlir::LoopLikeOpInterface loop);

private:
  struct BufferUses {
    /// The buffer is a view, or has one.
    bool isViewed = false;
    /// It is an allocation that its users only read and write.
    bool isConfined = false;
  };

  BufferUses getUses(mlir::Value buffer);

  llvm::DenseMap<mlir::Value, BufferUses> uses;
};

} // namespace graft

#endif // GRAFT_LINALG_HOISTING_TRANSFERPLANS_H
