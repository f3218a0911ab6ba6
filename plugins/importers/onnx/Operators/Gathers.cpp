// Reads at positions that are data.

#include "Operators/Common.h"

namespace graft::onnx {

/// Null, unless `positions` are known to rise in equal steps.
static Tensor gatherAsSlice(Tensor x, int64_t axis, Tensor positions) {
  Shape known = positions.getIntegers().value_or(Shape());
  if (known.empty() || !isStatic(known))
    return {};
  Extent first = known.front(), last = known.back(), n = x.dim(axis);
  Extent step = known.size() == 1 ? 1 : known[1] - first;
  for (auto [i, at] : llvm::enumerate(known))
    if (at != first + step * i)
      return {};
  if (!llvm::isInt<48>(first.getStatic()) || step.getStatic() <= 0 ||
      !llvm::isInt<32>(step.getStatic()) ||
      first.isNonNegative() != last.isNonNegative())
    return {};
  require(*x.getBuilder(),
          first.isNonNegative() ? isLess(last, n) : 1 - isLess(first + n, 0),
          "a constant index is out of range");
  return sliceAxis(x, axis, first.isNonNegative() ? first : first + n,
                   known.size(), step.getStatic());
}

static Tensor convertGather(Node &node) {
  Tensor x = node.input(0), positions = node.input(1);
  int64_t axis = node.getAxis(x, 0);
  if (!checkIndices(node, positions, x.dim(axis)))
    return {};
  Shape shape = join(x.getShape().take_front(axis), positions.getShape(),
                     x.getShape().drop_front(axis + 1));
  if (Tensor piece = gatherAsSlice(x, axis, positions))
    return reshape(piece, shape);
  int64_t end = axis + positions.getRank();
  return compute(node, shape, [&] {
    Scalar at = toIndex(positions.read(loopsIn(axis, end)), x.dim(axis));
    Scalars before = indices(node, 0, axis);
    return x.extract(
        join<Scalars>(before, at, indices(node, end, shape.size())));
  });
}

static Tensor convertGatherElements(Node &node) {
  Tensor x = node.input(0), positions = node.input(1);
  int64_t axis = node.getAxis(x, 0);
  if (!checkElementIndices(node, positions, x, axis))
    return {};
  return map(positions, [&] {
    Scalars at = indices(node, 0, x.getRank());
    at[axis] = toIndex(positions.read(), x.dim(axis));
    return x.extract(at);
  });
}

static Tensor convertGatherND(Node &node) {
  Tensor x = node.input(0), positions = node.input(1);
  int64_t batch = node.getInt("batch_dims", 0), outer = positions.getRank() - 1;
  int64_t depth = positions.dim(-1).getStatic();
  if (!node.check(batch >= 0 && batch <= outer && depth > 0 &&
                      depth <= x.getRank() - batch,
                  "indices of " + toString(positions.getShape()) +
                      " do not fit data of " + toString(x.getShape())))
    return {};
  positions =
      expectShape(positions, join(x.getShape().take_front(batch),
                                  positions.getShape().drop_front(batch)));
  Tensors columns;
  for (int64_t i : llvm::seq(depth)) {
    columns.push_back(take(positions, outer, i));
    if (!checkIndices(node, columns.back(), x.dim(batch + i)))
      return {};
  }
  Shape shape = join(positions.getShape().drop_back(),
                     x.getShape().drop_front(batch + depth));
  return compute(node, shape, [&] {
    Scalars at = indices(node, 0, batch);
    for (Tensor column : columns)
      at.push_back(toIndex(column.read(loopsIn(0, outer)), x.dim(at.size())));
    return x.extract(join<Scalars>(at, indices(node, outer, shape.size())));
  });
}

static Tensor convertReverseSequence(Node &node) {
  Tensor x = node.input(0);
  Axes axes = node.toAxes(
      {node.getInt("batch_axis", 1), node.getInt("time_axis", 0)}, x.getRank());
  if (node.hasFailed())
    return {};
  Tensor lengths = expectShape(node.input(1), x.dim(axes[0]));
  return map(x, [&] {
    Scalars at = indices(node, 0, x.getRank());
    Scalar &time = at[axes[1]];
    Scalar length =
        min(readAlong(lengths, axes[0]).to(DataType::Index), x.dim(axes[1]));
    time = select(time < length, length - 1 - time, time);
    return x.extract(at);
  });
}

Family getGathers() {
  static constexpr Operator table[] = {
      {"Gather", 1, 2, 2, "axis", convertGather},
      {"GatherElements", 11, 2, 2, "axis", convertGatherElements},
      {"GatherND", 11, 2, 2, "batch_dims", convertGatherND},
      {"ReverseSequence", 10, 2, 2, "batch_axis time_axis",
       convertReverseSequence},
  };
  return {"Gathers", table};
}

} // namespace graft::onnx
