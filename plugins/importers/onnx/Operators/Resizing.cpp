// Resize works on one axis at a time, with tables of the positions to read and
// of their weights. For static shapes the tables are folded.

#include "Operators/Common.h"

#include <cmath>

namespace graft::onnx {

namespace {
/// One axis to resize. Its scalars are doubles.
struct Axis {
  int64_t axis;
  Extent from, to;
  /// The scale is this ratio, which keeps positions exact that should be.
  Scalar numerator, denominator;
  /// The region of interest, from 0 to 1.
  Scalar start = {}, end = {};
  /// A scale that is given as a float is inexact: 1 / 0.2f must still be 5.
  bool dividesInFloat = false;
};
} // namespace

static Scalar real(Node &node, Scalar literal) {
  return constant(node, DataType::Double, literal);
}

static Scalar getElement(Tensor list, size_t position) {
  return list.extract(Scalar(position)).to(DataType::Double);
}

static StringRef getTransformation(Node &node) {
  if (node.getOpset() < 11)
    return "asymmetric";
  return node.getChoice("coordinate_transformation_mode",
                        {"half_pixel", "half_pixel_symmetric",
                         "pytorch_half_pixel", "align_corners", "asymmetric",
                         "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

/// In a body whose loop 0 is the result's: the position in the input.
static Scalar findSource(Node &node, const Axis &a) {
  StringRef mode = getTransformation(node);
  Scalar x = index(node, 0).to(DataType::Double), length = real(node, a.to);
  auto unscale = [&](Scalar at) {
    Scalar exact = at * a.denominator / a.numerator;
    return a.dividesInFloat ? exact.to(DataType::Float).to(DataType::Double)
                            : exact;
  };
  if (mode == "asymmetric")
    return unscale(x);
  if (mode == "tf_half_pixel_for_nn")
    return unscale(x + 0.5);
  if (mode == "align_corners")
    return x * (a.from - 1) / max(a.to - 1, 1);
  if (mode == "tf_crop_and_resize") {
    Scalar part = select(length > 1, x / max(a.to - 1, 1), 0.5);
    return (part * (a.end - a.start) + a.start) * (a.from - 1);
  }
  Scalar at = unscale(x + 0.5) - 0.5;
  if (mode == "half_pixel_symmetric")
    return at + (a.from - unscale(length)) / 2;
  return mode == "pytorch_half_pixel" ? select(length > 1, at, 0) : at;
}

static Scalar toPosition(Scalar whole, Extent extent) {
  return select(isNaN(whole), 0, clamp(whole, 0, extent - 1))
      .to(DataType::Int64);
}

static Tensor resizeNearest(Node &node, Tensor x, ArrayRef<Axis> axes) {
  StringRef mode =
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"});
  Shape shape(x.getShape());
  Tensors tables;
  for (const Axis &a : axes) {
    shape[a.axis] = a.to;
    tables.push_back(compute(node, a.to, [&] {
      Scalar at = findSource(node, a);
      return toPosition(
          node.getOpset() < 11
              ? select(a.numerator < a.denominator, ceil(at), floor(at))
          : mode == "floor"             ? floor(at)
          : mode == "ceil"              ? ceil(at)
          : mode == "round_prefer_ceil" ? floor(at + 0.5)
                                        : ceil(at - 0.5),
          a.from);
    }));
  }
  return compute(node, shape, [&] {
    Scalars at = indices(node, 0, x.getRank());
    for (auto [a, table] : llvm::zip(axes, tables))
      at[a.axis] = readAlong(table, a.axis).to(DataType::Index);
    return x.extract(at);
  });
}

static Tensor interpolate(Node &node, Tensor x, const Axis &a, bool isCubic) {
  bool isSmoothed = node.getFlag("antialias");
  bool staysInside = node.getFlag("exclude_outside");
  int radius = isCubic ? 2 : 1;
  // Antialiasing widens the filter by as much as the axis shrinks.
  Scalar scale =
      isSmoothed ? min(a.numerator / a.denominator, 1) : real(node, 1);
  Extent reach = toExtent(ceil(radius / scale));
  Shape table = {a.to, 2 * reach};
  auto getTap = [&](Scalar source) {
    Scalar first = floor(source) - (reach - 1);
    return first + index(node, 1).to(DataType::Double);
  };
  Tensor positions = compute(node, table, [&] {
    return toPosition(getTap(findSource(node, a)), a.from);
  });
  Tensor weights = compute(node, table, [&] {
    Scalar source = findSource(node, a), tap = getTap(source);
    Scalar distance = abs(tap - source) * scale;
    Scalar weight =
        isCubic
            ? getCubicWeight(distance, node.getFloat("cubic_coeff_a", -0.75))
            : max(1 - distance, 0);
    return staysInside ? select(tap == clamp(tap, 0, a.from - 1), weight, 0)
                       : weight;
  });
  if (isSmoothed || staysInside) {
    Tensor sums = reduceAxes(node, Combiner::Sum, weights, 1,
                             [&] { return weights.read(); });
    weights = map(weights, [&] {
      Scalar weight = weights.read();
      return weight / readAlong(sums, 0);
    });
  }
  weights = weights.to(x.getType());
  int64_t rank = x.getRank();
  return reduce(
      node, Combiner::Sum, join(withExtent(x, a.axis, a.to), table.back()),
      axesIn(0, rank), [&] {
        Scalars at = indices(node, 0, rank);
        at[a.axis] = positions.read({a.axis, rank}).to(DataType::Index);
        Scalar value = x.extract(at);
        return value * weights.read({a.axis, rank});
      });
}

static Extent scaleExtent(Node &node, Extent extent, Tensor scales, size_t i) {
  // A ratio of small integers keeps a dynamic extent one of integers.
  constexpr int64_t denominator = 256;
  if (std::optional<SmallVector<double>> known = scales.getReals()) {
    double scale = (*known)[i], numerator = scale * denominator;
    if (!node.check(scale > 0 && scale < 1e9, "expected positive scales"))
      return 1;
    if (!extent.isStatic() && numerator == std::floor(numerator))
      return extent * static_cast<int64_t>(numerator) / denominator;
  }
  Scalar scale = scales.extract(Scalar(i)).to(DataType::Float);
  return toExtent(floor(scale * extent));
}

static SmallVector<Axis, 2> getAxes(Node &node, Tensor x, Tensor roi,
                                    Tensor scales, Tensor sizes) {
  Axes axes = node.has("axes") ? node.toAxes(node.getInts("axes"), x.getRank())
                               : axesIn(0, x.getRank());
  bool hasSizes = sizes && sizes.dim(0) != 0;
  bool crops = getTransformation(node) == "tf_crop_and_resize";
  if (!node.check(hasSizes != (scales && scales.dim(0) != 0),
                  "expected either scales or sizes") ||
      !node.check(!crops || roi, "the roi is missing"))
    return {};
  Tensor given = expectShape(hasSizes ? sizes : scales, Extent(axes.size()));
  Shape wanted = hasSizes ? toExtents(given) : Shape();
  roi = crops ? expectShape(roi, Extent(2 * axes.size())) : Tensor();
  SmallVector<Axis, 2> result;
  for (size_t i = 0; i < axes.size() && !node.hasFailed(); ++i) {
    Extent from = x.dim(axes[i]);
    if (hasSizes)
      result.push_back(
          {axes[i], from, wanted[i], real(node, wanted[i]), real(node, from)});
    else
      result.push_back({axes[i], from, scaleExtent(node, from, given, i),
                        getElement(given, i), real(node, 1)});
    result.back().dividesInFloat = !hasSizes && x.getType() != DataType::Double;
    result.back().start = getElement(roi, i);
    result.back().end = getElement(roi, axes.size() + i);
  }
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  if (hasSizes && policy != "stretch") {
    Scalar scale = policy == "not_larger" ? HUGE_VAL : 0;
    for (const Axis &a : result)
      scale = policy == "not_larger" ? min(scale, a.numerator / a.denominator)
                                     : max(scale, a.numerator / a.denominator);
    for (Axis &a : result) {
      a.to = toExtent(floor(scale * a.from + 0.5));
      a.numerator = scale;
      a.denominator = real(node, 1);
    }
  }
  // What is left as it is needs no pass.
  std::optional<SmallVector<double>> known = given.getReals();
  llvm::erase_if(result, [&](const Axis &a) {
    size_t i = llvm::find(axes, a.axis) - axes.begin();
    return a.from == a.to && !crops &&
           (hasSizes ? policy == "stretch" : known && (*known)[i] == 1);
  });
  for (const Axis &a : result)
    node.check(max(isLess(0, a.from), isEqual(a.to, 0)),
               "an empty dimension is resized");
  return result;
}

static Tensor resize(Node &node, Tensor roi, Tensor scales, Tensor sizes) {
  Tensor x = node.input(0);
  DataType type = x.getType();
  StringRef mode =
      node.getChoice("mode", {"nearest", "linear", "cubic", "bilinear"});
  SmallVector<Axis, 2> axes = getAxes(node, x, roi, scales, sizes);
  if (node.hasFailed() || axes.empty())
    return x;
  if (mode == "nearest") {
    x = resizeNearest(node, x, axes);
  } else {
    x = isFloat(type) ? x.widen() : x.to(DataType::Float);
    for (const Axis &a : llvm::reverse(axes))
      x = interpolate(node, x, a, mode == "cubic");
    x = isInteger(type) && describe(type).bits <= 32
            ? map(x, [&] { return saturate(x.read(), type); })
            : x.to(type);
  }
  if (getTransformation(node) != "tf_crop_and_resize")
    return x;
  return map(x, [&] {
    Scalar value = x.read();
    for (const Axis &a : axes) {
      Tensor isInside = compute(node, a.to, [&] {
        Scalar at = findSource(node, a);
        return at == clamp(at, 0, a.from - 1);
      });
      value = select(readAlong(isInside, a.axis), value,
                     node.getFloat("extrapolation_value", 0));
    }
    return value;
  });
}

static Tensor convertResize(Node &node) {
  if (node.getOpset() < 11)
    return resize(node, {}, node.input(1), {});
  return resize(node, node.input(1), node.input(2), node.input(3));
}

static Tensor convertUpsample(Node &node) {
  SmallVector<double> scales = node.getFloats("scales");
  if (node.getOpset() < 7)
    scales = {1, 1, node.getFloat("height_scale"),
              node.getFloat("width_scale")};
  node.check(node.getOpset() < 11, "Resize replaces it from opset 10");
  return resize(node, {},
                node.input(1) ? node.input(1)
                              : fromReals(node, DataType::Float,
                                          Extent(scales.size()), scales),
                {});
}

Family getResizing() {
  static constexpr Operator table[] = {
      {"Resize", 10, 1, 4,
       "antialias axes coordinate_transformation_mode cubic_coeff_a "
       "exclude_outside extrapolation_value keep_aspect_ratio_policy mode "
       "nearest_mode",
       convertResize,
       "`align_corners` uses the rounded size of the result, as ONNX Runtime "
       "does."},
      {"Upsample", 1, 1, 2, "height_scale mode scales width_scale",
       convertUpsample},
  };
  return {"Resizing", table};
}

} // namespace graft::onnx
