#include "Guards.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

/// A pack of a splat folds to a splat, unless the padding is another constant.
static bool hasKnownPadding(linalg::PackOp pack) {
  Value padding = pack.getPaddingValue();
  return !padding || matchPattern(padding, m_Constant());
}

/// `x ^ x` folds to zeros, but no constant has a dynamic shape.
static bool canBeZeros(arith::XOrIOp op) {
  auto type = dyn_cast<ShapedType>(op.getType());
  return !type || type.hasStaticShape() || op.getLhs() != op.getRhs();
}

bool graft::admitsFold(Operation *op) {
  return on<linalg::PackOp, hasKnownPadding>(op) &&
         on<arith::XOrIOp, canBeZeros>(op);
}
