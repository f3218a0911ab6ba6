#include "Model/Graph.h"

#include "Limits.h"
#include "Operators/Table.h"
#include "Tensors/Builder.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace graft::onnx {

SmallVector<const proto::ValueInfoProto *>
getFreeInputs(const proto::GraphProto &graph) {
  StringSet<> given;
  for (const proto::TensorProto &tensor : graph.initializer())
    given.insert(tensor.name());
  for (const proto::SparseTensorProto &sparse : graph.sparse_initializer())
    given.insert(sparse.values().name());
  SmallVector<const proto::ValueInfoProto *> inputs;
  for (const proto::ValueInfoProto &input : graph.input())
    if (!given.contains(input.name()))
      inputs.push_back(&input);
  return inputs;
}

/// Adds the names that `node` reads from outside, its subgraphs included.
static void collectUses(const proto::NodeProto &node,
                        SmallVectorImpl<StringRef> &names) {
  names.append(node.input().begin(), node.input().end());
  forEachSubgraph(node, [&](const proto::GraphProto &graph) {
    SmallVector<StringRef> inner;
    StringSet<> own;
    for (const proto::ValueInfoProto &input : graph.input())
      own.insert(input.name());
    for (const proto::TensorProto &tensor : graph.initializer())
      own.insert(tensor.name());
    for (const proto::NodeProto &other : graph.node()) {
      own.insert_range(other.output());
      collectUses(other, inner);
    }
    for (const proto::ValueInfoProto &output : graph.output())
      inner.push_back(output.name());
    copy_if(inner, std::back_inserter(names),
            [&](StringRef name) { return !own.contains(name); });
  });
}

void GraphConverter::setSubject(StringRef what, const Twine &name,
                                const Twine &detail) {
  builder.subject =
      (path + ": " + what + " " + quote(name.str()) + detail).str();
  builder.ops.setLoc(mlir::NameLoc::get(builder.ops.getStringAttr(name)));
}

void GraphConverter::define(Scope &scope, StringRef name, Tensor value) {
  if (!name.empty() && !scope.values.try_emplace(name, value).second)
    fail(builder, "the value " + quote(name) + " is defined twice");
}

Tensor GraphConverter::lookup(const Scope &scope, StringRef name) {
  for (const Scope *at = &scope; at; at = at->parent)
    if (auto found = at->values.find(name); found != at->values.end())
      return found->second;
  return fail(builder, "nothing defines the value " + quote(name));
}

Tensors GraphConverter::convert(const proto::GraphProto &graph, Scope scope,
                                ArrayRef<Tensor> arguments) {
  SmallVector<const proto::ValueInfoProto *> inputs = getFreeInputs(graph);
  if (!require(builder, inputs.size() == arguments.size(),
               "expected a graph of " + Twine(arguments.size()) +
                   " inputs, got " + Twine(inputs.size())))
    return {};
  for (auto [input, argument] : zip(inputs, arguments))
    define(scope, input->name(), argument);
  {
    SaveAndRestore subject(builder.subject);
    scope_exit restore(
        [&, at = builder.ops.getLoc()] { builder.ops.setLoc(at); });
    auto addInitializer = [&](const auto &tensor, StringRef name) {
      setSubject("initializer", name);
      if (!builder.hasFailed)
        define(scope, name, constants.read(tensor, name));
    };
    for (const proto::TensorProto &tensor : graph.initializer())
      addInitializer(tensor, tensor.name());
    for (const proto::SparseTensorProto &sparse : graph.sparse_initializer())
      addInitializer(sparse, sparse.values().name());
  }
  convert(graph.node(), scope);
  Tensors outputs;
  for (const proto::ValueInfoProto &output : graph.output())
    outputs.push_back(lookup(scope, output.name()));
  return builder.hasFailed ? Tensors() : outputs;
}

void GraphConverter::convert(const Repeated<proto::NodeProto> &nodes,
                             Scope &scope) {
  SaveAndRestore nested(depth, depth + 1);
  require(builder, depth <= limits::depth + 1,
          "functions and subgraphs are nested more than " +
              Twine(limits::depth) + " deep");
  SaveAndRestore subject(builder.subject);
  scope_exit restore(
      [&, at = builder.ops.getLoc()] { builder.ops.setLoc(at); });
  StringMap<int> producers;
  for (auto [position, node] : enumerate(nodes))
    for (const std::string &name : node.output())
      if (!name.empty())
        producers.try_emplace(name, position);

  // A search in depth, which keeps the order of nodes that are sorted already.
  enum State { New, Open, Done };
  std::vector<State> states(nodes.size(), New);
  SmallVector<int> stack(reverse(seq(nodes.size())));
  while (!stack.empty() && !builder.hasFailed) {
    int position = stack.back();
    const proto::NodeProto &node = nodes[position];
    if (states[position] != New) {
      if (std::exchange(states[stack.pop_back_val()], Done) == Open)
        convert(node, scope);
      continue;
    }
    states[position] = Open;
    SmallVector<StringRef> names;
    collectUses(node, names);
    for (StringRef name : names) {
      auto producer = producers.find(name);
      if (producer == producers.end() || scope.values.contains(name))
        continue;
      if (states[producer->second] == Open) {
        setSubject("node", scope.frame.prefix + getLabel(node));
        fail(builder, "the graph has a cycle through the value " + quote(name));
      }
      stack.push_back(producer->second);
    }
  }
}

Tensors GraphConverter::call(const Function &function, Frame frame,
                             ArrayRef<Tensor> inputs) {
  const proto::FunctionProto &definition = function.definition;
  if (!require(builder, std::ssize(inputs) <= definition.input_size(),
               "expected at most " + Twine(definition.input_size()) +
                   " inputs, got " + Twine(inputs.size())))
    return {};
  Scope scope{frame, nullptr, {}};
  for (const proto::AttributeProto &value : function.defaults)
    frame.arguments.try_emplace(value.name(), Attribute{&value, &scope});
  for (auto [i, name] : enumerate(definition.input()))
    define(scope, name, i < inputs.size() ? inputs[i] : Tensor());
  convert(definition.node(), scope);
  Tensors outputs;
  for (const std::string &name : definition.output())
    outputs.push_back(lookup(scope, name));
  return outputs;
}

/// Checks `node` against its operator's row of the table.
static bool fits(const Operator &row, const Node &node,
                 const Attributes &attributes) {
  ArrayRef<Tensor> inputs = node.getInputs();
  if (std::ssize(inputs) > row.maxInputs)
    node.fail("expected at most " + Twine(row.maxInputs) + " inputs, got " +
              Twine(inputs.size()));
  for (int position : seq(row.minInputs))
    if (!node.input(position))
      node.fail("input " + Twine(position) + " is missing");
  for (StringRef name : attributes.keys())
    if (name.empty() || !is_contained(split(row.attributes, ' '), name))
      node.fail("it has no attribute " + quote(name));
  return !node.hasFailed();
}

void GraphConverter::convert(const proto::NodeProto &node, Scope &scope) {
  const Frame &frame = scope.frame;
  std::string label = frame.prefix + getLabel(node).str();
  setSubject("node", label, " (" + quote(node.op_type()) + ")");
  require(builder, ++numNodes <= 2 * limits::nodes,
          "the model is too large, once its subgraphs are converted");
  Tensors inputs;
  for (const std::string &name : node.input())
    inputs.push_back(name.empty() ? Tensor() : lookup(scope, name));
  NodeContext context{*this, {}, label};
  for (const proto::AttributeProto &given : node.attribute()) {
    Attribute attribute = given.ref_attr_name().empty()
                              ? Attribute{&given, &scope}
                              : frame.arguments.lookup(given.ref_attr_name());
    if (attribute.value &&
        !context.attributes.try_emplace(given.name(), attribute).second)
      fail(builder, "the attribute " + quote(given.name()) + " is given twice");
  }
  SmallVector<bool> isWanted;
  for (const std::string &name : node.output())
    isWanted.push_back(!name.empty());
  if (!require(builder, !isWanted.empty(), "it has no output"))
    return;

  Node view(builder, context, frame.opset, inputs, isWanted);
  const Operator *row =
      isStandardDomain(node.domain()) ? findOperator(node.op_type()) : nullptr;
  if (const Function *function = functions.find(node))
    view.setOutputs(
        call(*function,
             {function->opset, StringRef(label).take_back(200).str() + "/",
              context.attributes},
             inputs));
  else if (!row)
    view.fail("the operator is not supported");
  else if (fits(*row, view, context.attributes))
    view.setOutput(0, row->convert(view));
  for (auto [position, name] : enumerate(node.output())) {
    if (view.wants(position) && !view.getOutput(position))
      view.fail("it has no output " + Twine(position) + " for these inputs");
    define(scope, name, view.getOutput(position));
  }
}

} // namespace graft::onnx
