// Gives the best known contractions their names, which schedules match by.

#include "Tensors/Builder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace graft::onnx {

/// Whether the body adds the product of two floats, which it may widen first.
static bool isSumOfProducts(linalg::GenericOp op) {
  Block &body = *op.getBody();
  auto isArgument = [&](Value value, unsigned number) {
    if (auto widened = value.getDefiningOp<arith::ExtFOp>())
      value = widened.getIn();
    return value == body.getArgument(number);
  };
  auto sum = body.getTerminator()->getOperand(0).getDefiningOp<arith::AddFOp>();
  auto product = sum ? sum.getRhs().getDefiningOp<arith::MulFOp>() : nullptr;
  return product && body.getNumArguments() == 3 &&
         sum.getLhs() == body.getArgument(2) &&
         isArgument(product.getLhs(), 0) && isArgument(product.getRhs(), 1);
}

/// Null, unless an OpT of the same operands has the same maps.
template <typename OpT>
static Operation *tryNamed(linalg::GenericOp generic, unsigned numLoops,
                           ArrayRef<NamedAttribute> attributes = {}) {
  if (generic.getNumLoops() != numLoops)
    return nullptr;
  OpBuilder builder(generic);
  auto named =
      OpT::create(builder, generic.getLoc(), generic.getResultTypes(),
                  generic.getInputs(), generic.getOutputs(), attributes);
  if (named.getIndexingMapsArray() == generic.getIndexingMapsArray())
    return named;
  named.erase();
  return nullptr;
}

/// The same, for an op whose first operand is read through a 2-D window. The
/// loops of its rows and of the window's start at `rows` and at `numLoops` - 2.
template <typename OpT>
static Operation *tryWindowed(linalg::GenericOp generic, unsigned numLoops,
                              unsigned rows) {
  AffineMap map = generic.getIndexingMapsArray().front();
  if (map.getNumDims() != numLoops || map.getNumResults() != 4)
    return nullptr;
  auto getSteps = [&](unsigned first) {
    SmallVector<int64_t> point(numLoops);
    point[first] = point[first + 1] = 1;
    return mlir::Builder(map.getContext())
        .getI64TensorAttr(ArrayRef<int64_t>(map.compose(point)).take_back(2));
  };
  return tryNamed<OpT>(
      generic, numLoops,
      {{"strides", getSteps(rows)}, {"dilations", getSteps(numLoops - 2)}});
}

Operation *raiseToNamedOp(Operation *op) {
  auto generic = cast<linalg::GenericOp>(op);
  if (!isSumOfProducts(generic))
    return op;
  Operation *named = tryNamed<linalg::MatmulOp>(generic, 3);
  if (!named)
    named = tryNamed<linalg::BatchMatmulOp>(generic, 4);
  if (!named)
    named = tryWindowed<linalg::Conv2DNchwFchwOp>(generic, 7, 2);
  if (!named)
    named = tryWindowed<linalg::DepthwiseConv2DNchwChwOp>(generic, 6, 1);
  if (!named)
    return op;
  op->erase();
  return named;
}

} // namespace graft::onnx
