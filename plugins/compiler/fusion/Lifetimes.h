// Which uses of a tensor may take over its buffer.

#ifndef GRAFT_FUSION_LIFETIMES_H
#define GRAFT_FUSION_LIFETIMES_H

#include "mlir/IR/Block.h"

namespace graft {

/// Whether `op` is a Linalg op on dense tensors, whose body uses other tensors
/// only to read elements and extents.
bool isAssignableStructured(mlir::Operation *op);

struct Lifetimes {
  explicit Lifetimes(mlir::Block &block);

  /// For a tensor, the use after which nothing reads it or a view of it.
  llvm::DenseMap<mlir::Value, mlir::OpOperand *> lastUses;
  /// For a tensor, a use that copies it to an argument that nothing else
  /// touches, and where it can therefore lie from the start.
  llvm::DenseMap<mlir::Value, mlir::OpOperand *> outputs;

  bool isLast(mlir::OpOperand &use) const {
    return lastUses.lookup(use.get()) == &use;
  }
};

} // namespace graft

#endif // GRAFT_FUSION_LIFETIMES_H
