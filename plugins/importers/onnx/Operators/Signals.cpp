// Fourier transforms and their windows. A transform is a product with the
// matrix of the roots of unity.

#include "Operators/Common.h"

#include <numbers>

namespace graft::onnx {

constexpr double fullTurn = 2 * std::numbers::pi;

/// A sum of the cosines of 0, 1 and 2 turns, with these weights.
static Tensor makeWindow(Node &node, double first, double second,
                         double third) {
  Extent size = toExtent(node.input(0).item());
  DataType type = node.getType("output_datatype", DataType::Float);
  return compute(node, size, [&] {
    Scalar angle = index(node, 0).to(DataType::Double) * fullTurn /
                   (node.getFlag("periodic", true) ? size : size - 1);
    Scalar sum = first - call("cos", angle) * second;
    return (third == 0 ? sum : sum + call("cos", angle * 2) * third).to(type);
  });
}

/// Along `axis`. The last dimension of `x` has the real part, and may have the
/// imaginary one.
static Tensor transform(Node &node, Tensor x, int64_t axis, Extent length,
                        bool isInverse, bool isOneSided) {
  int64_t rank = x.getRank();
  node.check(isLess(0, length), "expected a positive length");
  if (!node.check(axis < rank - 1 && (x.dim(-1) == 1 || x.dim(-1) == 2),
                  "expected a last dimension of 1 or 2, beside the axis"))
    return {};
  // The inverse of one side stands for both, and is real.
  bool mirrors = isInverse && isOneSided;
  Extent half = length / 2 + 1;
  Extent numInputs = min(x.dim(axis), mirrors ? half : length);
  x = sliceAxis(x, axis, 0, numInputs);
  Shape shape = withExtent(x, axis, isOneSided && !isInverse ? half : length);
  if (!x)
    return {};
  shape.back() = mirrors ? 1 : 2;

  Tensor roots =
      compute(node, {shape[axis], shape.back(), numInputs, x.dim(-1)}, [&] {
        Scalars at = indices(node, 0, 4);
        // In quarters, since each imaginary unit is one more of those.
        Scalar phase = at[0] * at[2] % length * (isInverse ? 4 : -4);
        phase = phase + (at[3] - at[1]) * length;
        Scalar root = call("cos", phase.to(getComputeType(x.getType())) *
                                      (fullTurn / 4) / length);
        if (mirrors)
          root = select(at[2] * 2 % length == 0, root, root * 2);
        return isInverse ? root / length : root;
      });
  Subscripts from = loopsIn(0, rank);
  from[axis] = rank;
  from.back() = rank + 1;
  return reduce(node, Combiner::Sum, join(shape, numInputs, x.dim(-1)),
                axesIn(0, rank),
                [&] {
                  Scalar left = readFactor(x, from);
                  return left * roots.read({axis, rank - 1, rank, rank + 1});
                })
      .to(x.getType());
}

static Tensor convertDft(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.toAxis(node.getOpset() < 20 ? node.getInt("axis", 1)
                                                  : node.getConstantInt(2, -2),
                             x.getRank());
  bool isInverse = node.getFlag("inverse"),
       isOneSided = node.getFlag("onesided");
  Extent length = node.input(1)             ? toExtent(node.input(1).item())
                  : isInverse && isOneSided ? 2 * (x.dim(axis) - 1)
                                            : x.dim(axis);
  return transform(node, x, axis, length, isInverse, isOneSided);
}

static Tensor convertStft(Node &node) {
  Tensor x = node.input(0), window = node.input(2);
  int64_t step = node.getConstantInt(1, 1);
  Extent length = node.input(3) ? toExtent(node.input(3).item())
                  : window      ? window.dim(0)
                                : x.dim(1);
  node.check(step > 0 && step <= INT32_MAX, "expected a positive frame_step");
  node.check(isLess(0, length) * (1 - isLess(x.dim(1), length)),
             "a frame does not fit the signal");
  if (x.getRank() == 2)
    x = unsqueeze(x, 2);
  if (!node.checkRank(x, 3, 3))
    return {};
  Tensor frames = compute(
      node, {x.dim(0), (x.dim(1) - length) / step + 1, length, x.dim(2)}, [&] {
        Scalar value = x.read({0, {1, step, 2}, 3});
        return window ? value * readAlong(window, 2) : value;
      });
  return transform(node, frames, 2, length, false,
                   node.getFlag("onesided", true));
}

static Tensor convertMelWeightMatrix(Node &node) {
  Extent numBands = toExtent(node.input(0).item());
  Extent length = toExtent(node.input(1).item());
  auto get = [&](size_t position) {
    return node.input(position).item().to(DataType::Double);
  };
  // The bands' edges are evenly spaced in the logarithm of 1 + hertz / 700.
  Tensor edges = compute(node, numBands + 2, [&] {
    Scalar low = log(get(3) / 700 + 1), high = log(get(4) / 700 + 1);
    Scalar step = (high - low) / (numBands + 2);
    Scalar hertz =
        (exp(index(node, 0).to(DataType::Double) * step + low) - 1) * 700;
    Scalar scaled = hertz * (length + 1);
    return floor(scaled / get(2));
  });
  DataType type = node.getType("output_datatype", DataType::Float);
  return compute(node, {length / 2 + 1, numBands}, [&] {
    Scalars edge;
    for (int64_t i : {0, 1, 2})
      edge.push_back(readAlong(sliceAxis(edges, 0, i, numBands), 1));
    Scalar bin = index(node, 0).to(DataType::Double);
    Scalar foot = select(bin < edge[1], edge[0], edge[2]), height = bin - foot;
    Scalar weight = max(height / (edge[1] - foot), 0);
    weight = select(foot == edge[1], 0, weight);
    return select(bin == edge[1], 1, weight).to(type);
  });
}

Family getSignals() {
  constexpr llvm::StringLiteral window = "output_datatype periodic";
  constexpr llvm::StringLiteral quadratic =
      "Takes time and memory in the square of the length.";
  // clang-format off
  static constexpr Operator table[] = {
      {"BlackmanWindow", 17, 1, 1, window, [](Node &n) { return makeWindow(n, 0.42, 0.5, 0.08); }},
      {"DFT", 17, 1, 3, "axis inverse onesided", convertDft, quadratic},
      {"HammingWindow", 17, 1, 1, window, [](Node &n) { return makeWindow(n, 25.0 / 46, 21.0 / 46, 0); }},
      {"HannWindow", 17, 1, 1, window, [](Node &n) { return makeWindow(n, 0.5, 0.5, 0); }},
      {"MelWeightMatrix", 17, 5, 5, "output_datatype", convertMelWeightMatrix},
      {"STFT", 17, 2, 4, "onesided", convertStft, quadratic},
  };
  // clang-format on
  return {"Signals", table};
}

} // namespace graft::onnx
