#include "Model/Node.h"

#include "Limits.h"
#include "Model/Graph.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace graft::onnx {

using Kind = proto::AttributeProto;

std::string quote(StringRef text) {
  constexpr size_t longest = 200;
  std::string quoted = "'";
  for (char c : text.take_front(longest))
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f')
      quoted += "\\" + toHex(StringRef(&c, 1));
    else
      quoted += c;
  return quoted + (text.size() > longest ? "...'" : "'");
}

bool Node::checkRank(Tensor x, int64_t least, int64_t most) const {
  if (x && (x.getRank() < least || x.getRank() > most))
    fail("expected a tensor of rank " + Twine(least) +
         (most == least       ? ""
          : most == INT64_MAX ? " or more"
                              : " to " + itostr(most)) +
         ", got the shape " + toString(x.getShape()));
  return check(static_cast<bool>(x), "an input is missing");
}

Axes Node::getConstant(size_t position) const {
  Shape extents = toExtents(input(position));
  if (!check(isStatic(extents),
             "input " + Twine(position) +
                 " must be a constant, and it depends on the model's inputs"))
    return {};
  return map_to_vector<6>(extents, [](Extent x) { return x.getStatic(); });
}

int64_t Node::getConstantInt(size_t position, int64_t otherwise) const {
  Axes list = getConstant(position);
  return input(position) &&
                 check(list.size() == 1,
                       "expected one element in input " + Twine(position))
             ? list.front()
             : otherwise;
}

std::optional<Axes> Node::getList(StringRef name, size_t position) const {
  if (input(position))
    return getConstant(position);
  return has(name) ? std::optional(getInts(name)) : std::nullopt;
}

Tensor Node::setOutputs(ArrayRef<Tensor> values) {
  for (auto [position, value] : enumerate(values))
    setOutput(position, value);
  return values.empty() ? Tensor() : values.front();
}

bool Node::has(StringRef name) const {
  return context.attributes.contains(name);
}

/// An empty attribute, unless `name` is there and of this kind.
static const proto::AttributeProto &find(const Node &node, NodeContext &context,
                                         StringRef name,
                                         Kind::AttributeType kind,
                                         bool isRequired = false) {
  const proto::AttributeProto *found = context.attributes.lookup(name).value;
  if (!found && isRequired)
    node.fail("the attribute '" + name + "' is missing");
  if (found && found->type() != kind)
    node.fail("expected " + Kind::AttributeType_Name(kind) +
              " for the attribute '" + name + "', got " +
              Kind::AttributeType_Name(found->type()));
  return found && !node.hasFailed() ? *found : Kind::default_instance();
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> otherwise) const {
  const Kind &found = find(*this, context, name, Kind::INT, !otherwise);
  return has(name) ? found.i() : otherwise.value_or(0);
}

double Node::getFloat(StringRef name, std::optional<double> otherwise) const {
  const Kind &found = find(*this, context, name, Kind::FLOAT, !otherwise);
  return has(name) ? found.f() : otherwise.value_or(0);
}

StringRef Node::getString(StringRef name) const {
  return find(*this, context, name, Kind::STRING, /*isRequired=*/true).s();
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) const {
  StringRef choice = has(name) ? getString(name) : "";
  if (is_contained(choices, choice))
    return choice;
  if (!choice.empty())
    fail("unknown " + name + " " + quote(choice) +
         suggestName(choice.take_front(100), choices));
  return choices.front();
}

DataType Node::getType(StringRef name,
                       std::optional<DataType> otherwise) const {
  int64_t number = otherwise ? getInt(name, 0) : getInt(name);
  if (number == 0 && otherwise)
    return *otherwise;
  DataType type = toDataType(number);
  check(isNumeric(type),
        "tensors of type " + getName(type) + " are not supported");
  return type;
}

Axes Node::getInts(StringRef name) const {
  return join<Axes>(find(*this, context, name, Kind::INTS).ints());
}

SmallVector<double> Node::getFloats(StringRef name) const {
  return join<SmallVector<double>>(
      find(*this, context, name, Kind::FLOATS).floats());
}

SmallVector<StringRef> Node::getStrings(StringRef name) const {
  return join<SmallVector<StringRef>>(
      find(*this, context, name, Kind::STRINGS).strings());
}

Tensor Node::getTensor(StringRef name) const {
  const Kind &found = find(*this, context, name, Kind::TENSOR);
  return has(name)
             ? context.converter.getConstants().read(found.t(), context.label)
             : Tensor();
}

Tensor Node::getSparseTensor(StringRef name) const {
  const Kind &found = find(*this, context, name, Kind::SPARSE_TENSOR);
  return has(name) ? context.converter.getConstants().read(
                         found.sparse_tensor(), context.label)
                   : Tensor();
}

int64_t Node::toAxis(int64_t axis, int64_t rank) const {
  if (!check(axis >= -rank && axis < rank,
             "the axis " + Twine(axis) + " is outside of rank " + Twine(rank)))
    return 0;
  return axis < 0 ? axis + rank : axis;
}

Axes Node::toAxes(ArrayRef<int64_t> axes, int64_t rank) const {
  Axes result;
  check(rank <= limits::rank, "expected at most " + Twine(limits::rank) +
                                  " dimensions, got " + Twine(rank));
  for (int64_t given : axes) {
    int64_t axis = toAxis(given, rank);
    if (!check(!is_contained(result, axis),
               "the axis " + Twine(axis) + " is given twice"))
      return {};
    result.push_back(axis);
  }
  return result;
}

Tensors Node::run(StringRef name, ArrayRef<Tensor> arguments,
                  size_t firstDeclared) const {
  const proto::GraphProto &graph =
      find(*this, context, name, Kind::GRAPH, /*isRequired=*/true).g();
  if (hasFailed())
    return {};
  const Scope *scope = context.attributes.lookup(name).scope;
  // Exporters also declare a loop's counter and condition as vectors of one.
  Tensors given(arguments);
  for (auto [x, input] : zip(given, graph.input()))
    if (const auto &dims = input.type().tensor_type().shape().dim();
        x && x.getType() != DataType::Sequence && x.getRank() == 0 &&
        dims.size() == 1 && dims[0].dim_value() == 1)
      x = reshape(x, Extent(1));
  Tensors results =
      context.converter.convert(graph, {scope->frame, scope, {}}, given);
  for (size_t i = firstDeclared; i < results.size(); ++i) {
    const auto &dims =
        graph.output(static_cast<int>(i)).type().tensor_type().shape().dim();
    Shape shape(results[i].getShape());
    for (auto [extent, declared] : zip(shape, dims))
      if (std::ssize(shape) == dims.size() && !extent.isStatic() &&
          declared.dim_value() > 0)
        extent = declared.dim_value();
    results[i] = expectShape(results[i], shape);
  }
  return results;
}

} // namespace graft::onnx
