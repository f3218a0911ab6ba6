#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

// Generated from MulToShift.td: the op's class and its registration.
#include "MulToShift.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::MulToShiftOp::applyToOne(TransformRewriter &rewriter,
                                      arith::MulIOp mul, ResultList &results,
                                      Target &target) {
  APInt factor;
  if (!matchPattern(mul.getRhs(), m_ConstantInt(&factor)) ||
      !factor.isPowerOf2())
    return target.refuse("expected a constant power of two on the right");

  Value amount = createScalarOrSplatConstant(
      rewriter, mul.getLoc(), mul.getType(), int64_t{factor.logBase2()});
  results.push_back(
      rewriter.replaceOpWithNewOp<arith::ShLIOp>(mul, mul.getLhs(), amount));
  return Outcome::success();
}
