#include "Operators/Common.h"

namespace graft::onnx {

/// `x` has the logarithms of the classes' probabilities along axis 1.
static Tensor computeLoss(Node &node, Tensor x) {
  StringRef how = node.getChoice("reduction", {"mean", "sum", "none"});
  if (!node.checkRank(x, 2))
    return {};
  Extent numClasses = x.dim(1);
  Tensor labels =
      expectShape(node.input(1), getExtents(x, getOtherAxes(x.getRank(), 1)));
  Tensor weights = expectShape(node.input(2), numClasses);
  node.check(isInteger(labels.getType()), "expected integers as labels");
  node.check(isLess(0, numClasses), "there are no classes");
  DataType type = getComputeType(x.getType());
  auto getClass = [&] { return toIndex(labels.read(), numClasses); };
  auto unlessIgnored = [&](Scalar value) {
    if (!node.has("ignore_index"))
      return value;
    Scalar label = labels.read().to(DataType::Int64);
    return select(label == node.getInt("ignore_index"), 0, value);
  };
  auto getWeight = [&] {
    return weights ? weights.extract(getClass()).widen()
                   : constant(node, type, 1);
  };
  auto getLoss = [&] {
    Scalars at = indices(node, 0, labels.getRank());
    at.insert(at.begin() + 1, getClass());
    Scalar loss = -x.extract(at).widen();
    return unlessIgnored(weights ? loss * getWeight() : loss);
  };
  Axes axes = how == "none" ? Axes() : axesIn(0, labels.getRank());
  Tensor loss = reduceAxes(node, Combiner::Sum, labels, axes, getLoss);
  if (how != "mean")
    return loss.to(x.getType());
  Tensor total = reduceAxes(node, Combiner::Sum, labels, axes,
                            [&] { return unlessIgnored(getWeight()); });
  return map(loss, [&] {
    Scalar sum = loss.read();
    return (sum / total.read()).to(x.getType());
  });
}

static Tensor convertCrossEntropy(Node &node) {
  if (!node.checkRank(node.input(0), 2))
    return {};
  Tensor logarithms = logSoftmax(node, node.input(0), 1);
  node.setOutput(1, logarithms);
  return computeLoss(node, logarithms);
}

Family getLosses() {
  static constexpr Operator table[] = {
      {"NegativeLogLikelihoodLoss", 12, 2, 3, "ignore_index reduction",
       [](Node &node) { return computeLoss(node, node.input(0)); }},
      {"SoftmaxCrossEntropyLoss", 12, 2, 3, "ignore_index reduction",
       convertCrossEntropy},
  };
  return {"Losses", table};
}

} // namespace graft::onnx
