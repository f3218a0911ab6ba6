#include "Hoisting/Loops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace graft;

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

void graft::guardLoop(RewriterBase &rewriter, LoopLikeOpInterface loop) {
  rewriter.setInsertionPoint(loop);
  Location loc = loop.getLoc();
  ValueRange results = loop->getResults();
  auto guard = scf::IfOp::create(rewriter, loc, results.getTypes(),
                                 createEntryTest(rewriter, loop),
                                 /*addThenBlock=*/true, !results.empty());
  if (!results.empty()) {
    rewriter.replaceAllUsesWith(results, guard.getResults());
    rewriter.setInsertionPointToStart(guard.elseBlock());
    scf::YieldOp::create(rewriter, loc, loop.getInits());
  }
  rewriter.moveOpBefore(loop, guard.thenBlock(), guard.thenBlock()->end());
  rewriter.setInsertionPointAfter(loop);
  scf::YieldOp::create(rewriter, loc, results);
}

void graft::carryInstead(RewriterBase &rewriter, scf::ForOp loop,
                         BlockArgument argument, Value init, Value yielded,
                         function_ref<Value(Value)> restore) {
  OpResult result = loop.getTiedLoopResult(argument);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  rewriter.modifyOpInPlace(loop, [&] {
    loop.getTiedLoopInit(argument)->set(init);
    loop.getTiedLoopYieldedValue(argument)->set(yielded);
    argument.setType(init.getType());
    result.setType(init.getType());
  });
  rewriter.setInsertionPointAfter(loop);
  Value restored = restore(result);
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(restored); });
}
