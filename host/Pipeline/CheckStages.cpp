#include "Pipeline/CheckStages.h"

#include "Config/Paths.h"
#include "graft/Nesting.h"
#include "graft/Spelling.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace graft;

static LogicalResult checkEntry(Stage &stage, ModuleOp schedule,
                                bool hasLibrary) {
  SmallVector<StringRef> names;
  schedule.walk([&](transform::NamedSequenceOp sequence) {
    names.push_back(sequence.getSymName());
  });
  StringRef entry = transform::TransformDialect::kTransformEntryPointSymbolName;
  if (stage.entry)
    entry = stage.entry.text;
  if (llvm::is_contained(names, entry))
    return success();
  if (stage.mayEnterFirstSequence && !names.empty()) {
    stage.entry = {names.front().str(), stage.schedule.place};
    return success();
  }
  if (hasLibrary)
    return success();
  return (stage.entry ? stage.entry : stage.schedule)
      .place.reportError("the schedule has no sequence named '" + entry + "'" +
                         suggestName(entry, names) +
                         (stage.entry ? "" : " (name one with 'entry')"));
}

static bool fits(const ParamValue &value, unsigned width) {
  if (const auto *integer = std::get_if<int64_t>(&value))
    return llvm::isIntN(width, *integer);
  return std::holds_alternative<bool>(value) && width == 1;
}

static LogicalResult checkKnobs(ModuleOp schedule, const Params &params) {
  WalkResult result = schedule.walk([&](transform::tune::KnobOp knob) {
    const Param *param = params.find(knob.getName());
    auto type = dyn_cast<transform::ParamType>(knob.getResult().getType());
    if (!param || !type ||
        fits(param->value, type.getType().getIntOrFloatBitWidth()))
      return WalkResult::advance();
    emitError(knob.getLoc()) << "expected a value of type " << type.getType()
                             << " for the param '" << knob.getName().getValue()
                             << "', got '" << toText(param->value) << "'";
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult checkSchedule(Stage &stage, const Params &params,
                                   MLIRContext &context, bool hasLibrary) {
  const Place &place = stage.schedule.place;
  auto text = llvm::MemoryBuffer::getFile(stage.schedule.text);
  if (!text)
    return place.reportError("cannot read the schedule '" +
                             stage.schedule.text +
                             "': " + text.getError().message());
  if (StringRef rest = (*text)->getBuffer(); rest.consume_front("\uFEFF"))
    *text = llvm::MemoryBuffer::getMemBufferCopy(rest, stage.schedule.text);
  OwningOpRef<ModuleOp> schedule;
  if (succeeded(checkTextNesting(**text))) {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(*text), SMLoc());
    schedule = parseSourceFile<ModuleOp>(sources, &context);
  }
  if (schedule && succeeded(checkKnobs(*schedule, params)))
    return checkEntry(stage, *schedule, hasLibrary);
  place.file->PrintMessage(place.position, llvm::SourceMgr::DK_Note,
                           "in this schedule of the config");
  return failure();
}

/// Whether a stage is as Graft ships it, with no param filled into it.
static bool isAsShipped(const Stage &stage) {
  const Setting &work = stage.schedule ? stage.schedule : stage.passes;
  return work.origins.empty() && stage.entry.origins.empty() &&
         isShipped(work.place.getPath());
}

LogicalResult graft::checkStages(Config &config,
                                 const DialectRegistry &registry,
                                 StageChecks checks) {
  std::optional<MLIRContext> context;
  llvm::SourceMgr sources;
  std::optional<SourceMgrDiagnosticHandler> handler;
  auto getContext = [&]() -> MLIRContext & {
    if (!context) {
      context.emplace(registry, MLIRContext::Threading::DISABLED);
      context->allowUnregisteredDialects(checks.allowsUnregisteredDialects);
      context->printOpOnDiagnostic(false);
      handler.emplace(sources, &*context);
    }
    return *context;
  };
  for (Stage &stage : config.pipeline) {
    checks.hasLibrary |=
        StringRef(stage.passes.text).contains("transform-preload-library");
    if ((!stage.schedule && !stage.passes) ||
        (!checks.includesShipped && isAsShipped(stage)))
      continue;
    if (failed(stage.schedule
                   ? checkSchedule(stage, config.params, getContext(),
                                   checks.hasLibrary)
                   : checkPasses(stage.passes, checks.root, getContext)))
      return failure();
  }
  return success();
}
