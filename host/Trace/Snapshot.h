// The payload before a step, to tell afterwards what the step changed.

#ifndef GRAFT_HOST_TRACE_SNAPSHOT_H
#define GRAFT_HOST_TRACE_SNAPSHOT_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"

namespace graft {

/// Prints only the children of the root that hold a target, so that a step on
/// one function of many costs as much as that function. A child that the step
/// adds is seen too.
class Snapshot {
public:
  /// With the root among `targets`, or with none, it covers every child.
  Snapshot(mlir::Operation *root, llvm::ArrayRef<mlir::Operation *> targets);

  /// The difference from the payload as it is now.
  std::string diff();

  /// How much text has been printed, as a measure of the cost.
  size_t getPrintedBytes() const { return printedBytes; }

private:
  struct Part {
    std::string title, text;
  };
  Part print(mlir::Operation *op);

  mlir::Operation *root;
  mlir::DictionaryAttr rootAttributes;
  llvm::DenseSet<mlir::Operation *> untouched;
  /// The keys may dangle afterwards, and are only compared.
  llvm::MapVector<mlir::Operation *, Part> parts;
  size_t printedBytes = 0;
};

} // namespace graft

#endif // GRAFT_HOST_TRACE_SNAPSHOT_H
