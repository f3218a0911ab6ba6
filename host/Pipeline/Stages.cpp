#include "Pipeline/Stages.h"

#include "Pipeline/PassText.h"
#include "Pipeline/StageAction.h"
#include "graft/Spelling.h"

#include "mlir/IR/Builders.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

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
    std::string replay;
    if (stage.passes)
      replay = "{version: 1, pipeline: [passes: \"" +
               llvm::yaml::escape(stage.passes.text) + "\"]}";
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

static Attribute toAttribute(const ParamValue &value, Builder &builder) {
  if (const auto *flag = std::get_if<bool>(&value))
    return builder.getBoolAttr(*flag);
  if (const auto *integer = std::get_if<int64_t>(&value))
    return builder.getI64IntegerAttr(*integer);
  if (const auto *real = std::get_if<double>(&value))
    return builder.getF64FloatAttr(*real);
  return builder.getStringAttr(std::get<std::string>(value));
}

/// Spells an option's value for MLIR's option parser, which has no escapes.
static FailureOr<std::string> quoteOption(const Setting &value) {
  for (char quote : {'"', '\''})
    if (!StringRef(value.text).contains(quote))
      return quote + value.text + quote;
  return value.place.reportError("'" + value.text +
                                 "' cannot hold both kinds of quotation mark");
}

static LogicalResult addSchedule(const Stage &stage, const Params &params,
                                 MLIRContext *context, OpPassManager &passes) {
  const Place &place = stage.schedule.place;
  const PassInfo *interpreter = PassInfo::lookup("graft-interpreter");
  if (!interpreter)
    return place.reportError("a schedule needs the plugin 'core', which is not "
                             "loaded (see --list-plugins)");
  FailureOr<std::string> entry = quoteOption(stage.entry);
  if (failed(entry))
    return failure();

  Builder builder(context);
  NamedAttrList knobs;
  for (const auto &[name, param] : params)
    knobs.append(name, toAttribute(param.value, builder));
  std::string options;
  llvm::raw_string_ostream os(options);
  os << "schedule-hex=" << llvm::toHex(stage.schedule.text)
     << " knobs=" << knobs.getDictionary(context);
  if (stage.entry)
    os << " entry-point=" << *entry;
  return interpreter->addToPipeline(passes, options, [&](const Twine &message) {
    return place.reportError(message);
  });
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
  SmallVector<StringRef> names;
  for (size_t count = stages.size(); count > 0; --count) {
    StringRef name = stages[count - 1].name;
    if (name == stopAfter)
      return count;
    if (!name.empty() && !llvm::is_contained(names, name))
      names.insert(names.begin(), name);
  }
  return reportError("--stop-after: no stage is named '" + stopAfter + "'" +
                     suggestName(stopAfter, names));
}

LogicalResult graft::addStages(const Config &config, StringRef stopAfter,
                               PassManager &manager) {
  FailureOr<size_t> count = countStages(config.pipeline, stopAfter);
  if (failed(count))
    return failure();
  for (auto [index, stage] :
       llvm::enumerate(ArrayRef(config.pipeline).take_front(*count))) {
    OpPassManager passes(manager.getOpAnchorName());
    if (failed(stage.schedule ? addSchedule(stage, config.params,
                                            manager.getContext(), passes)
                              : addPasses(stage.passes, passes)))
      return failure();
    std::string title = stage.name.empty()
                            ? "stage " + std::to_string(index + 1)
                            : "stage '" + stage.name + "'";
    manager.addPass(
        std::make_unique<StagePass>(title, stage, std::move(passes)));
  }
  return success();
}
