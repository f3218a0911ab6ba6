// Writes at positions that are data. Two may meet, so they happen in order.

#include "Operators/Common.h"

namespace graft::onnx {

/// Writes `update` at `at`, or combines it with what is there.
static Tensor write(Node &node, Scalar update, Tensor x, ArrayRef<Scalar> at) {
  StringRef how =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  if (how == "none")
    return insert(update, x, at);
  Scalar old = x.extract(at);
  bool isBool = x.getType() == DataType::Bool;
  return insert(how == "mul"             ? old * update
                : how == "min"           ? min(old, update)
                : how == "max" || isBool ? max(old, update)
                                         : old + update,
                x, at);
}

static Tensor convertScatterElements(Node &node) {
  Tensor x = node.input(0), positions = node.input(1);
  Tensor updates = expectShape(node.input(2), positions.getShape());
  int64_t axis = node.getAxis(x, 0);
  if (!checkElementIndices(node, positions, x, axis))
    return {};
  return updateEach(node, x, positions.getShape(),
                    [&](ArrayRef<Scalar> point, Tensor result) {
                      Scalars at(point);
                      at[axis] = toIndex(positions.extract(point), x.dim(axis));
                      return write(node, updates.extract(point), result, at);
                    });
}

static Tensor convertScatterND(Node &node) {
  Tensor x = node.input(0), positions = node.input(1);
  int64_t outer = positions.getRank() - 1;
  int64_t depth = positions.dim(-1).getStatic();
  if (!node.check(outer >= 0 && depth > 0 && depth <= x.getRank(),
                  "indices of " + toString(positions.getShape()) +
                      " do not fit data of " + toString(x.getShape())))
    return {};
  Tensor updates =
      expectShape(node.input(2), join(positions.getShape().drop_back(),
                                      x.getShape().drop_front(depth)));
  for (int64_t i : llvm::seq(depth))
    if (!checkIndices(node, take(positions, outer, i), x.dim(i)))
      return {};
  return updateEach(
      node, x, updates.getShape(), [&](ArrayRef<Scalar> point, Tensor result) {
        Scalars at;
        for (int64_t i : llvm::seq(depth))
          at.push_back(toIndex(
              positions.extract(join<Scalars>(point.take_front(outer), i)),
              x.dim(i)));
        return write(node, updates.extract(point), result,
                     join<Scalars>(at, point.drop_front(outer)));
      });
}

static Tensor convertTensorScatter(Node &node) {
  Tensor cache = node.input(0), starts = node.input(2);
  int64_t axis = node.getAxis(cache, -2);
  Extent length = node.input(1).dim(axis);
  Tensor update = expectShape(node.input(1), withExtent(cache, axis, length));
  bool wraps = node.getChoice("mode", {"linear", "circular"}) == "circular";
  if (!node.check(axis > 0, "the axis must not be the batch"))
    return {};
  return map(cache, [&] {
    Scalars at = indices(node, 0, cache.getRank());
    Scalar step = at[axis];
    if (starts)
      step = step - readAlong(starts, 0).to(DataType::Index);
    if (wraps)
      step = floorMod(step, max(cache.dim(axis), 1));
    at[axis] = clamp(step, 0, length - 1);
    Scalar old = cache.read();
    return select((step >= 0) & (step < length), update.extract(at), old);
  });
}

Family getScatters() {
  constexpr llvm::StringLiteral inOrder =
      "A loop over the updates, which one thread runs.";
  static constexpr Operator table[] = {
      {"Scatter", 9, 3, 3, "axis", convertScatterElements, inOrder},
      {"ScatterElements", 11, 3, 3, "axis reduction", convertScatterElements,
       inOrder},
      {"ScatterND", 11, 3, 3, "reduction", convertScatterND, inOrder},
      {"TensorScatter", 24, 2, 3, "axis mode", convertTensorScatter},
  };
  return {"Scatters", table};
}

} // namespace graft::onnx
