// Changes to a model's bytes seldom get past protobuf, so most changes here are
// to its fields: numbers, names, shapes, operators and attributes.

#include "Fuzz.h"

#include "Model/Schema.h"
#include "Operators/Table.h"
#include "graft/Importer.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

namespace graft {
std::unique_ptr<Importer> createOnnxImporter();
} // namespace graft

using namespace google::protobuf;
using namespace graft::onnx;
using Field = FieldDescriptor;

namespace {
class Mutator {
public:
  Mutator(proto::ModelProto &model, unsigned seed) : random(seed) {
    collect(model);
  }

  void mutate() {
    // Changing a message may free those inside it, so there is only one change.
    Message &message = *pick(messages);
    if (auto *node = DynamicCastToGenerated<proto::NodeProto>(&message);
        node && chance(2))
      return mutate(*node);
    if (auto *tensor = DynamicCastToGenerated<proto::TensorProto>(&message);
        tensor && tensor->raw_data().size() >= 8 && chance(2)) {
      int64_t number = getNumber();
      std::string &data = *tensor->mutable_raw_data();
      std::memcpy(&data[random() % (data.size() / 8) * 8], &number, 8);
      return;
    }
    std::vector<const Field *> fields;
    message.GetReflection()->ListFields(message, &fields);
    const Descriptor &type = *message.GetDescriptor();
    mutate(message, fields.empty() || chance(8)
                        ? type.field(random() % type.field_count())
                        : pick(fields));
  }

private:
  bool chance(unsigned oneIn) { return random() % oneIn == 0; }
  template <typename List>
  std::ranges::range_value_t<List> pick(const List &list) {
    return list[random() % std::size(list)];
  }
  int64_t getNumber() {
    static constexpr int64_t odd[] = {
        -1, 7,    9,         11,        13,        18,
        64, 5000, INT32_MAX, 1LL << 40, INT64_MAX, INT64_MIN};
    return chance(4) ? pick(odd) : static_cast<int64_t>(random() % 7) - 2;
  }

  void collect(Message &message) {
    messages.push_back(&message);
    const Reflection &reflection = *message.GetReflection();
    std::vector<const Field *> fields;
    reflection.ListFields(message, &fields);
    for (const Field *field : fields) {
      bool isMessage = field->cpp_type() == Field::CPPTYPE_MESSAGE;
      if (isMessage && !field->is_repeated())
        collect(*reflection.MutableMessage(&message, field));
      else if (isMessage)
        for (int i = 0; i < reflection.FieldSize(message, field); ++i)
          collect(*reflection.MutableRepeatedMessage(&message, field, i));
      else if (field->name() == "name")
        names.push_back(reflection.GetString(message, field));
    }
  }

  void mutate(proto::NodeProto &node) {
    const Operator *row = findOperator(node.op_type());
    if (!row || row->attributes.empty() || chance(3)) {
      node.set_op_type(pick(pick(getFamilies()).operators).name.str());
      node.clear_attribute();
      return;
    }
    proto::AttributeProto &attribute = *node.add_attribute();
    attribute.set_name(
        pick(llvm::to_vector(llvm::split(row->attributes, ' '))).str());
    attribute.set_type(chance(2) ? attribute.INT : attribute.INTS);
    attribute.set_i(getNumber());
    for (unsigned count = random() % 5; count > 0; --count)
      attribute.add_ints(getNumber());
  }

  void mutate(Message &message, const Field *field) {
    const Reflection &at = *message.GetReflection();
    int size = field->is_repeated() ? at.FieldSize(message, field) : 0;
    if (size > 0 && chance(3))
      return at.RemoveLast(&message, field);
    bool replaces = size > 0 && chance(2);
    if (chance(10))
      at.ClearField(&message, field);
    else if (field->is_repeated())
      append(message, field, size, replaces);
    else if (field->cpp_type() == Field::CPPTYPE_INT64)
      at.SetInt64(&message, field, getNumber());
    else if (field->cpp_type() == Field::CPPTYPE_INT32)
      at.SetInt32(&message, field, static_cast<int>(random() % 28));
    else if (field->cpp_type() == Field::CPPTYPE_FLOAT)
      at.SetFloat(&message, field, static_cast<float>(getNumber()) / 2);
    else if (field->cpp_type() == Field::CPPTYPE_STRING)
      at.SetString(&message, field, pick(names));
  }

  void append(Message &message, const Field *field, int size, bool replaces) {
    const Reflection &at = *message.GetReflection();
    int other = size ? static_cast<int>(random() % size) : 0;
    if (field->cpp_type() == Field::CPPTYPE_INT64)
      at.AddInt64(&message, field, getNumber());
    else if (field->cpp_type() == Field::CPPTYPE_STRING)
      at.AddString(&message, field, pick(names));
    else if (field->cpp_type() == Field::CPPTYPE_MESSAGE && size > 0)
      at.AddMessage(&message, field)
          ->CopyFrom(at.GetRepeatedMessage(message, field, random() % size));
    else if (field->cpp_type() == Field::CPPTYPE_MESSAGE)
      at.AddMessage(&message, field);
    else
      return;
    if (replaces) {
      at.SwapElements(&message, field, other, size);
      at.RemoveLast(&message, field);
    }
  }

  std::mt19937 random;
  std::vector<Message *> messages;
  std::vector<std::string> names = {""};
};
} // namespace

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  std::minstd_rand random(seed);
  proto::ModelProto model;
  if (!model.ParseFromArray(data, static_cast<int>(size)) ||
      random() % 32 == 0) {
    if (size > 0)
      data[random() % size] = random();
    return random() % 2 ? size : random() % (size + 1);
  }
  for (unsigned count = 1 + random() % 2; count > 0; --count)
    Mutator(model, random()).mutate();
  if (model.ByteSizeLong() > maxSize)
    return size;
  model.SerializeToArray(data, static_cast<int>(maxSize));
  return model.ByteSizeLong();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context is costly to make, and keeps every type and constant.
  static std::optional<mlir::MLIRContext> context;
  static unsigned numRuns = 0;
  if (numRuns++ % 512 == 0)
    context.emplace(mlir::MLIRContext::Threading::DISABLED);
  llvm::MemoryBufferRef file({reinterpret_cast<const char *>(data), size},
                             "no-such-folder/model.onnx");
  mlir::OwningOpRef<mlir::ModuleOp> module =
      graft::createOnnxImporter()->read(file, *context);
  if (module && failed(mlir::verify(*module)))
    llvm::report_fatal_error("the importer made IR that is not valid");
  return 0;
}
