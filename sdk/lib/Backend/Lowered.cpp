#include "graft/Backend/Lowered.h"

using namespace mlir;

LogicalResult graft::checkLowered(Operation *root, ArrayRef<StringRef> dialects,
                                  StringRef where, StringRef target) {
  Operation *leftOver = nullptr;
  auto isCast = [](Operation *op) {
    return llvm::is_contained({"builtin.unrealized_conversion_cast",
                               "bufferization.to_tensor",
                               "bufferization.to_buffer"},
                              op->getName().getStringRef());
  };
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root &&
        !llvm::is_contained(dialects, op->getName().getDialectNamespace()) &&
        (!leftOver || (isCast(leftOver) && !isCast(op))))
      leftOver = op;
  });
  if (!leftOver)
    return success();
  return emitError(leftOver->getLoc(), "cannot lower '")
         << leftOver->getName() << "' " << where
         << ": no stage of the config converted it to " << target;
}
