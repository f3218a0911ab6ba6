#include "Neutral.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;

static TypedAttr getEmptySum(Builder &builder, Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return SplatElementsAttr::get(
        vector, Attribute(getEmptySum(builder, vector.getElementType())));
  return isa<FloatType>(type) ? builder.getFloatAttr(type, -0.0)
                              : builder.getZeroAttr(type);
}

Value graft::emitEmptySum(OpBuilder &builder, Location loc, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Attribute part = getEmptySum(builder, complex.getElementType());
    return complex::ConstantOp::create(builder, loc, type,
                                       builder.getArrayAttr({part, part}));
  }
  return arith::ConstantOp::create(builder, loc, getEmptySum(builder, type));
}

Value graft::emitNeutralElement(OpBuilder &builder, Location loc,
                                Operation *combiner) {
  if (isa<arith::AddFOp, complex::AddOp>(combiner))
    return emitEmptySum(builder, loc, combiner->getResult(0).getType());
  return createNeutralElement(builder, loc, combiner);
}
