#include "Counter.h"
#include "Unroll/Unrolling.h"
#include "graft/Analysis/AffineRules.h"

#include "mlir/IR/IRMapping.h"

#include "Unroll.ops.inc"

using namespace mlir;
using namespace graft;

/// Appends `factor - 1` copies of the body to it, each continuing from the one
/// before.
static LoopLikeOpInterface repeatBody(RewriterBase &rewriter,
                                      LoopLikeOpInterface loop, int64_t factor,
                                      Advance advance) {
  Block *body = &loop->getRegion(0).front();
  Operation *yield = body->getTerminator();
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(body->without_terminator()));
  Value counter = body->getArgument(0);
  bool isCounterUsed = !counter.use_empty();
  SmallVector<Value> carried(yield->getOperands());
  rewriter.setInsertionPoint(yield);
  for (int64_t copy = 1; copy < factor; ++copy) {
    IRMapping mapping;
    mapping.map(body->getArguments().drop_front(), carried);
    if (isCounterUsed)
      mapping.map(counter, advance(counter, copy));
    for (Operation *op : ops)
      rewriter.clone(*op, mapping);
    for (auto [value, yielded] : llvm::zip(carried, yield->getOperands()))
      value = mapping.lookupOrDefault(yielded);
  }
  rewriter.modifyOpInPlace(yield, [&] { yield->setOperands(carried); });
  return loop;
}

Outcome ops::UnrollOp::applyToOne(TransformRewriter &rewriter, Operation *op,
                                  ResultList &, Target &target) {
  GRAFT_TRY(int64_t factor,
            target.readNamedInt("factor", IntRange::positive()));
  GRAFT_CHECK(requireForLoop(op, target));
  GRAFT_CHECK(requireNoAffineUser(op->getResults(), target));
  return unroll(rewriter, op, factor, repeatBody, target);
}
