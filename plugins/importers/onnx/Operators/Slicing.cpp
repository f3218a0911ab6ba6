// Pieces of tensors, and tensors from pieces.

#include "Operators/Common.h"

namespace graft::onnx {

static Tensor convertConcat(Node &node) {
  ArrayRef<Tensor> inputs = node.getInputs();
  // An empty list may come first, whatever the rank.
  while (inputs.size() > 1 && inputs.front().getShape() == ArrayRef(Extent(0)))
    inputs = inputs.drop_front();
  return concat(inputs, node.getAxis(inputs.front(), {}));
}

/// The position that `bound` names, from `low` up to `high`.
static Extent toPosition(Extent bound, Extent extent, Extent low, Extent high) {
  // Exporters write such a bound for "to the end".
  if (bound.isStatic() && !llvm::isInt<60>(bound.getStatic()))
    return bound.getStatic() < 0 ? low : high;
  return min(max(select(isLess(bound, 0), bound + extent, bound), low), high);
}

static Tensor convertSlice(Node &node) {
  Tensor x = node.input(0);
  bool isOld = node.getOpset() < 10;
  Shape starts =
      isOld ? join(node.getInts("starts")) : toExtents(node.input(1));
  Shape ends = isOld ? join(node.getInts("ends")) : toExtents(node.input(2));
  Axes axes = node.toAxes(
      node.getList("axes", 3).value_or(axesIn(0, std::ssize(starts))),
      x.getRank());
  Axes steps = node.input(4) ? node.getConstant(4) : Axes(starts.size(), 1);
  node.check(!llvm::is_contained(steps, 0), "a step is 0");
  if (!node.check(llvm::all_equal(
                      {starts.size(), ends.size(), axes.size(), steps.size()}),
                  "the starts, ends, axes and steps differ in number"))
    return {};

  Shape offsets(x.getRank(), 0), sizes(x.getShape());
  Axes strides(x.getRank(), 1);
  for (auto [axis, start, end, given] : llvm::zip(axes, starts, ends, steps)) {
    Extent n = x.dim(axis);
    int64_t step = std::clamp(given, -(int64_t{1} << 50), int64_t{1} << 50);
    Extent length;
    if (step > 0) {
      offsets[axis] = toPosition(start, n, 0, n);
      length = toPosition(end, n, 0, n) - offsets[axis];
    } else {
      offsets[axis] = toPosition(start, n, min(0, n - 1), n - 1);
      length = offsets[axis] - toPosition(end, n, -1, n - 1);
    }
    sizes[axis] = ceilDiv(max(length, 0), std::abs(step));
    strides[axis] = step;
  }
  return slice(x, offsets, sizes, strides);
}

static Tensor convertSplit(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.getAxis(x, 0), count = node.getNumOutputs();
  Extent total = x.dim(axis), offset = 0;
  Shape sizes =
      node.input(1) ? toExtents(node.input(1)) : join(node.getInts("split"));
  if (sizes.empty()) {
    Extent each = node.getOpset() < 18 || (total / count) * count == total
                      ? total / count
                      : ceilDiv(total, count);
    for (int64_t i : llvm::seq(count))
      sizes.push_back(
          each * count == total ? each : min(each, max(total - each * i, 0)));
  }
  node.check(std::ssize(sizes) == count &&
                 node.getInt("num_outputs", count) == count,
             "the numbers of pieces and of outputs differ");
  Tensors pieces;
  for (Extent size : sizes) {
    pieces.push_back(sliceAxis(x, axis, offset, size));
    offset = offset + size;
  }
  node.check(isEqual(offset, total), "pieces of " + toString(sizes) +
                                         " do not add up to " +
                                         toString(total));
  return node.setOutputs(pieces);
}

/// Where the element at `at` comes from, in a dimension of `n`.
static Scalar findSource(StringRef mode, Scalar at, Extent n) {
  if (mode == "edge")
    return clamp(at, 0, n - 1);
  if (mode == "wrap")
    return floorMod(at, max(n, 1));
  Extent period = max(2 * n - 2, 1);
  Scalar phase = abs(at) % period;
  return min(phase, period - phase);
}

static Tensor convertPad(Node &node) {
  Tensor x = node.input(0);
  StringRef mode =
      node.getChoice("mode", {"constant", "reflect", "edge", "wrap"});
  Shape pads =
      node.input(1) ? toExtents(node.input(1)) : join(node.getInts("pads"));
  Axes axes = node.input(3) ? node.toAxes(node.getConstant(3), x.getRank())
                            : axesIn(0, x.getRank());
  if (!node.check(pads.size() == 2 * axes.size(),
                  "expected " + Twine(2 * axes.size()) + " pads, got " +
                      Twine(pads.size())))
    return {};
  Shape low(x.getRank(), 0), high = low;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    low[axis] = pads[i];
    high[axis] = pads[axes.size() + i];
  }
  if (mode == "constant") {
    Tensor value = node.input(2);
    return pad(x, low, high,
               value && product(value.getShape()) != 0
                   ? value.item()
                   : Scalar(node.getFloat("value", 0)));
  }

  // What is cut off is not repeated either.
  Shape cutLow, cutHigh, shape;
  for (auto [before, after] : llvm::zip(low, high)) {
    cutLow.push_back(min(before, 0));
    cutHigh.push_back(min(after, 0));
    before = max(before, 0);
    after = max(after, 0);
  }
  x = pad(x, cutLow, cutHigh, 0);
  for (auto [extent, before, after] : llvm::zip(x.getShape(), low, high)) {
    node.check(max(isLess(0, extent), isEqual(before + after, 0)),
               "an empty dimension has no edge to repeat");
    shape.push_back(extent + before + after);
  }
  return compute(node, shape, [&] {
    Scalars at = indices(node, 0, x.getRank());
    for (int64_t axis : llvm::seq(x.getRank()))
      if (shape[axis] != x.dim(axis))
        at[axis] = findSource(mode, at[axis] - low[axis], x.dim(axis));
    return x.extract(at);
  });
}

static Tensor convertCenterCropPad(Node &node) {
  Tensor x = node.input(0);
  Shape wanted = toExtents(node.input(1)), low(x.getRank(), 0), high = low;
  Axes axes = node.has("axes") ? node.toAxes(node.getInts("axes"), x.getRank())
                               : axesIn(0, x.getRank());
  node.check(wanted.size() == axes.size(), "expected an extent for each axis");
  for (auto [axis, extent] : llvm::zip(axes, wanted)) {
    low[axis] = (extent - x.dim(axis)) / 2;
    high[axis] = extent - x.dim(axis) - low[axis];
  }
  return pad(x, low, high, 0);
}

static Tensor convertTrilu(Node &node) {
  Tensor x = node.input(0), k = node.input(1);
  if (!node.checkRank(x, 2))
    return {};
  return map(x, [&] {
    Scalar column = index(node, x.getRank() - 1);
    Scalar diagonal = column - index(node, x.getRank() - 2);
    Scalar first = k ? k.item().to(DataType::Index) : 0;
    Scalar isKept =
        node.getFlag("upper", true) ? diagonal >= first : diagonal <= first;
    return select(isKept, x.read(), 0);
  });
}

Family getSlicing() {
  static constexpr Operator table[] = {
      {"CenterCropPad", 18, 2, 2, "axes", convertCenterCropPad},
      {"Concat", 1, 1, many, "axis", convertConcat},
      {"Pad", 1, 1, 4, "mode pads value", convertPad},
      {"Slice", 1, 1, 5, "starts ends axes", convertSlice,
       "`steps` must be constant."},
      {"Split", 1, 1, 2, "axis split num_outputs", convertSplit},
      {"Trilu", 14, 1, 2, "upper", convertTrilu},
  };
  return {"Slices and pads", table};
}

} // namespace graft::onnx
