#include "graft/Backend/Description.h"

#include "CInterfaceImpl.h"
#include "SizeReader.h"
#include "graft/Backend/Attributes.h"
#include "graft/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

/// Makes the arguments' scalars and extents known, by their names in C.
static void bindArguments(func::FuncOp function, SizeTable &table,
                          SizeReader &sizes) {
  int64_t numInputs = 0, numArguments = 0;
  for (BlockArgument argument : function.getArguments()) {
    if (function.getArgAttr(argument.getArgNumber(), resultAttrName))
      continue;
    std::string name = "arg" + std::to_string(numArguments++);
    Type type = argument.getType();
    if (type.isIntOrIndex())
      sizes.bind(argument,
                 table.addInput(numInputs++, name, type.isInteger(1)));
    auto buffer = dyn_cast<MemRefType>(type);
    if (!buffer)
      continue;
    SizeReader::Shape shape;
    for (auto [dim, extent] : llvm::enumerate(buffer.getShape()))
      shape.push_back(ShapedType::isDynamic(extent)
                          ? table.addInput(numInputs++,
                                           name + "_dim" + std::to_string(dim),
                                           /*isNonNegative=*/true)
                          : table.getConstant(extent));
    sizes.bindShape(argument, shape);
  }
}

void graft::recordResultExtents(BlockArgument result, ValueRange extents) {
  auto function = cast<func::FuncOp>(result.getOwner()->getParentOp());
  SizeTable table;
  SizeReader sizes(table);
  bindArguments(function, table, sizes);
  Builder builder(function);
  SmallVector<Attribute> shape;
  Block::iterator next = function.front().begin();
  for (Value extent : extents) {
    while (!sizes.lookup(extent) && next != function.front().end())
      sizes.read(&*next++);
    std::optional<SizeId> size = sizes.lookup(extent);
    if (!size)
      return;
    std::vector<std::string> steps = table.printSteps(*size);
    shape.push_back(
        builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(steps)));
  }
  function.setArgAttr(result.getArgNumber(), shapeAttrName,
                      builder.getArrayAttr(shape));
}

static json::Value describeText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

/// Nested arrays of strings, as they are.
static json::Value describeSteps(Attribute steps) {
  if (auto array = dyn_cast<ArrayAttr>(steps))
    return json::Array(llvm::map_range(array, describeSteps));
  auto step = dyn_cast<StringAttr>(steps);
  return step ? describeText(step.getValue()) : nullptr;
}

static json::Object describe(const CParameterImpl &parameter) {
  Type element = getElementTypeOrSelf(parameter.type);
  json::Object object{{"element_type", debugString(element)},
                      {"element_bytes", getElementBytes(element)},
                      {"shape", nullptr}};
  auto buffer = dyn_cast<MemRefType>(parameter.type);
  if (buffer)
    object["shape"] =
        json::Array(llvm::map_range(buffer.getShape(), [](int64_t extent) {
          return ShapedType::isDynamic(extent) ? json::Value(nullptr) : extent;
        }));
  object["written"] = buffer && !parameter.isReadOnly && !parameter.isUnwritten;
  if (isa_and_present<ArrayAttr>(parameter.shape))
    object["extents"] = describeSteps(parameter.shape);
  return object;
}

static json::Object describe(const CFunction &function) {
  json::Object object{{"name", describeText(function.getName())},
                      {"symbol", getCName(function.getName())}};
  json::Array parameters;
  for (const CParameterImpl &parameter : function.getImpl().parameters) {
    json::Object entry = describe(parameter);
    entry["kind"] = parameter.isResult ? "result" : "argument";
    parameters.push_back(std::move(entry));
    if (auto name = dyn_cast_if_present<StringAttr>(parameter.shape))
      object["extents_function"] = getCName(name);
  }
  object["parameters"] = std::move(parameters);
  return object;
}

void graft::addDescription(ArrayRef<CFunction> functions, StringRef device,
                           llvm::Module &module) {
  constexpr StringRef owner = "Graft";
  constexpr uint32_t noteType = 1, noteAlignment = 4;
  json::Array entries;
  for (const CFunction &function : functions)
    entries.push_back(describe(function));
  std::string text = debugString(json::Value(json::Object{
      {"version", 1}, {"device", device}, {"functions", std::move(entries)}}));

  std::string body = owner.str() + '\0';
  body.resize(llvm::alignTo(body.size(), noteAlignment));
  body += text;
  body.resize(llvm::alignTo(body.size(), noteAlignment));
  std::array<uint32_t, 3> header = {static_cast<uint32_t>(owner.size() + 1),
                                    static_cast<uint32_t>(text.size()),
                                    noteType};
  llvm::LLVMContext &context = module.getContext();
  llvm::Constant *contents = llvm::ConstantStruct::getAnon(
      {llvm::ConstantDataArray::get(context, header),
       llvm::ConstantDataArray::getString(context, body, /*AddNull=*/false)});
  auto *note = new llvm::GlobalVariable(
      module, contents->getType(), /*isConstant=*/true,
      llvm::GlobalValue::PrivateLinkage, contents, "graft.description");
  note->setSection(".note.graft");
  note->setAlignment(llvm::Align(noteAlignment));
  llvm::appendToCompilerUsed(module, note);
}
