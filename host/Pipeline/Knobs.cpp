#include "Pipeline/Knobs.h"

#include "Config/Paths.h"
#include "Pipeline/PassCalls.h"
#include "Pipeline/PassText.h"
#include "graft/Nesting.h"

#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

static ParamValue toValue(Attribute attribute) {
  if (auto flag = dyn_cast<BoolAttr>(attribute))
    return flag.getValue();
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return integer.getValue().trySExtValue().value_or(0);
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return real.getValueAsDouble();
  if (auto text = dyn_cast<StringAttr>(attribute))
    return text.str();
  return debugString(attribute);
}

void Knobs::add(Operation *root, bool keepsOptions) {
  root->walk([&](transform::tune::KnobOp knob) {
    auto list = dyn_cast<ArrayAttr>(knob.getOptions());
    ArrayRef<Attribute> options =
        list ? list.getValue() : ArrayRef<Attribute>();
    Attribute selected = knob.getSelectedAttr();
    std::string name = knob.getName().str();
    if (params.contains(name) || !isParamName(name))
      return;
    Param &param = params[name];
    // With no value to go by, a knob is taken for a size.
    param.value = int64_t{0};
    if (selected || !options.empty())
      param.value = toValue(selected ? selected : options.front());
    if (!selected && !options.empty())
      unset.insert(name);
    if (keepsOptions && options.size() > 1)
      for (ParamValue option : llvm::map_range(options, toValue))
        if (option.index() == param.value.index())
          param.options.push_back(std::move(option));
  });
}

LogicalResult Knobs::addText(llvm::MemoryBufferRef text) {
  StringRef contents = text.getBuffer();
  contents.consume_front("\uFEFF");
  auto copy = llvm::MemoryBuffer::getMemBufferCopy(contents,
                                                   text.getBufferIdentifier());
  if (failed(checkTextNesting(*copy)))
    return failure();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(copy), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module)
    add(*module, !isShipped(text.getBufferIdentifier()));
  return success(bool(module));
}

LogicalResult Knobs::addFile(StringRef path) {
  auto text = llvm::MemoryBuffer::getFile(path);
  if (!text)
    return reportError("cannot read the schedule '" + path +
                       "': " + text.getError().message());
  return addText(**text);
}

LogicalResult Knobs::addLibraries(StringRef pipeline) {
  return success(llvm::all_of(findLibraries(pipeline), [&](StringRef path) {
    return succeeded(addFile(path));
  }));
}

LogicalResult Knobs::addStages(const Config &config) {
  return success(llvm::all_of(config.pipeline, [&](const Stage &stage) {
    return succeeded(stage.schedule ? addFile(stage.schedule.text)
                                    : addLibraries(stage.passes.text));
  }));
}

LogicalResult Knobs::addPasses(const OpPassManager &passes,
                               function_ref<LogicalResult()> addPayload) {
  for (const Pass &pass : passes.getPasses()) {
    if (pass.getArgument() != interpreterPassName)
      continue;
    std::string path = getOption(pass, "schedule");
    if (path.empty())
      llvm::tryGetFromHex(getOption(pass, "schedule-hex"), path);
    if (failed(path.empty() ? addPayload() : addFile(path)))
      return failure();
  }
  return addLibraries(formatPasses(passes));
}
