#include "Operators/Common.h"

#include <numbers>

namespace graft::onnx {

/// Narrow floats are widened for the formula.
template <Scalar (*Formula)(Scalar, Node &)>
static Tensor activation(Node &node) {
  Tensor x = node.input(0);
  return map(x,
             [&] { return Formula(x.read().widen(), node).to(x.getType()); });
}

static Scalar celu(Scalar x, Node &node) {
  double alpha = node.getFloat("alpha", 1);
  return select(x > 0, x, alpha * (exp(x / alpha) - 1));
}

static Scalar elu(Scalar x, Node &node) {
  return select(x > 0, x, node.getFloat("alpha", 1) * (exp(x) - 1));
}

static Scalar gelu(Scalar x, Node &node) {
  using namespace std::numbers;
  Scalar step = node.getChoice("approximate", {"none", "tanh"}) == "none"
                    ? call("erf", x * (1 / sqrt2))
                    : tanh((x + x * x * x * 0.044715) * (sqrt2 * inv_sqrtpi));
  return x * 0.5 * (step + 1);
}

static Scalar hardSigmoid(Scalar x, Node &node) {
  return clamp(x * node.getFloat("alpha", 0.2) + node.getFloat("beta", 0.5), 0,
               1);
}

static Scalar hardSwish(Scalar x, Node &) {
  return x * clamp(x * (1.0 / 6) + 0.5, 0, 1);
}

static Scalar leakyRelu(Scalar x, Node &node) {
  return select(x < 0, x * node.getFloat("alpha", 0.01), x);
}

static Scalar selu(Scalar x, Node &node) {
  double alpha = node.getFloat("alpha", 1.67326319217681884765625);
  double gamma = node.getFloat("gamma", 1.05070102214813232421875);
  return gamma * select(x > 0, x, alpha * (exp(x) - 1));
}

static Scalar shrink(Scalar given, Node &node) {
  double bias = node.getFloat("bias", 0), lambda = node.getFloat("lambd", 0.5);
  Scalar x = isFloat(given.getType()) ? given : given.to(DataType::Double);
  return select(x < -lambda, x + bias, select(x > lambda, x - bias, 0));
}

static Scalar swish(Scalar x, Node &node) {
  return x * sigmoid(x * node.getFloat("alpha", 1));
}

static Scalar thresholdedRelu(Scalar x, Node &node) {
  return select(x > node.getFloat("alpha", 1), x, 0);
}

static Tensor convertPRelu(Node &node) {
  Tensor x = node.input(0), slope = node.input(1);
  bool isPerChannel = node.getOpset() < 7 && slope.getRank() == 1 &&
                      x.getRank() > 2 && slope.dim(0) == x.dim(1);
  return map(x, [&] {
    Scalar value = x.read();
    return select(value < 0,
                  value * (isPerChannel ? readAlong(slope, 1) : slope.read()),
                  value);
  });
}

static Tensor convertDropout(Node &node) {
  Tensor x = node.input(0), ratio = node.input(1), isTraining = node.input(2);
  node.check(!isTraining || isTraining.getSplat() == 0 || ratio.getSplat() == 0,
             "training is not supported");
  DataType mask = node.getOpset() < 10 ? x.getType() : DataType::Bool;
  if (node.wants(1))
    node.setOutput(1, fill(x.getShape(), constant(node, mask, 1)));
  return x;
}

/// Before opset 13, all dimensions from the axis on count as one.
template <Tensor (*Convert)(Node &, Tensor, int64_t)>
static Tensor alongAxis(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.getAxis(x, node.getOpset() < 13 ? 1 : -1);
  if (node.hasFailed())
    return {};
  ArrayRef<Extent> shape = x.getShape();
  if (node.getOpset() < 13)
    x = reshape(x,
                join(shape.take_front(axis), product(shape.drop_front(axis))));
  return reshape(Convert(node, x, axis), shape);
}

static Tensor convertSoftmax(Node &, Tensor x, int64_t axis) {
  return softmax(x.widen(), axis).to(x.getType());
}

static Tensor hardmax(Node &node, Tensor x, int64_t axis) {
  Tensor best = findExtreme(node, Combiner::Max, x, axis, /*takesLast=*/false);
  return map(x, [&] {
    Scalar at = readAlong(best, getOtherAxes(x.getRank(), axis));
    return (index(node, axis).to(DataType::Int64) == at).to(x.getType());
  });
}

Family getActivations() {
  using S = Scalar;
  // clang-format off
  static constexpr Operator table[] = {
      {"Celu", 12, 1, 1, "alpha", activation<celu>},
      {"Dropout", 1, 1, 3, "is_test ratio seed", convertDropout, "Not in training mode."},
      {"Elu", 1, 1, 1, "alpha", activation<elu>},
      {"Gelu", 20, 1, 1, "approximate", activation<gelu>},
      {"HardSigmoid", 1, 1, 1, "alpha beta", activation<hardSigmoid>},
      {"HardSwish", 14, 1, 1, "", activation<hardSwish>},
      {"Hardmax", 1, 1, 1, "axis", alongAxis<hardmax>},
      {"LeakyRelu", 1, 1, 1, "alpha", activation<leakyRelu>},
      {"LogSoftmax", 1, 1, 1, "axis", alongAxis<logSoftmax>},
      {"Mish", 18, 1, 1, "", activation<[](S x, Node &) { return x * tanh(softplus(x)); }>},
      {"PRelu", 1, 2, 2, "", convertPRelu},
      {"Relu", 1, 1, 1, "", activation<[](S x, Node &) { return max(x, 0); }>},
      {"Selu", 1, 1, 1, "alpha gamma", activation<selu>},
      {"Shrink", 9, 1, 1, "bias lambd", activation<shrink>},
      {"Sigmoid", 1, 1, 1, "", activation<[](S x, Node &) { return sigmoid(x); }>},
      {"Softmax", 1, 1, 1, "axis", alongAxis<convertSoftmax>},
      {"Softplus", 1, 1, 1, "", activation<[](S x, Node &) { return softplus(x); }>},
      {"Softsign", 1, 1, 1, "", activation<[](S x, Node &) { return x / (abs(x) + 1); }>},
      {"Swish", 24, 1, 1, "alpha", activation<swish>},
      {"ThresholdedRelu", 10, 1, 1, "alpha", activation<thresholdedRelu>},
  };
  // clang-format on
  return {"Activations", table};
}

} // namespace graft::onnx
