// Whether a config left only what a target can compile.

#ifndef GRAFT_BACKEND_LOWERED_H
#define GRAFT_BACKEND_LOWERED_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Names the first op within `root` that is of none of `dialects`. Casts are
/// only the trace of such an op, so they are named last. The message is "cannot
/// lower 'op' WHERE: no stage of the config converted it to TARGET".
inline llvm::LogicalResult
checkLowered(mlir::Operation *root, llvm::ArrayRef<llvm::StringRef> dialects,
             llvm::StringRef where, llvm::StringRef target) {
  mlir::Operation *leftOver = nullptr;
  auto isCast = [](mlir::Operation *op) {
    return llvm::is_contained({"builtin.unrealized_conversion_cast",
                               "bufferization.to_tensor",
                               "bufferization.to_buffer"},
                              op->getName().getStringRef());
  };
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (op != root &&
        !llvm::is_contained(dialects, op->getName().getDialectNamespace()) &&
        (!leftOver || (isCast(leftOver) && !isCast(op))))
      leftOver = op;
  });
  if (!leftOver)
    return llvm::success();
  return mlir::emitError(leftOver->getLoc(), "cannot lower '")
         << leftOver->getName() << "' " << where
         << ": no stage of the config converted it to " << target;
}

} // namespace graft

#endif // GRAFT_BACKEND_LOWERED_H
