// One node of a graph, as the code of its operator sees it.

#ifndef GRAFT_ONNX_MODEL_NODE_H
#define GRAFT_ONNX_MODEL_NODE_H

#include "Tensors/Tensor.h"

namespace graft::onnx {

struct NodeContext;

/// An accessor that finds something wrong fails, and gives a harmless value.
class Node {
public:
  Node(Builder &builder, NodeContext &context, int64_t opset, Tensors inputs,
       SmallVector<bool> isWanted)
      : builder(builder), context(context), opset(opset),
        inputs(std::move(inputs)), isWanted(std::move(isWanted)),
        outputs(this->isWanted.size()) {}

  operator Builder &() const { return builder; }
  int64_t getOpset() const { return opset; }

  Tensor fail(const Twine &message) const {
    return onnx::fail(builder, message);
  }
  bool hasFailed() const { return onnx::hasFailed(builder); }
  /// These are false after any error, so one test guards what follows.
  bool check(Extent condition, const Twine &message) const {
    return require(builder, condition, message);
  }
  bool checkRank(Tensor x, int64_t least, int64_t most = INT64_MAX) const;

  /// Null if it is left out.
  Tensor input(size_t position) const {
    return position < inputs.size() ? inputs[position] : Tensor();
  }
  ArrayRef<Tensor> getInputs() const { return inputs; }
  /// The elements of an input that must be known at import.
  Axes getConstant(size_t position) const;
  int64_t getConstantInt(size_t position, int64_t otherwise) const;
  /// What older opsets have as the attribute `name`, and newer as an input.
  std::optional<Axes> getList(StringRef name, size_t position) const;

  size_t getNumOutputs() const { return outputs.size(); }
  bool wants(size_t position) const {
    return position < isWanted.size() && isWanted[position];
  }
  Tensor getOutput(size_t position) const { return outputs[position]; }
  void setOutput(size_t position, Tensor value) {
    if (position < outputs.size())
      outputs[position] = value;
  }
  /// Gives the first, for an operator to return.
  Tensor setOutputs(ArrayRef<Tensor> values);

  bool has(StringRef name) const;
  /// An attribute that has no `otherwise` is required.
  int64_t getInt(StringRef name, std::optional<int64_t> otherwise = {}) const;
  bool getFlag(StringRef name, bool otherwise = false) const {
    return getInt(name, otherwise) != 0;
  }
  double getFloat(StringRef name, std::optional<double> otherwise = {}) const;
  StringRef getString(StringRef name) const;
  /// One of `choices`, of which the first is the default.
  StringRef getChoice(StringRef name, ArrayRef<StringRef> choices) const;
  DataType getType(StringRef name,
                   std::optional<DataType> otherwise = {}) const;
  /// Empty, or null, if the attribute is left out.
  Axes getInts(StringRef name) const;
  SmallVector<double> getFloats(StringRef name) const;
  SmallVector<StringRef> getStrings(StringRef name) const;
  Tensor getTensor(StringRef name) const;
  Tensor getSparseTensor(StringRef name) const;

  /// From 0 up to `rank`; a negative one counts from the end.
  int64_t toAxis(int64_t axis, int64_t rank) const;
  /// The same, and each occurs once.
  Axes toAxes(ArrayRef<int64_t> axes, int64_t rank) const;
  /// The attribute `axis`, for `x`.
  int64_t getAxis(Tensor x, std::optional<int64_t> otherwise) const {
    return toAxis(getInt("axis", otherwise), x.getRank());
  }

  /// Converts the subgraph `name`. Its outputs from `firstDeclared` on get the
  /// static extents that it declares. Empty after an error.
  Tensors run(StringRef name, ArrayRef<Tensor> arguments,
              size_t firstDeclared = SIZE_MAX) const;

private:
  Builder &builder;
  NodeContext &context;
  int64_t opset;
  Tensors inputs;
  SmallVector<bool> isWanted;
  Tensors outputs;
};

/// A model's text in quotes, escaped and cut short, for a message.
std::string quote(StringRef text);

} // namespace graft::onnx

#endif // GRAFT_ONNX_MODEL_NODE_H
