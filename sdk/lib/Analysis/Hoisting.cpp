#include "graft/Analysis/Hoisting.h"

#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace graft;

/// Whether control may never get past `op`.
static bool mayNotReturn(Operation *op) {
  auto check = [](Operation *nested) {
    bool isUnknown = !isa<MemoryEffectOpInterface>(nested) &&
                     !nested->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
    StringRef name = nested->getName().getStringRef();
    return (isUnknown && name != "gpu.barrier") || name == "cf.assert"
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->walk(check).wasInterrupted();
}

DenseSet<Operation *> graft::findUnconditionalOps(LoopLikeOpInterface loop) {
  DenseSet<Operation *> found;
  for (Operation &op : loop.getLoopRegions().front()->front()) {
    if (mayNotReturn(&op))
      break;
    found.insert(&op);
  }
  return found;
}

void graft::hoistInvariantOps(RewriterBase &rewriter, LoopLikeOpInterface loop,
                              bool checksMeaning) {
  DenseSet<Operation *> certain;
  if (isa<scf::WhileOp>(*loop) || isKnownToIterate(loop))
    certain = findUnconditionalOps(loop);
  auto isOutside = [&](Value value) {
    return loop.isDefinedOutsideOfLoop(value);
  };
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return isOutside(value); },
      [&](Operation *op, Region *) {
        // The operands come first, since mayTrap costs far more.
        return llvm::all_of(op->getOperands(), isOutside) && isPure(op) &&
               (!checksMeaning || certain.contains(op) || !mayTrap(op));
      },
      [&](Operation *op, Region *) { rewriter.moveOpBefore(op, loop); });
}
