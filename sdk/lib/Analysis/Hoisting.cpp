#include "graft/Analysis/Hoisting.h"

#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace graft;

bool graft::isDefinedIn(Operation *scope, Value value) {
  return scope->isAncestor(value.getParentRegion()->getParentOp());
}

bool graft::mayNotReturn(Operation *op) {
  auto check = [](Operation *nested) {
    // These declare no effects only so that they stay in place.
    bool isUnknown =
        !isa<MemoryEffectOpInterface, gpu::BarrierOp,
             bufferization::AllocTensorOp, bufferization::DeallocTensorOp,
             tensor::ParallelInsertSliceOp>(nested) &&
        !nested->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
    return isUnknown || isa<cf::AssertOp>(nested) ? WalkResult::interrupt()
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

Value graft::createEntryTest(OpBuilder &builder, LoopLikeOpInterface loop,
                             const IRMapping &mapping) {
  Location loc = loop.getLoc();
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  auto predicate = arith::CmpIPredicate::slt;
  SmallVector<Value> bounds;
  if (auto counted = dyn_cast<scf::ForOp>(*loop)) {
    bounds = lookUp({counted.getLowerBound(), counted.getUpperBound()});
    if (counted.getUnsignedCmp())
      predicate = arith::CmpIPredicate::ult;
  } else {
    auto mapped = cast<affine::AffineForOp>(*loop);
    bounds.push_back(
        affine::AffineMaxOp::create(builder, loc, mapped.getLowerBoundMap(),
                                    lookUp(mapped.getLowerBoundOperands())));
    bounds.push_back(
        affine::AffineMinOp::create(builder, loc, mapped.getUpperBoundMap(),
                                    lookUp(mapped.getUpperBoundOperands())));
  }
  return arith::CmpIOp::create(builder, loc, predicate, bounds[0], bounds[1]);
}

void graft::runOnlyIf(RewriterBase &rewriter, Operation *op, Value condition,
                      function_ref<ValueRange()> buildOtherwise) {
  Location loc = op->getLoc();
  rewriter.setInsertionPoint(op);
  auto choice =
      scf::IfOp::create(rewriter, loc, op->getResultTypes(), condition,
                        /*addThenBlock=*/true, bool(buildOtherwise));
  rewriter.replaceAllUsesWith(op->getResults(), choice.getResults());
  if (buildOtherwise) {
    rewriter.setInsertionPointToEnd(choice.elseBlock());
    scf::YieldOp::create(rewriter, loc, buildOtherwise());
  }
  rewriter.setInsertionPointToEnd(choice.thenBlock());
  rewriter.moveOpBefore(op,
                        scf::YieldOp::create(rewriter, loc, op->getResults()));
}

void graft::guardLoop(RewriterBase &rewriter, LoopLikeOpInterface loop) {
  rewriter.setInsertionPoint(loop);
  auto passInits = [&] { return loop.getInits(); };
  runOnlyIf(rewriter, loop, createEntryTest(rewriter, loop),
            loop->getNumResults() ? function_ref<ValueRange()>(passInits)
                                  : nullptr);
}
