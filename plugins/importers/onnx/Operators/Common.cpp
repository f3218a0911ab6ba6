#include "Operators/Common.h"

namespace graft::onnx {

Axes getOtherAxes(int64_t rank, ArrayRef<int64_t> axes) {
  Axes others = axesIn(0, rank);
  llvm::erase_if(others,
                 [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  return others;
}

Shape getExtents(Tensor x, ArrayRef<int64_t> axes) {
  Shape extents;
  for (int64_t axis : axes)
    extents.push_back(x.dim(axis));
  return extents;
}

Shape withExtent(Tensor x, int64_t axis, Extent extent) {
  Shape shape(x.getShape());
  if (axis < x.getRank())
    shape[axis] = extent;
  return shape;
}

Scalar readAlong(Tensor x, ArrayRef<int64_t> axes) {
  return x.read(join<Subscripts>(axes));
}

Tensor reduceAxes(Node &node, Combiner combiner, Tensor x,
                  ArrayRef<int64_t> axes, Body body) {
  if (axes.empty())
    return map(x, body);
  return reduce(node, combiner, x.getShape(), getOtherAxes(x.getRank(), axes),
                body);
}

Tensor keepAxes(Tensor reduced, Tensor x, ArrayRef<int64_t> axes) {
  Shape shape(x.getShape());
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (llvm::is_contained(axes, static_cast<int64_t>(axis)))
      extent = 1;
  return reshape(reduced, shape);
}

Tensor findExtreme(Node &node, Combiner combiner, Tensor x, int64_t axis,
                   bool takesLast) {
  Tensor best = reduceAxes(node, combiner, x, axis, [&] { return x.read(); });
  return reduceAxes(
      node, takesLast ? Combiner::Max : Combiner::Min, x, axis, [&] {
        Scalar value = x.read();
        Scalar isBest =
            value == readAlong(best, getOtherAxes(x.getRank(), axis));
        return select(isFloat(x.getType()) ? isBest | isNaN(value) : isBest,
                      index(node, axis).to(DataType::Int64),
                      takesLast ? 0 : x.dim(axis) - 1);
      });
}

Tensor logSoftmax(Node &node, Tensor x, int64_t axis) {
  Axes others = getOtherAxes(x.getRank(), axis);
  Tensor peak = reduceAxes(node, Combiner::Max, x, axis,
                           [&] { return x.read().widen(); });
  auto shifted = [&] { return x.read().widen() - readAlong(peak, others); };
  Tensor sum =
      reduceAxes(node, Combiner::Sum, x, axis, [&] { return exp(shifted()); });
  Tensor logSum = map(sum, [&] { return log(sum.read()); });
  return map(x, [&] {
    Scalar value = shifted();
    return (value - readAlong(logSum, others)).to(x.getType());
  });
}

Tensor flip(Tensor x, int64_t axis) {
  return sliceAxis(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}

Scalar toIndex(Scalar position, Extent extent) {
  Scalar at = position.to(DataType::Index);
  return clamp(select(at < 0, at + extent, at), 0, extent - 1);
}

bool checkIndices(Node &node, Tensor indices, Extent extent) {
  node.check(isInteger(indices.getType()),
             "expected integers as indices, got " + getName(indices.getType()));
  if (extent.isStatic())
    for (Extent at : indices.getIntegers().value_or(Shape()))
      if (at.isStatic() && (at.getStatic() < -extent.getStatic() ||
                            at.getStatic() >= extent.getStatic()))
        node.fail("the index " + Twine(at.getStatic()) +
                  " is outside of an extent of " + Twine(extent.getStatic()));
  return node.check(
      max(isLess(0, extent), isEqual(product(indices.getShape()), 0)),
      "an empty dimension is indexed");
}

static Tensor updateFrom(Node &node, Tensor x, ArrayRef<Extent> rest,
                         const Scalars &point,
                         function_ref<Tensor(ArrayRef<Scalar>, Tensor)> step) {
  if (rest.empty())
    return step(point, x);
  return forLoop(node, rest.front(), x,
                 [&](Extent at, ArrayRef<Tensor> carried) {
                   Scalar position = constant(node, DataType::Index, at);
                   return Tensors{
                       updateFrom(node, carried.front(), rest.drop_front(),
                                  join<Scalars>(point, position), step)};
                 })
      .front();
}

bool checkElementIndices(Node &node, Tensor indices, Tensor x, int64_t axis) {
  node.checkRank(indices, x.getRank(), x.getRank());
  for (int64_t other : getOtherAxes(x.getRank(), axis))
    node.check(1 - isLess(x.dim(other), indices.dim(other)),
               "the indices are larger than the data along another axis");
  return checkIndices(node, indices, x.dim(axis));
}

Tensor updateEach(Node &node, Tensor initial, ArrayRef<Extent> shape,
                  function_ref<Tensor(ArrayRef<Scalar>, Tensor)> step) {
  return updateFrom(node, initial, shape, {}, step);
}

Scalar sigmoid(Scalar x) { return 1 / (1 + exp(-x)); }

Scalar softplus(Scalar x) {
  Scalar small = exp(-abs(x));
  return max(x, 0) + call("log1p", small);
}

Scalar getCubicWeight(Scalar d, double a) {
  Scalar near = (d * (a + 2) - (a + 3)) * d * d + 1;
  Scalar far = (((d - 5) * d + 8) * d - 4) * a;
  far = select(d < 2, far, 0);
  return select(d <= 1, near, far);
}

Scalar saturate(Scalar real, DataType type) {
  // A float cannot hold the ends of a wider range.
  Scalar x = describe(type).bits > 16 ? real.to(DataType::Double) : real;
  Scalar whole = clamp(roundEven(x), getLowest(type), getHighest(type));
  return select(isNaN(x), 0, whole).to(type);
}

Scalar readFactor(Tensor x, ArrayRef<Subscript> at, Tensor zero,
                  ArrayRef<Subscript> zeroAt) {
  DataType type = x.getType();
  DataType wide = isInteger(type) && describe(type).bits < 32
                      ? DataType::Int32
                      : getComputeType(type);
  Scalar value = x.read(at).to(wide);
  if (!zero || zero.getSplat() == 0)
    return value;
  return value -
         (product(zero.getShape()) == 1 ? zero.item() : zero.read(zeroAt))
             .to(wide);
}

Tensor addBias(Tensor sums, Tensor bias, DataType type) {
  if (!bias)
    return sums.to(type);
  bias = expectShape(bias, sums.dim(1));
  return map(sums, [&] {
    Scalar sum = sums.read();
    return (sum + readAlong(bias, 1).widen()).to(type);
  });
}

} // namespace graft::onnx
