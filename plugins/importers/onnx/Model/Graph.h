// Converts the nodes of graphs and functions, each after those it depends on.

#ifndef GRAFT_ONNX_MODEL_GRAPH_H
#define GRAFT_ONNX_MODEL_GRAPH_H

#include "Model/Constants.h"
#include "Model/Functions.h"

namespace graft::onnx {

struct Scope;

/// A graph in an attribute sees the values of the scope where it was written.
struct Attribute {
  const proto::AttributeProto *value = nullptr;
  const Scope *scope = nullptr;
};
using Attributes = llvm::StringMap<Attribute>;

/// One call of a function, or the model's graph.
struct Frame {
  int64_t opset;
  /// What the names of its nodes begin with.
  std::string prefix;
  Attributes arguments;
};

struct Scope {
  const Frame &frame;
  const Scope *parent;
  /// A null one is an input that the caller of a function left out.
  llvm::StringMap<Tensor> values;
};

class GraphConverter {
public:
  GraphConverter(Builder &builder, Constants &constants,
                 const Functions &functions, StringRef path)
      : builder(builder), constants(constants), functions(functions),
        path(path) {}

  /// `arguments` are for the inputs that have no initializer. Empty after an
  /// error.
  Tensors convert(const proto::GraphProto &graph, Scope scope,
                  ArrayRef<Tensor> arguments);
  Constants &getConstants() { return constants; }

  /// Makes errors speak of `what`, which has `name`, and so the locations.
  void setSubject(StringRef what, const Twine &name, const Twine &detail = "");

private:
  void define(Scope &scope, StringRef name, Tensor value);
  Tensor lookup(const Scope &scope, StringRef name);
  void convert(const Repeated<proto::NodeProto> &nodes, Scope &scope);
  void convert(const proto::NodeProto &node, Scope &scope);
  Tensors call(const Function &function, Frame frame, ArrayRef<Tensor> inputs);

  Builder &builder;
  Constants &constants;
  const Functions &functions;
  StringRef path;
  int64_t numNodes = 0;
  int64_t depth = 0;
};

/// What stands behind a Node.
struct NodeContext {
  GraphConverter &converter;
  Attributes attributes;
  StringRef label;
};

/// Those that have no initializer.
SmallVector<const proto::ValueInfoProto *>
getFreeInputs(const proto::GraphProto &graph);

} // namespace graft::onnx

#endif // GRAFT_ONNX_MODEL_GRAPH_H
