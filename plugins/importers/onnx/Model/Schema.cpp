#include "Model/Schema.h"

#include <google/protobuf/unknown_field_set.h>

using namespace google::protobuf;

namespace graft::onnx {

/// The strings or messages of the field `number`, as bytes. A newer schema
/// knows the field, and this one keeps it among the unknown.
static std::vector<std::string> getField(const Message &message, int number) {
  const Reflection &reflection = *message.GetReflection();
  std::vector<std::string> values;
  if (const FieldDescriptor *field =
          message.GetDescriptor()->FindFieldByNumber(number)) {
    if (!field->is_repeated())
      return {reflection.GetString(message, field)};
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      values.push_back(
          reflection.GetRepeatedMessage(message, field, i).SerializeAsString());
  }
  const UnknownFieldSet &fields = reflection.GetUnknownFields(message);
  for (int i = 0; i < fields.field_count(); ++i)
    if (const UnknownField &field = fields.field(i);
        field.number() == number &&
        field.type() == UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  return values;
}

static std::string getString(const Message &message, int number) {
  std::vector<std::string> values = getField(message, number);
  return values.empty() ? "" : values.back();
}

std::string getOverload(const proto::NodeProto &node) {
  return getString(node, 8);
}

std::string getOverload(const proto::FunctionProto &function) {
  return getString(function, 13);
}

std::vector<proto::AttributeProto>
getDefaults(const proto::FunctionProto &function) {
  std::vector<proto::AttributeProto> defaults;
  for (const std::string &bytes : getField(function, 11))
    if (!defaults.emplace_back().ParseFromString(bytes))
      defaults.pop_back();
  return defaults;
}

int64_t getOpset(const Repeated<proto::OperatorSetIdProto> &imports) {
  int64_t opset = 0;
  for (const proto::OperatorSetIdProto &import : imports)
    if (isStandardDomain(import.domain()))
      opset = std::max(opset, import.version());
  return opset;
}

llvm::StringRef getLabel(const proto::NodeProto &node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0)
                                                       : node.name();
}

void forEachSubgraph(
    const proto::NodeProto &node,
    llvm::function_ref<void(const proto::GraphProto &)> visit) {
  for (const proto::AttributeProto &attribute : node.attribute())
    if (attribute.has_g())
      visit(attribute.g());
}

} // namespace graft::onnx
