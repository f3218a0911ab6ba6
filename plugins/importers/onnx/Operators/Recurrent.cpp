// RNN, GRU and LSTM: one product for all inputs, and then a loop over time.

#include "Operators/Common.h"

namespace graft::onnx {

namespace {
struct Activation {
  StringRef name;
  double alpha = 0, beta = 0;
};

/// One direction of a layer.
struct Cell {
  /// The state times the recurrent weights of `count` gates from `first`.
  Tensor multiply(Tensor state, int64_t first, int64_t count) const;
  /// In a body over the batch and the hidden units: one gate of `gates`.
  Scalar read(Tensor gates, int64_t gate) const;
  Scalar activate(size_t number, Scalar x, bool isClipped = true) const;

  Node &node;
  Extent hidden;
  Tensor recurrence;
  /// These are null if they are left out.
  Tensor recurrentBias, peepholes;
  ArrayRef<Activation> activations;
};

struct Layer {
  int64_t numGates, numStates;
  ArrayRef<StringRef> activations;
  /// From the weighted input and the states, to the next states.
  Tensors (*step)(const Cell &, Tensor, ArrayRef<Tensor>);
};
} // namespace

Tensor Cell::multiply(Tensor state, int64_t first, int64_t count) const {
  Tensor weights = sliceAxis(recurrence, 0, hidden * first, hidden * count);
  Tensor sums = reduce(node, Combiner::Sum,
                       {state.dim(0), hidden * count, hidden}, {0, 1}, [&] {
                         Scalar left = readFactor(state, {0, 2});
                         return left * readFactor(weights, {1, 2});
                       });
  return addBias(sums,
                 sliceAxis(recurrentBias, 0, hidden * first, hidden * count),
                 sums.getType());
}

Scalar Cell::read(Tensor gates, int64_t gate) const {
  return sliceAxis(gates, gates.getRank() - 1, hidden * gate, hidden)
      .read()
      .widen();
}

Scalar Cell::activate(size_t number, Scalar x, bool isClipped) const {
  if (isClipped && node.has("clip"))
    x = clamp(x, -node.getFloat("clip"), node.getFloat("clip"));
  auto [name, alpha, beta] = activations[number];
  auto is = [&](StringRef other) { return name.equals_insensitive(other); };
  if (is("Sigmoid"))
    return sigmoid(x);
  if (is("Tanh"))
    return tanh(x);
  if (is("Relu"))
    return max(x, 0);
  if (is("Affine"))
    return x * alpha + beta;
  if (is("LeakyRelu"))
    return select(x < 0, x * alpha, x);
  if (is("ThresholdedRelu"))
    return select(x > alpha, x, 0);
  if (is("ScaledTanh"))
    return tanh(x * beta) * alpha;
  if (is("HardSigmoid"))
    return clamp(x * alpha + beta, 0, 1);
  if (is("Elu"))
    return select(x > 0, x, (exp(x) - 1) * alpha);
  if (is("Softsign"))
    return x / (abs(x) + 1);
  node.check(is("Softplus"), "unknown activation " + quote(name));
  return softplus(x);
}

/// Those of all directions. Each takes as many alphas and betas as it needs.
static SmallVector<Activation> getActivations(Node &node, const Layer &layer,
                                              size_t numDirections) {
  SmallVector<StringRef> names = node.getStrings("activations");
  size_t count = layer.activations.size() * numDirections;
  for (size_t i = 0, end = names.empty() ? count : 0; i < end; ++i)
    names.push_back(layer.activations[i % layer.activations.size()]);
  node.check(names.size() >= count,
             "expected " + Twine(count) + " activations");
  static constexpr struct {
    Activation defaults;
    bool hasBeta;
  } parameterized[] = {
      {{"Affine", 1, 0}, true},          {{"Elu", 1}, false},
      {{"HardSigmoid", 0.2, 0.5}, true}, {{"LeakyRelu", 0.01}, false},
      {{"ScaledTanh", 1, 1}, true},      {{"ThresholdedRelu", 1}, false}};
  SmallVector<double> alphas = node.getFloats("activation_alpha");
  SmallVector<double> betas = node.getFloats("activation_beta");
  size_t numAlphas = 0, numBetas = 0;
  SmallVector<Activation> result;
  for (StringRef name : names) {
    Activation &activation = result.emplace_back(Activation{name});
    for (const auto &[defaults, hasBeta] : parameterized) {
      if (!name.equals_insensitive(defaults.name))
        continue;
      activation = defaults;
      if (numAlphas < alphas.size())
        activation.alpha = alphas[numAlphas++];
      if (hasBeta && numBetas < betas.size())
        activation.beta = betas[numBetas++];
    }
  }
  return result;
}

static Tensors stepRnn(const Cell &cell, Tensor x, ArrayRef<Tensor> states) {
  Tensor h = cell.multiply(states[0], 0, 1);
  return {map(h, [&] {
    Scalar given = x.read();
    return cell.activate(0, given + h.read());
  })};
}

static Tensors stepGru(const Cell &cell, Tensor x, ArrayRef<Tensor> states) {
  Tensor last = states[0];
  bool resetsLater = cell.node.getFlag("linear_before_reset");
  Tensor h = cell.multiply(last, 0, resetsLater ? 3 : 2);
  auto getGate = [&](int64_t gate) {
    Scalar given = cell.read(x, gate);
    return cell.activate(0, given + cell.read(h, gate));
  };
  Tensor reset = map(last, [&] {
    Scalar gate = getGate(1);
    return gate * (resetsLater ? cell.read(h, 2) : last.read());
  });
  if (!resetsLater)
    reset = cell.multiply(reset, 2, 1);
  return {map(last, [&] {
    Scalar update = getGate(0), given = cell.read(x, 2);
    Scalar fresh = cell.activate(1, given + reset.read());
    return fresh + update * (last.read() - fresh);
  })};
}

static Tensors stepLstm(const Cell &cell, Tensor x, ArrayRef<Tensor> states) {
  enum Gate { Input, Output, Forget, Candidate };
  Tensor h = cell.multiply(states[0], 0, 4);
  auto getGate = [&](Gate gate, Tensor memory) {
    Scalar sum = cell.read(x, gate);
    sum = sum + cell.read(h, gate);
    if (cell.peepholes && gate != Candidate) {
      Scalar weight = cell.read(cell.peepholes, gate);
      sum = sum + weight * memory.read();
    }
    return cell.activate(gate == Candidate ? 1 : 0, sum);
  };
  Tensor last = states[1];
  Tensor memory = map(last, [&] {
    Scalar input = getGate(Input, last);
    Scalar forget =
        cell.node.getFlag("input_forget") ? 1 - input : getGate(Forget, last);
    Scalar kept = forget * last.read();
    return kept + input * getGate(Candidate, last);
  });
  Tensor output = map(memory, [&] {
    Scalar gate = getGate(Output, memory);
    return gate * cell.activate(2, memory.read(), /*isClipped=*/false);
  });
  return {output, memory};
}

/// The last states, and then the outputs of all steps. A sequence that has
/// ended keeps its states, and its outputs are 0.
static Tensors run(const Layer &layer, const Cell &cell, Tensor inputs,
                   ArrayRef<Tensor> initial, bool isReversed) {
  Node &node = cell.node;
  Tensor lengths = node.input(4);
  Extent count = inputs.dim(0);
  Tensors results =
      forLoop(node, count, initial, [&](Extent i, ArrayRef<Tensor> states) {
        Extent time = isReversed ? count - 1 - i : i;
        Tensors next = layer.step(cell, take(inputs, 0, time), states);
        next.push_back(next.front());
        for (size_t k = 0; lengths && k < next.size(); ++k)
          next[k] = map(next[k], [&] {
            Scalar goesOn = readAlong(lengths, 0).to(DataType::Index) > time;
            Scalar value = next[k].read();
            return select(goesOn, value,
                          k < states.size() ? states[k].read() : 0);
          });
        return next;
      });
  if (isReversed)
    results.back() = flip(results.back(), 0);
  return results;
}

static Tensor convertLayer(Node &node, const Layer &layer) {
  Tensor x = node.input(0);
  DataType type = x.getType(), wide = getComputeType(type);
  StringRef direction =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  int64_t numDirections = direction == "bidirectional" ? 2 : 1;
  bool isBatchFirst = node.getFlag("layout");
  SmallVector<Activation> activations =
      getActivations(node, layer, numDirections);
  if (!node.checkRank(x, 3, 3))
    return {};
  if (isBatchFirst)
    x = moveAxis(x, 0, 1);
  Extent batch = x.dim(1), hidden = node.input(2).dim(2);
  Extent width = hidden * layer.numGates;
  if (node.has("hidden_size"))
    node.check(isEqual(hidden, node.getInt("hidden_size")),
               "the hidden_size is not that of the weights");

  SmallVector<Tensors, 3> outputs(layer.numStates + 1);
  for (int64_t d = 0; d < numDirections && !node.hasFailed(); ++d) {
    auto getOwn = [&](Tensor all, ArrayRef<Extent> shape) {
      return take(expectShape(all, join(numDirections, shape)), 0, d);
    };
    Tensor w = getOwn(node.input(1), {width, x.dim(2)});
    Tensor bias = getOwn(node.input(3), 2 * width);
    Cell cell{node,
              hidden,
              getOwn(node.input(2), {width, hidden}),
              sliceAxis(bias, 0, width, width),
              getOwn(node.input(7), 3 * hidden),
              ArrayRef(activations).drop_front(d * layer.activations.size())};
    Tensor inputs = reduce(node, Combiner::Sum,
                           {x.dim(0), batch, width, x.dim(2)}, {0, 1, 2}, [&] {
                             Scalar left = readFactor(x, {0, 1, 3});
                             return left * readFactor(w, {2, 3});
                           });
    if (bias)
      inputs = map(inputs, [&] {
        Scalar sum = inputs.read();
        return sum + sliceAxis(bias, 0, 0, width).read().widen();
      });
    Tensors states;
    for (int64_t i : llvm::seq(layer.numStates)) {
      Tensor given = node.input(5 + i);
      states.push_back(
          given ? getOwn(isBatchFirst ? moveAxis(given, 0, 1) : given,
                         {batch, hidden})
                      .to(wide)
                : fill({batch, hidden}, constant(node, wide, 0)));
    }
    Tensors results =
        run(layer, cell, inputs, states, direction == "reverse" || d == 1);
    outputs[0].push_back(unsqueeze(results.back(), 1));
    for (int64_t i : llvm::seq(layer.numStates))
      outputs[1 + i].push_back(unsqueeze(results[i], 0));
  }
  for (auto [i, parts] : llvm::enumerate(outputs)) {
    int64_t axis = i == 0 ? 1 : 0;
    Tensor y = concat(parts, axis).to(type);
    node.setOutput(i, isBatchFirst ? moveAxis(y, axis + 1, 0) : y);
  }
  return node.getOutput(0);
}

static Tensor convertRnn(Node &node) {
  return convertLayer(node, {1, 1, {"Tanh"}, stepRnn});
}

static Tensor convertGru(Node &node) {
  return convertLayer(node, {3, 1, {"Sigmoid", "Tanh"}, stepGru});
}

static Tensor convertLstm(Node &node) {
  return convertLayer(node, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, stepLstm});
}

Family getRecurrent() {
#define SHARED                                                                 \
  "activation_alpha activation_beta activations clip direction hidden_size "   \
  "layout output_sequence"
  static constexpr Operator table[] = {
      {"GRU", 1, 3, 6, SHARED " linear_before_reset", convertGru},
      {"LSTM", 1, 3, 8, SHARED " input_forget", convertLstm},
      {"RNN", 1, 3, 6, SHARED, convertRnn},
  };
#undef SHARED
  return {"Recurrent layers", table};
}

} // namespace graft::onnx
