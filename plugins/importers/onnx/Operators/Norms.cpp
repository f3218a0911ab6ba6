#include "Operators/Common.h"

namespace graft::onnx {

namespace {
/// The statistics of a tensor along some axes, whose dimensions are the others.
struct Moments {
  Moments(Node &node, Tensor x, ArrayRef<int64_t> axes, bool centers = true);

  /// In a body over `x`.
  Scalar readCentered() const {
    Scalar value = x.read().widen();
    return mean ? value - readAlong(mean, others) : value;
  }
  Scalar readNormalized(Tensor inverseDeviation) const {
    Scalar centered = readCentered();
    return centered * readAlong(inverseDeviation, others);
  }

  Tensor x;
  Axes others;
  /// Null unless it centers.
  Tensor mean;
  Tensor variance;
};
} // namespace

Moments::Moments(Node &node, Tensor x, ArrayRef<int64_t> axes, bool centers)
    : x(x), others(getOtherAxes(x.getRank(), axes)) {
  auto average = [&](Body term) {
    Tensor sum = reduceAxes(node, Combiner::Sum, x, axes, term);
    return map(sum, [&] { return sum.read() / product(getExtents(x, axes)); });
  };
  if (centers)
    mean = average([&] { return x.read().widen(); });
  variance = average([&] {
    Scalar centered = readCentered();
    return centered * centered;
  });
}

static Tensor getInverseDeviation(Node &node, Tensor variance) {
  return map(variance, [&] {
    return 1 / sqrt(variance.read().widen() + node.getFloat("epsilon", 1e-5F));
  });
}

/// In a body: `y` times the node's scale plus its bias, which `read` reads.
static Scalar scaleAndShift(Node &node, Scalar y, DataType type,
                            function_ref<Scalar(Tensor)> read) {
  y = y * read(node.input(1)).to(y.getType());
  if (node.input(2))
    y = y + read(node.input(2)).to(y.getType());
  return y.to(type);
}

template <bool Centers>
static Tensor convertLayerNorm(Node &node) {
  Tensor x = node.input(0);
  Axes axes = axesIn(node.getAxis(x, -1), x.getRank());
  Moments moments(node, x, axes, Centers);
  Tensor inverse = getInverseDeviation(node, moments.variance);
  DataType stash = node.getType("stash_type", DataType::Float);
  if (Centers && node.wants(1))
    node.setOutput(1, keepAxes(moments.mean.to(stash), x, axes));
  if (Centers && node.wants(2))
    node.setOutput(2, keepAxes(inverse.to(stash), x, axes));
  return map(x, [&] {
    return scaleAndShift(node, moments.readNormalized(inverse),
                         node.input(Centers ? 0 : 1).getType(),
                         [](Tensor parameter) { return parameter.read(); });
  });
}

static Tensor convertInstanceNorm(Node &node) {
  Tensor x = node.input(0);
  if (!node.checkRank(x, 2))
    return {};
  Moments moments(node, x, axesIn(2, x.getRank()));
  Tensor inverse = getInverseDeviation(node, moments.variance);
  return map(x, [&] {
    return scaleAndShift(
        node, moments.readNormalized(inverse), x.getType(),
        [](Tensor parameter) { return readAlong(parameter, 1); });
  });
}

static Tensor convertGroupNorm(Node &node) {
  Tensor x = node.input(0);
  int64_t groups = node.getInt("num_groups");
  node.check(groups > 0, "expected a positive num_groups");
  if (!node.checkRank(x, 2))
    return {};
  Shape channels = {groups, x.dim(1) / groups};
  Tensor grouped =
      reshape(x, join(x.dim(0), channels, x.getShape().drop_front(2)));
  Moments moments(node, grouped, axesIn(2, grouped.getRank()));
  Tensor inverse = getInverseDeviation(node, moments.variance);
  Tensor y = map(grouped, [&] {
    return scaleAndShift(
        node, moments.readNormalized(inverse), x.getType(), [&](Tensor given) {
          // Before opset 21, a group has one scale and one bias.
          return node.getOpset() < 21 ? readAlong(given, 1)
                                      : reshape(given, channels).read({1, 2});
        });
  });
  return reshape(y, x.getShape());
}

static Tensor convertBatchNorm(Node &node) {
  Tensor x = node.input(0), mean = node.input(3), variance = node.input(4);
  if (!node.checkRank(x, 1))
    return {};
  // Without `spatial`, each element of a sample has statistics of its own.
  Axes channels = x.getRank() == 1 ? Axes{0} : axesIn(1, 1 + mean.getRank());
  if (!node.check(mean.getRank() > 0 && channels.back() < x.getRank(),
                  "a mean of " + toString(mean.getShape()) +
                      " does not fit an input of " + toString(x.getShape())))
    return {};
  if (node.getOpset() < 14 ? node.wants(1) : node.getFlag("training_mode")) {
    Moments batch(node, x, getOtherAxes(x.getRank(), channels));
    double momentum = node.getFloat("momentum", 0.9F);
    auto blend = [&](Tensor running, Tensor now) {
      return map(running, [&] {
        Scalar kept = running.read().to(now.getType()) * momentum;
        return (kept + now.read() * (1 - momentum)).to(running.getType());
      });
    };
    node.setOutput(1, blend(mean, batch.mean));
    node.setOutput(2, blend(variance, batch.variance));
    mean = batch.mean;
    variance = batch.variance;
  }
  Tensor inverse = getInverseDeviation(node, variance);
  return map(x, [&] {
    Scalar y = x.read().widen();
    auto read = [&](Tensor parameter) {
      return readAlong(parameter, channels).to(y.getType());
    };
    y = y - read(mean);
    return scaleAndShift(node, y * read(inverse), x.getType(), read);
  });
}

static Tensor convertMeanVarianceNorm(Node &node) {
  Tensor x = node.input(0);
  Moments moments(
      node, x,
      node.toAxes(node.has("axes") ? node.getInts("axes") : Axes{0, 2, 3},
                  x.getRank()));
  Tensor inverse = map(moments.variance, [&] {
    return 1 / (sqrt(moments.variance.read()) + 1e-9);
  });
  return map(x,
             [&] { return moments.readNormalized(inverse).to(x.getType()); });
}

static Tensor convertLpNorm(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.getAxis(x, -1), p = node.getInt("p", 2);
  node.check(p == 1 || p == 2, "expected a p of 1 or 2, got " + Twine(p));
  Tensor sums = reduceAxes(node, Combiner::Sum, x, axis, [&] {
    Scalar value = x.read().widen();
    return p == 1 ? abs(value) : value * value;
  });
  Tensor norms = p == 1 ? sums : map(sums, [&] { return sqrt(sums.read()); });
  return map(x, [&] {
    Scalar value = x.read().widen();
    Scalar norm = readAlong(norms, getOtherAxes(x.getRank(), axis));
    return select(norm == 0, 0, value / norm).to(x.getType());
  });
}

static Tensor convertLrn(Node &node) {
  Tensor x = node.input(0);
  int64_t size = node.getInt("size"), rank = x.getRank();
  node.check(size > 0 && size <= INT32_MAX, "expected a positive size");
  if (!node.checkRank(x, 2))
    return {};
  Shape low(rank, 0), high = low;
  low[1] = (size - 1) / 2;
  high[1] = size / 2;
  Tensor padded = pad(x, low, high, 0);
  Tensor sums = reduce(node, Combiner::Sum, join(x.getShape(), size),
                       axesIn(0, rank), [&] {
                         Subscripts at = loopsIn(0, rank);
                         at[1].window = rank;
                         Scalar value = padded.read(at).widen();
                         return value * value;
                       });
  double alpha = node.getFloat("alpha", 1e-4F) / static_cast<double>(size);
  return map(x, [&] {
    Scalar divisor = pow(sums.read() * alpha + node.getFloat("bias", 1),
                         node.getFloat("beta", 0.75));
    return (x.read().widen() / divisor).to(x.getType());
  });
}

Family getNorms() {
  static constexpr Operator table[] = {
      {"BatchNormalization", 1, 5, 5,
       "epsilon is_test momentum spatial training_mode", convertBatchNorm},
      {"GroupNormalization", 18, 3, 3, "epsilon num_groups stash_type",
       convertGroupNorm},
      {"InstanceNormalization", 1, 3, 3, "epsilon", convertInstanceNorm},
      {"LRN", 1, 1, 1, "alpha beta bias size", convertLrn},
      {"LayerNormalization", 17, 2, 3, "axis epsilon stash_type",
       convertLayerNorm<true>},
      {"LpNormalization", 1, 1, 1, "axis p", convertLpNorm},
      {"MeanVarianceNormalization", 9, 1, 1, "axes", convertMeanVarianceNorm},
      {"RMSNormalization", 23, 2, 2, "axis epsilon stash_type",
       convertLayerNorm<false>},
  };
  return {"Norms", table};
}

} // namespace graft::onnx
