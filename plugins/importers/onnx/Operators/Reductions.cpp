#include "Operators/Common.h"

#include <cmath>

namespace graft::onnx {

using Reduce = Tensor (*)(Node &, Tensor, ArrayRef<int64_t>);

template <Reduce Convert>
static Tensor reduction(Node &node) {
  Tensor x = node.input(0);
  Axes axes =
      node.toAxes(node.getList("axes", 1).value_or(Axes()), x.getRank());
  if (axes.empty() && !node.getFlag("noop_with_empty_axes"))
    axes = axesIn(0, x.getRank());
  Tensor result = Convert(node, x, axes).to(x.getType());
  return node.getFlag("keepdims", true) ? keepAxes(result, x, axes) : result;
}

constexpr auto same = [](Scalar x) { return x; };
constexpr auto square = [](Scalar x) { return x * x; };

/// In a float, for a function that integers lack.
static Scalar toReal(Scalar x) {
  return isFloat(x.getType()) ? x.widen() : x.to(DataType::Double);
}

template <Combiner How, auto Term = same>
static Tensor combine(Node &node, Tensor x, ArrayRef<int64_t> axes) {
  return reduceAxes(node, How, x, axes, [&] { return Term(x.read().widen()); });
}

static Tensor reduceMean(Node &node, Tensor x, ArrayRef<int64_t> axes) {
  Tensor sum = combine<Combiner::Sum>(node, x, axes);
  Extent count = product(getExtents(x, axes));
  return map(sum, [&] {
    return sum.read() / (isFloat(x.getType()) ? count : max(count, 1));
  });
}

static Tensor reduceL2(Node &node, Tensor x, ArrayRef<int64_t> axes) {
  Tensor sum = combine<Combiner::Sum, square>(node, x, axes);
  return map(sum, [&] { return sqrt(toReal(sum.read())); });
}

static Tensor reduceLogSum(Node &node, Tensor x, ArrayRef<int64_t> axes) {
  Tensor sum = combine<Combiner::Sum>(node, x, axes);
  return map(sum, [&] { return log(toReal(sum.read())); });
}

static Tensor reduceLogSumExp(Node &node, Tensor x, ArrayRef<int64_t> axes) {
  Tensor peak = combine<Combiner::Max, toReal>(node, x, axes);
  Tensor shift = map(peak, [&] {
    Scalar value = peak.read();
    return select(abs(value) < HUGE_VAL, value, 0);
  });
  Tensor sum = reduceAxes(node, Combiner::Sum, x, axes, [&] {
    Scalar value = toReal(x.read());
    return exp(value - readAlong(shift, getOtherAxes(x.getRank(), axes)));
  });
  return map(sum, [&] {
    Scalar logarithm = log(sum.read());
    return logarithm + shift.read();
  });
}

/// Each pass combines an element with the one `distance` before it, and the
/// distance doubles. So every pass is parallel, and may be folded.
template <Combiner How>
static Tensor scan(Node &node, Tensor x, int64_t axis) {
  Extent n = x.dim(axis);
  bool isReversed = node.getFlag("reverse");
  auto readEarlier = [&](Tensor from, Scalar distance) {
    Scalars at = indices(node, 0, from.getRank());
    Scalar source = isReversed ? at[axis] + distance : at[axis] - distance;
    at[axis] = isReversed ? min(source, n - 1) : max(source, 0);
    Scalar isInside = source == at[axis];
    return select(isInside, from.extract(at), How == Combiner::Product);
  };
  auto pass = [&](Tensor from, function_ref<Scalar()> getDistance) {
    return map(from, [&] {
      Scalar earlier = readEarlier(from, getDistance());
      return How == Combiner::Sum ? earlier + from.read()
                                  : earlier * from.read();
    });
  };
  if (node.getFlag("exclusive"))
    x = map(x, [&] { return readEarlier(x, 1); });
  for (int64_t distance = 1; distance < n.getStatic(); distance *= 2)
    x = pass(x, [&] { return distance; });
  if (!n.isStatic())
    x = whileLoop(
            node, {x, fromExtents(node, DataType::Int64, {}, Extent(1))},
            [&](ArrayRef<Tensor> carried) { return carried[1].item() < n; },
            [&](ArrayRef<Tensor> carried) {
              Tensor distance = carried[1];
              return Tensors{
                  pass(carried[0],
                       [&] { return distance.item().to(DataType::Index); }),
                  map(distance, [&] { return distance.read() * 2; })};
            })
            .front();
  return x;
}

template <Combiner How>
static Tensor convertScan(Node &node) {
  Tensor given = node.input(0), x = given.widen(), axis = node.input(1);
  int64_t rank = x.getRank();
  if (!node.checkRank(x, 1))
    return {};
  if (axis.getSplat())
    return scan<How>(node, x, node.toAxis(node.getConstantInt(1, 0), rank))
        .to(given.getType());
  // An axis that is data chooses among the results for all.
  Tensors results;
  for (int64_t each : llvm::seq(rank))
    results.push_back(scan<How>(node, x, each));
  return map(x, [&] {
    Scalar chosen = toIndex(axis.item(), rank), y = results.front().read();
    for (int64_t each : llvm::seq<int64_t>(1, rank)) {
      Scalar other = results[each].read();
      y = select(chosen == each, other, y);
    }
    return y.to(given.getType());
  });
}

Family getReductions() {
  constexpr llvm::StringLiteral attributes =
      "axes keepdims noop_with_empty_axes";
  using enum Combiner;
  // clang-format off
  static constexpr Operator table[] = {
      {"CumProd", 26, 2, 2, "exclusive reverse", convertScan<Product>},
      {"CumSum", 11, 2, 2, "exclusive reverse", convertScan<Sum>},
      {"ReduceL1", 1, 1, 2, attributes, reduction<combine<Sum, [](Scalar x) { return abs(x); }>>},
      {"ReduceL2", 1, 1, 2, attributes, reduction<reduceL2>},
      {"ReduceLogSum", 1, 1, 2, attributes, reduction<reduceLogSum>},
      {"ReduceLogSumExp", 1, 1, 2, attributes, reduction<reduceLogSumExp>},
      {"ReduceMax", 1, 1, 2, attributes, reduction<combine<Max>>},
      {"ReduceMean", 1, 1, 2, attributes, reduction<reduceMean>},
      {"ReduceMin", 1, 1, 2, attributes, reduction<combine<Min>>},
      {"ReduceProd", 1, 1, 2, attributes, reduction<combine<Product>>},
      {"ReduceSum", 1, 1, 2, attributes, reduction<combine<Sum>>},
      {"ReduceSumSquare", 1, 1, 2, attributes, reduction<combine<Sum, square>>},
  };
  // clang-format on
  return {"Reductions", table};
}

} // namespace graft::onnx
