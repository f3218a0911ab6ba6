#include "Interpreter/PrivateSchedule.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/IR/Utils.h"
#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"

using namespace mlir;
using namespace graft;

/// Copies a symbol table without its payload: only the schedule's own symbols,
/// and the modules that a nested reference to one goes through.
static ModuleOp copySymbols(OpBuilder &builder, Operation *table,
                            IRMapping &mapping) {
  auto copy = ModuleOp::create(builder, table->getLoc());
  copy->setAttrs(table->getAttrDictionary());
  auto inner = OpBuilder::atBlockEnd(copy.getBody());
  for (Operation &op : table->getRegion(0).getOps()) {
    StringRef dialect = op.getName().getDialectNamespace();
    if (isa<ModuleOp>(op))
      copySymbols(inner, &op, mapping);
    else if (isa<SymbolOpInterface>(op) &&
             (dialect == "transform" || dialect == "pdl"))
      inner.clone(op, mapping);
  }
  return copy;
}

PrivateSchedule::PrivateSchedule(Operation *entry)
    : holder(entry->getParentOp()) {
  auto builder = OpBuilder::atBlockEnd(&holder.emplaceBlock());
  IRMapping mapping;
  module = copySymbols(builder, entry->getParentOp(), mapping);
  entryCopy = mapping.lookup(entry);
}

LogicalResult PrivateSchedule::link(ModuleOp library) {
  // Merging can erase a declaration, so the entry is found again by name.
  StringAttr name = SymbolTable::getSymbolName(entryCopy);
  if (failed(transform::detail::mergeSymbolsInto(
          module, OwningOpRef<Operation *>(library->clone()))))
    return emitError(module.getLoc(), "failed to merge the transform library");
  entryCopy = module.lookupSymbol(name);
  return success();
}

/// `value` with the integer type that a typed param asks for, if it fits.
static Attribute fitToParam(Attribute value, Type type) {
  auto param = dyn_cast<transform::ParamType>(type);
  auto integer = dyn_cast<IntegerAttr>(value);
  if (!param || !integer || isa<BoolAttr>(value) ||
      !integer.getValue().isSignedIntN(param.getType().getIntOrFloatBitWidth()))
    return value;
  return IntegerAttr::get(param.getType(), integer.getValue().getSExtValue());
}

static bool isSameNumber(Attribute first, Attribute second) {
  if (isa<BoolAttr>(first) || isa<BoolAttr>(second))
    return false;
  if (isa<IntegerAttr>(first) && isa<IntegerAttr>(second))
    return APSInt::isSameValue(
        APSInt(cast<IntegerAttr>(first).getValue(), /*isUnsigned=*/false),
        APSInt(cast<IntegerAttr>(second).getValue(), /*isUnsigned=*/false));
  return isa<FloatAttr>(first) && isa<FloatAttr>(second) &&
         cast<FloatAttr>(first).getValueAsDouble() ==
             cast<FloatAttr>(second).getValueAsDouble();
}

/// A config has only booleans, numbers and text. So a number takes the type of
/// the option that it equals, and where no option is one of those, as with
/// lists of sizes, text is read as an attribute. Null if that fails.
static Attribute fitToOptions(Attribute value, ArrayAttr options) {
  for (Attribute option : options)
    if (isSameNumber(option, value))
      return option;
  auto text = dyn_cast<StringAttr>(value);
  if (!text || options.empty() ||
      llvm::any_of(options, llvm::IsaPred<IntegerAttr, FloatAttr, StringAttr>))
    return value;
  return parseAttribute(text.getValue(), value.getContext());
}

LogicalResult PrivateSchedule::setKnobs(DictionaryAttr values) {
  WalkResult result = module.walk([&](transform::tune::KnobOp knob) {
    Attribute value = values.get(knob.getName());
    if (!value)
      return WalkResult::advance();
    if (auto options = dyn_cast<ArrayAttr>(knob.getOptions()))
      value = fitToOptions(value, options);
    if (!value)
      return WalkResult(
          emitError(knob.getLoc(),
                    "expected a value like the options of the knob ")
          << knob.getName() << ", got " << values.get(knob.getName()));
    auto type = knob.getResult().getType();
    value = fitToParam(value, type);
    knob.setOptionsAttr(ArrayAttr::get(knob.getContext(), value));
    knob.setSelectedAttr(value);
    return WalkResult(type.checkPayload(knob.getLoc(), value).checkAndReport());
  });
  return failure(result.wasInterrupted());
}

transform::TransformOpInterface PrivateSchedule::getEntry() const {
  return cast<transform::TransformOpInterface>(entryCopy);
}
