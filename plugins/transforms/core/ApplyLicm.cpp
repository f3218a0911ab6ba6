#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

#include "ApplyLicm.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether control may never get past `op`.
static bool mayNotReturn(Operation *op) {
  auto check = [](Operation *nested) {
    bool isUnknown = !isa<MemoryEffectOpInterface>(nested) &&
                     !nested->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
    return isUnknown || nested->getName().getStringRef() == "cf.assert"
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op->walk(check).wasInterrupted();
}

/// The ops of the body that run whenever `loop` does.
static DenseSet<Operation *> findCertainOps(LoopLikeOpInterface loop) {
  DenseSet<Operation *> certain;
  if (!isa<scf::WhileOp>(*loop) && !isKnownToIterate(loop))
    return certain;
  for (Operation &op : loop.getLoopRegions().front()->front()) {
    if (mayNotReturn(&op))
      break;
    certain.insert(&op);
  }
  return certain;
}

Outcome ops::ApplyLicmOp::applyToOne(TransformRewriter &,
                                     LoopLikeOpInterface loop, ResultList &,
                                     Target &target) {
  DenseSet<Operation *> certain = findCertainOps(loop);
  auto isOutside = [&](Value value) {
    return loop.isDefinedOutsideOfLoop(value);
  };
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return isOutside(value); },
      [&](Operation *op, Region *) {
        // The operands come first, since mayTrap costs far more.
        return llvm::all_of(op->getOperands(), isOutside) && isPure(op) &&
               (!target.checksMeaning() || certain.contains(op) ||
                !mayTrap(op));
      },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
  return Outcome::success();
}
