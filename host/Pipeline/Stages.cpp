#include "Pipeline/Stages.h"

#include "Config/Print.h"
#include "Config/StageNames.h"
#include "Pipeline/PassCalls.h"
#include "Pipeline/PassText.h"
#include "Pipeline/SplitUnits.h"
#include "Pipeline/StageAction.h"
#include "graft/Backend/Units.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

namespace {

/// Runs one stage, under a name that timings and IR dumps show.
class StagePass : public PassWrapper<StagePass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagePass)

  StagePass(std::string title, const Stage &stage, OpPassManager passes)
      : title(std::move(title)), stage(stage), passes(std::move(passes)) {
    // It becomes a file's name under --mlir-print-ir-tree-dir.
    for (char c : StringRef(this->title).take_front(100))
      if (c != '\'')
        argument += llvm::isAlnum(c) || c == '_' ? c : '-';
    runs = (stage.schedule ? stage.schedule : stage.passes).text;
  }
  StagePass(const StagePass &other)
      : PassWrapper(other), title(other.title), argument(other.argument),
        stage(other.stage), passes(other.passes) {}

  StringRef getName() const override { return title; }
  StringRef getArgument() const override { return argument; }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    // Each of its passes verifies the IR, and drops the analyses that it
    // breaks.
    markAllAnalysesPreserved();
    std::string replay;
    if (stage.passes)
      replay =
          "{version: 1, pipeline: [passes: " + quoteYaml(stage.passes.text) +
          "]}";
    if (succeeded(StageAction::run({title, getOperation(), replay}, [&] {
          return runPipeline(passes, getOperation());
        })))
      return;
    const Place &place = (stage.schedule ? stage.schedule : stage.passes).place;
    place.file->PrintMessage(place.position, llvm::SourceMgr::DK_Note,
                             "in " + title + " of the config");
    signalPassFailure();
  }

private:
  std::string title;
  std::string argument;
  const Stage &stage;
  OpPassManager passes;
  Option<std::string> runs{*this, "runs",
                           llvm::cl::desc("What --dump-pass-pipeline shows")};
};

} // namespace

static LogicalResult addSchedule(const Stage &stage, const Params &params,
                                 MLIRContext *context, OpPassManager &passes) {
  FailureOr<PassCall> call = interpretSchedule(stage, params, *context);
  return failed(call) ? failure() : call->addTo(passes);
}

static LogicalResult addPasses(const Setting &pipeline, OpPassManager &passes) {
  std::string log;
  llvm::raw_string_ostream os(log);
  if (succeeded(parsePassPipeline(dropModuleAnchor(pipeline.text), passes, os)))
    return success();
  // The log is a diagnostic on the pipeline's text; the config has the place.
  StringRef message = StringRef(log).split('\n').first;
  if (message.contains("error: "))
    message = message.split("error: ").second;
  return pipeline.place.reportError(message);
}

FailureOr<size_t> graft::countStages(ArrayRef<Stage> stages,
                                     StringRef stopAfter) {
  if (stopAfter.empty())
    return stages.size();
  StageNames names(stages);
  SmallVector<size_t> found = names.find(stopAfter);
  if (found.empty())
    return reportError("--stop-after: no stage is named '" + stopAfter + "'" +
                       names.suggest(stopAfter));
  return found.back() + 1;
}

LogicalResult graft::addStages(const Config &config, StringRef stopAfter,
                               PassManager &manager, const TakesUnits *taker) {
  FailureOr<size_t> count = countStages(config.pipeline, stopAfter);
  if (failed(count))
    return failure();
  if (config.targetKind) {
    FailureOr<PassCall> call = describeHardware(config, *manager.getContext());
    if (failed(call) || failed(call->addTo(manager)))
      return failure();
  }
  StageNames names(config.pipeline);
  for (auto [index, stage] :
       llvm::enumerate(ArrayRef(config.pipeline).take_front(*count))) {
    if (taker && names[index] == taker->getFirstUnitStage())
      addSplitPass(ArrayRef(config.pipeline).drop_front(index), manager);
    OpPassManager passes(manager.getOpAnchorName());
    if (failed(stage.schedule ? addSchedule(stage, config.params,
                                            manager.getContext(), passes)
                              : addPasses(stage.passes, passes)))
      return failure();
    std::string title = names[index].empty()
                            ? "stage " + std::to_string(index + 1)
                            : "stage '" + names[index].str() + "'";
    manager.addPass(
        std::make_unique<StagePass>(title, stage, std::move(passes)));
  }
  return success();
}

FailureOr<std::string> graft::formatPipeline(const Config &config,
                                             StringRef stopAfter,
                                             MLIRContext &context) {
  FailureOr<size_t> count = countStages(config.pipeline, stopAfter);
  if (failed(count))
    return failure();
  SmallVector<std::string> parts;
  auto add = [&](const FailureOr<PassCall> &call) {
    if (succeeded(call))
      parts.push_back(call->format());
    return succeeded(call);
  };
  if (config.targetKind && !add(describeHardware(config, context)))
    return failure();
  for (const Stage &stage : ArrayRef(config.pipeline).take_front(*count)) {
    if (stage.schedule) {
      if (!add(interpretSchedule(stage, config.params, context)))
        return failure();
    } else if (StringRef passes = dropModuleAnchor(stage.passes.text).trim();
               !passes.empty()) {
      parts.push_back(passes.str());
    }
  }
  return "builtin.module(" + llvm::join(parts, ",") + ")";
}
