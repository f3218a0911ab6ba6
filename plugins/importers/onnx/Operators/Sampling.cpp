// Reads of an image between its pixels, at positions that are data.

#include "Operators/Window.h"

namespace graft::onnx {

namespace {
/// One pixel along one axis that a sample reads.
struct Tap {
  Scalar position;
  Scalar weight;
  /// Outside, the image is zero.
  Scalar isInside;
};
using Taps = SmallVector<Tap, 4>;
} // namespace

/// At a whole number, which may be anywhere.
static Tap makeTap(Scalar whole, Scalar weight, Extent extent) {
  Scalar inside = clamp(whole, 0, extent - 1), isInside = inside == whole;
  // A large extent may round up as a float.
  return {min(select(isInside, inside, 0).to(DataType::Index), extent - 1),
          weight, isInside};
}

static Taps getLinearTaps(Scalar at, Extent extent) {
  Scalar low = floor(at), part = at - low;
  return {makeTap(low, 1 - part, extent), makeTap(low + 1, part, extent)};
}

/// The weighted pixels of `x` at `prefix` and each choice of one tap per axis.
static Scalars readTaps(Tensor x, const Scalars &prefix, ArrayRef<Taps> axes) {
  if (axes.empty())
    return {x.extract(prefix).widen()};
  Scalars terms;
  for (const Tap &tap : axes.front())
    for (Scalar term :
         readTaps(x, join<Scalars>(prefix, tap.position), axes.drop_front()))
      terms.push_back(select(tap.isInside, term * tap.weight, 0));
  return terms;
}

static Scalar sample(Tensor x, const Scalars &prefix, ArrayRef<Taps> axes) {
  if (axes.empty())
    return x.extract(prefix).widen();
  Scalar sum;
  for (const Tap &tap : axes.front()) {
    Scalar rest =
        sample(x, join<Scalars>(prefix, tap.position), axes.drop_front());
    Scalar term = select(tap.isInside, rest * tap.weight, 0);
    sum = sum.getValue() ? sum + term : term;
  }
  return sum;
}

static bool checkImage(Node &node, Tensor x, int64_t least, int64_t most) {
  return node.checkRank(x, least, most) &&
         node.check(isLess(0, product(x.getShape().drop_front(2))),
                    "the image is empty");
}

static Taps getGridTaps(Node &node, Scalar given, Extent n) {
  StringRef mode = node.getChoice(
      "mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  StringRef padding =
      node.getChoice("padding_mode", {"zeros", "border", "reflection"});
  bool isAligned = node.getFlag("align_corners");
  auto bringInside = [&](Scalar at) {
    if (padding == "reflection") {
      double edge = isAligned ? 0 : -0.5;
      Extent span = max(isAligned ? n - 1 : n, 1);
      Scalar phase = abs(at - edge) % (2 * span);
      at = min(phase, 2 * span - phase) + edge;
    }
    return padding == "zeros" ? at : clamp(at, 0, n - 1);
  };
  Scalar at = isAligned ? (given + 1) / 2 * (n - 1) : ((given + 1) * n - 1) / 2;
  if (mode == "nearest")
    return {makeTap(roundEven(bringInside(at)), 1, n)};
  if (mode.ends_with("linear"))
    return getLinearTaps(bringInside(at), n);
  Taps taps;
  for (int offset : {-1, 0, 1, 2}) {
    Scalar whole = floor(at) + offset;
    Scalar weight = getCubicWeight(abs(at - whole), -0.75);
    taps.push_back(makeTap(bringInside(whole), weight, n));
  }
  return taps;
}

static Tensor convertGridSample(Node &node) {
  Tensor given = node.input(0), grid = node.input(1);
  int64_t n = given.getRank() - 2;
  if (!checkImage(node, given, 3, 6) || !node.checkRank(grid, n + 2, n + 2))
    return {};
  Shape output(grid.getShape().slice(1, n));
  grid = expectShape(grid, join(given.dim(0), output, n));
  Tensor x = isFloat(given.getType()) ? given : given.to(DataType::Double);
  return compute(node, join(x.dim(0), x.dim(1), output), [&] {
    SmallVector<Taps, 2> axes;
    for (int64_t dim : llvm::seq(n)) {
      Scalar at = take(grid, n + 1, n - 1 - dim)
                      .read(join<Subscripts>(0, loopsIn(2, n + 2)));
      axes.push_back(getGridTaps(node, at.to(getComputeType(x.getType())),
                                 x.dim(2 + dim)));
    }
    return sample(x, indices(node, 0, 2), axes).to(given.getType());
  });
}

static Tensor convertAffineGrid(Node &node) {
  Shape size = toExtents(node.input(1));
  int64_t n = std::ssize(size) - 2;
  if (!node.check(n == 2 || n == 3, "expected a size of 4 or 5 extents"))
    return {};
  Tensor theta = expectShape(node.input(0), {size[0], n, n + 1});
  return compute(node, join(size[0], ArrayRef(size).drop_front(2), n), [&] {
    Scalar sum = take(theta, 2, n).read({0, n + 1}).widen();
    for (int64_t dim : llvm::seq(n)) {
      Scalar twice = index(node, 1 + dim).to(sum.getType()) * 2;
      Extent extent = size[2 + dim];
      Scalar at = node.getFlag("align_corners") ? twice / max(extent - 1, 1) - 1
                                                : (twice + 1) / extent - 1;
      sum = sum + at * take(theta, 2, n - 1 - dim).read({0, n + 1}).widen();
    }
    return sum.to(theta.getType());
  });
}

static Tensor convertDeformConv(Node &node) {
  Tensor x = node.input(0), w = node.input(1), mask = node.input(4);
  int64_t n = x.getRank() - 2, groups = node.getInt("group", 1);
  int64_t offsetGroups = node.getInt("offset_group", 1);
  node.check(groups > 0 && offsetGroups > 0, "expected positive groups");
  if (!checkImage(node, x, 3, 6) || !node.checkRank(w, n + 2, n + 2))
    return {};
  std::optional<Window> window = Window::slide(node, x.getShape().drop_front(2),
                                               w.getShape().drop_front(2));
  if (!window)
    return {};
  const Shape &kernel = window->kernel, &output = window->output;
  Extent batch = x.dim(0), perGroup = x.dim(1) / offsetGroups;
  Tensor offsets =
      reshape(node.input(2), join(batch, offsetGroups, kernel, n, output));
  mask = reshape(mask, join(batch, offsetGroups, kernel, output));
  Tensor windows =
      compute(node, join(batch, offsetGroups, perGroup, kernel, output), [&] {
        Subscripts each = join<Subscripts>(0, 1, loopsIn(3, 2 * n + 3));
        SmallVector<Taps, 2> axes;
        for (int64_t dim : llvm::seq(n)) {
          Scalar at = index(node, n + 3 + dim) * window->strides[dim];
          at = at + index(node, 3 + dim) * window->dilations[dim];
          Scalar offset = take(offsets, n + 2, dim).read(each).widen();
          axes.push_back(getLinearTaps(
              (at - window->low[dim]).to(offset.getType()) + offset,
              x.dim(2 + dim)));
        }
        Scalars at = indices(node, 0, 3);
        Scalar value = sample(x, {at[0], at[1] * perGroup + at[2]}, axes);
        return mask ? value * mask.read(each).widen() : value;
      });
  Extent depth = w.dim(1) * product(kernel);
  Tensor sums = multiplyMatrices(
      node, reshape(w, {groups, w.dim(0) / groups, depth}),
      reshape(windows, {batch, groups, depth, product(output)}));
  return addBias(reshape(sums, join(batch, w.dim(0), output)), node.input(3),
                 x.getType());
}

static Tensor convertRoiAlign(Node &node) {
  Tensor x = node.input(0), images = node.input(2);
  if (!checkImage(node, x, 4, 4) || !checkIndices(node, images, x.dim(0)))
    return {};
  Tensor rois = expectShape(node.input(1), {images.dim(0), 4});
  bool isShifted =
      node.getOpset() >= 16 &&
      node.getChoice("coordinate_transformation_mode",
                     {"half_pixel", "output_half_pixel"}) == "half_pixel";
  bool takesMax = node.getChoice("mode", {"avg", "max"}) == "max";
  int64_t ratio = node.getInt("sampling_ratio", 0);
  Shape bins = {node.getInt("output_height", 1),
                node.getInt("output_width", 1)};
  // In a body whose loop 0 is the regions'. A region is x1, y1, x2, y2.
  auto getEdge = [&](int64_t dim, bool isFar) {
    return readAlong(take(rois, 1, 1 - dim + (isFar ? 2 : 0)), 0).widen() *
           node.getFloat("spatial_scale", 1);
  };
  auto getBinSize = [&](int64_t dim) {
    Scalar far = getEdge(dim, true), size = far - getEdge(dim, false);
    return (isShifted ? size : max(size, 1)) / bins[dim];
  };
  auto getNumSamples = [&](int64_t dim) {
    return ratio > 0 ? constant(node, getComputeType(rois.getType()), ratio)
                     : clamp(ceil(getBinSize(dim)), 0, 1 << 20);
  };
  Shape samples;
  for (int64_t dim : {0, 1})
    samples.push_back(
        ratio > 0 ? ratio
                  : toExtent(max(reduce(node, Combiner::Max, rois.dim(0), {},
                                        [&] {
                                          Scalar count = getNumSamples(dim);
                                          return select(isNaN(count), 0, count);
                                        })
                                     .item(),
                                 1)));

  Tensor pooled = reduce(
      node, takesMax ? Combiner::Max : Combiner::Sum,
      join(rois.dim(0), x.dim(1), bins, samples), axesIn(0, 4), [&] {
        SmallVector<Taps, 2> axes;
        Scalar isSample = constant(node, DataType::Bool, 1), isNear = isSample;
        for (int64_t dim : {0, 1}) {
          Scalar count = getNumSamples(dim), size = getBinSize(dim);
          Scalar step = index(node, 4 + dim).to(size.getType());
          Scalar at = (step + 0.5) / count;
          at = (at + index(node, 2 + dim).to(size.getType())) * size;
          at = at + getEdge(dim, false) - (isShifted ? 0.5 : 0);
          Extent extent = x.dim(2 + dim);
          isSample = isSample & (step < count);
          isNear = isNear & (at == clamp(at, -1, extent));
          axes.push_back(getLinearTaps(clamp(at, 0, extent - 1), extent));
        }
        Scalar image = toIndex(readAlong(images, 0), x.dim(0));
        Scalars prefix = {image, index(node, 1)};
        if (!takesMax)
          return select(isSample & isNear, sample(x, prefix, axes), 0);
        Scalar best = getLowest(x.getType());
        for (Scalar term : readTaps(x, prefix, axes))
          best = max(best, term);
        return select(isSample, select(isNear, best, 0),
                      getLowest(x.getType()));
      });
  return map(pooled, [&] {
    Scalar value = pooled.read(), rows = getNumSamples(0);
    Scalar count = rows * getNumSamples(1);
    return select(count > 0, takesMax ? value : value / count, 0)
        .to(x.getType());
  });
}

Family getSampling() {
  static constexpr Operator table[] = {
      {"AffineGrid", 20, 2, 2, "align_corners", convertAffineGrid},
      {"DeformConv", 19, 3, 5,
       "dilations group kernel_shape offset_group pads strides",
       convertDeformConv, "Up to 4 spatial dimensions."},
      {"GridSample", 16, 2, 2, "align_corners mode padding_mode",
       convertGridSample, "Up to 4 spatial dimensions."},
      {"RoiAlign", 10, 3, 3,
       "coordinate_transformation_mode mode output_height output_width "
       "sampling_ratio spatial_scale",
       convertRoiAlign, "Only `cpu` takes a `sampling_ratio` of 0."},
  };
  return {"Sampling", table};
}

} // namespace graft::onnx
