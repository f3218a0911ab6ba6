#include "graft/Analysis/Legality.h"

#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include "Interchange.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::InterchangeOp::applyToOne(TransformRewriter &rewriter,
                                       linalg::GenericOp op,
                                       ResultList &results, Target &target) {
  GRAFT_TRY(Target::Ints order, target.readNamedInts("iterator_interchange"));
  if (!order.empty()) {
    if (order.size() != op.getNumLoops())
      return target.refuse("expected an interchange of " +
                           Twine(op.getNumLoops()) + " loops, got " +
                           Twine(order.size()));
    GRAFT_CHECK(requirePermutation(order, target));
    GRAFT_CHECK(requireLegalLoopOrder(op, order, target));
    // It works in place, and asks for no more than a permutation.
    (void)linalg::interchangeGenericOp(rewriter, op,
                                       llvm::to_vector_of<unsigned>(order));
  }
  results.push_back(op);
  return Outcome::success();
}
