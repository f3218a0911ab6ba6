#include "graft/Backend/Lowered.h"

#include "mlir/IR/BuiltinTypes.h"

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

LogicalResult graft::checkFixedVectors(Operation *root, StringRef machine) {
  auto isScalable = [](Type type) {
    return type
        .walk([](VectorType vector) {
          return WalkResult(failure(vector.isScalable()));
        })
        .wasInterrupted();
  };
  auto check = [&](Operation *op) -> WalkResult {
    if (op->getName().getStringRef() != "llvm.intr.vscale" &&
        llvm::none_of(op->getResultTypes(), isScalable))
      return WalkResult::advance();
    return emitError(op->getLoc(), "cannot lower a scalable vector for ")
           << machine << ", which has none; use fixed sizes";
  };
  return failure(root->walk(check).wasInterrupted());
}
