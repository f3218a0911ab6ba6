// Tensors that are made from a few numbers.

#include "Operators/Common.h"

namespace graft::onnx {

static Tensor convertConstant(Node &node) {
  if (node.has("value_float"))
    return fromReals(node, DataType::Float, {}, node.getFloat("value_float"));
  if (node.has("value_int"))
    return fromExtents(node, DataType::Int64, {},
                       Extent(node.getInt("value_int")));
  if (node.has("value_floats")) {
    SmallVector<double> reals = node.getFloats("value_floats");
    return fromReals(node, DataType::Float, Extent(reals.size()), reals);
  }
  if (node.has("value_ints")) {
    Shape integers = join(node.getInts("value_ints"));
    return fromExtents(node, DataType::Int64, Extent(integers.size()),
                       integers);
  }
  if (node.has("sparse_value"))
    return node.getSparseTensor("sparse_value");
  node.check(node.has("value"),
             "expected a value that is a number or a tensor");
  return node.getTensor("value");
}

static Tensor convertConstantOfShape(Node &node) {
  Shape shape = toExtents(node.input(0));
  return onnx::fill(shape, node.has("value")
                               ? node.getTensor("value").item()
                               : constant(node, DataType::Float, 0));
}

static Tensor convertEyeLike(Node &node) {
  Tensor x = node.input(0);
  DataType type = node.getType("dtype", x.getType());
  node.checkRank(x, 2, 2);
  return map(x, [&] {
    Scalar row = index(node, 0);
    return (row + node.getInt("k", 0) == index(node, 1)).to(type);
  });
}

static Tensor convertOneHot(Node &node) {
  Tensor positions = node.input(0), values = reshape(node.input(2), Extent(2));
  Extent depth = toExtent(node.input(1).item());
  int64_t rank = positions.getRank() + 1;
  int64_t axis = node.toAxis(node.getInt("axis", -1), rank);
  Shape shape(positions.getShape());
  shape.insert(shape.begin() + axis, depth);
  return compute(node, shape, [&] {
    Scalar at =
        readAlong(positions, getOtherAxes(rank, axis)).to(DataType::Index);
    if (node.getOpset() >= 11)
      at = select(at < 0, at + depth, at);
    Scalar off = take(values, 0, 0).item(), on = take(values, 0, 1).item();
    return select(at == index(node, axis), on, off);
  });
}

static Tensor convertRange(Node &node) {
  Tensor start = node.input(0), delta = node.input(2);
  Scalar first = start.item(), limit = node.input(1).item(),
         step = delta.item();
  node.check(delta.getSplat() != 0, "the step is 0");
  Extent count;
  if (isFloat(start.getType())) {
    count = toExtent(ceil((limit - first) / step));
  } else {
    Extent by = toExtent(step), sign = 1 - 2 * isLess(by, 0);
    Extent end = toExtent(limit);
    count = ceilDiv((end - toExtent(first)) * sign, by * sign);
  }
  return compute(node, max(count, 0), [&] {
    Scalar offset = index(node, 0).to(start.getType()) * delta.item();
    return offset + start.item();
  });
}

static Tensor convertShape(Node &node) {
  Tensor x = node.input(0);
  int64_t rank = x.getRank();
  auto toBound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  Shape extents = getExtents(x, axesIn(toBound(node.getInt("start", 0)),
                                       toBound(node.getInt("end", rank))));
  return fromExtents(node, DataType::Int64, Extent(extents.size()), extents);
}

static Tensor convertSize(Node &node) {
  return fromExtents(node, DataType::Int64, {},
                     product(node.input(0).getShape()));
}

Family getGenerators() {
  static constexpr Operator table[] = {
      {"Constant", 1, 0, 0,
       "value sparse_value value_float value_floats value_int value_ints "
       "value_string value_strings",
       convertConstant},
      {"ConstantOfShape", 9, 1, 1, "value", convertConstantOfShape},
      {"EyeLike", 9, 1, 1, "dtype k", convertEyeLike},
      {"OneHot", 9, 3, 3, "axis", convertOneHot},
      {"Range", 11, 3, 3, "", convertRange},
      {"Shape", 1, 1, 1, "start end", convertShape},
      {"Size", 1, 1, 1, "", convertSize},
  };
  return {"Constants and generators", table};
}

} // namespace graft::onnx
