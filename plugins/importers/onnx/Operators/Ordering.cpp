// The positions of the largest and the smallest elements.

#include "Operators/Common.h"

namespace graft::onnx {

template <Combiner How>
static Tensor convertArgExtreme(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.getAxis(x, 0);
  if (!node.check(isLess(0, x.dim(axis)), "the axis is empty"))
    return {};
  Tensor at =
      findExtreme(node, How, x, axis, node.getFlag("select_last_index"));
  return node.getFlag("keepdims", true) ? keepAxes(at, x, axis) : at;
}

/// An integer that orders as `x` does, with NaN above all numbers.
static Scalar getSortKey(Scalar x) {
  if (!isFloat(x.getType()))
    return x;
  x = x.widen() + 0.0; // -0 equals 0.
  DataType type =
      x.getType() == DataType::Float ? DataType::Int32 : DataType::Int64;
  Scalar bits = x.bitcast(type), highest = getHighest(type);
  return select(isNaN(x), highest, select(bits < 0, bits ^ highest, bits));
}

/// Each step finds the best of the elements that come after the last one found,
/// in the order of key and then position.
static Tensor convertTopK(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.getAxis(x, -1);
  Extent n = x.dim(axis);
  Extent k = node.input(1) ? toExtent(node.input(1).item()) : node.getInt("k");
  if (!node.check(1 - max(isLess(k, 0), isLess(n, k)),
                  "expected a k from 0 to " + toString(n) + ", got " +
                      toString(k)))
    return {};
  Tensor keys = map(x, [&] {
    Scalar key = getSortKey(x.read());
    return node.getFlag("largest", true) ? key : ~key;
  });
  DataType type = keys.getType();
  Axes others = getOtherAxes(x.getRank(), axis);
  Shape rows = getExtents(x, others);
  auto getPosition = [&] { return index(node, axis).to(DataType::Int64); };
  Tensors found = forLoop(
      node, k,
      {onnx::fill(rows, constant(node, type, getHighest(type))),
       onnx::fill(rows, constant(node, DataType::Int64, -1))},
      [&](Extent, ArrayRef<Tensor> last) {
        auto isLeft = [&] {
          Scalar key = keys.read(), lastKey = readAlong(last[0], others);
          Scalar isLater = getPosition() > readAlong(last[1], others);
          return select(key == lastKey, isLater, key < lastKey);
        };
        Tensor best = reduceAxes(node, Combiner::Max, x, axis, [&] {
          return select(isLeft(), keys.read(), getLowest(type));
        });
        Tensor at = reduceAxes(node, Combiner::Min, x, axis, [&] {
          Scalar isBest = isLeft() & (keys.read() == readAlong(best, others));
          return select(isBest, getPosition(), n - 1);
        });
        return Tensors{best, at, at};
      });
  if (node.hasFailed())
    return {};
  Tensor positions = moveAxis(found.back(), 0, axis);
  node.setOutput(1, positions);
  return map(positions, [&] {
    Scalars at = indices(node, 0, x.getRank());
    at[axis] = positions.read().to(DataType::Index);
    return x.extract(at);
  });
}

Family getOrdering() {
  static constexpr Operator table[] = {
      {"ArgMax", 1, 1, 1, "axis keepdims select_last_index",
       convertArgExtreme<Combiner::Max>},
      {"ArgMin", 1, 1, 1, "axis keepdims select_last_index",
       convertArgExtreme<Combiner::Min>},
      {"TopK", 1, 1, 2, "axis k largest sorted", convertTopK,
       "Two passes over the input for each of the k."},
  };
  return {"Ordering", table};
}

} // namespace graft::onnx
