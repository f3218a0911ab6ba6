#include "Pipeline/Emit.h"

#include "Pipeline/StageAction.h"
#include "graft/Backend/Units.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/YAMLParser.h"

using namespace mlir;
using namespace graft;

static std::string replaceExtension(StringRef path, StringRef extension) {
  SmallString<128> result = path;
  llvm::sys::path::replace_extension(result, extension);
  return std::string(result);
}

class Emitter::EmitPass : public PassWrapper<EmitPass, OperationPass<ModuleOp>>,
                          private Artifacts {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)

  EmitPass(const Emitter &emitter, std::vector<OutputFile> &files)
      : emitter(emitter), files(files) {}

  StringRef getName() const override { return "target"; }
  StringRef getArgument() const override { return "target"; }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(
            StageAction::run({"target", getOperation(), emitter.replay}, [&] {
              return emitter.target.backend->compile(getOperation(),
                                                     emitter.kind, *this);
            })))
      signalPassFailure();
  }

private:
  void setCode(std::string bytes) override {
    files.push_back({emitter.outputPath, std::move(bytes)});
  }
  void setHeader(std::string text) override { addBeside("h", std::move(text)); }
  void setLaunchDescription(std::string text) override {
    addBeside("json", std::move(text));
  }

  /// Nothing can lie beside a stream.
  void addBeside(StringRef extension, std::string contents) {
    if (!contents.empty() && !isStream(emitter.outputPath))
      files.push_back({replaceExtension(emitter.outputPath, extension),
                       std::move(contents)});
  }

  const Emitter &emitter;
  std::vector<OutputFile> &files;
};

LogicalResult Emitter::checkOutputPath(const Manifest::Output &output) const {
  if (!output.isText && outputPath == "-" && llvm::outs().is_displayed())
    return reportError("--emit=" + kind + " is binary; name a file with -o");
  StringRef extension = llvm::sys::path::extension(outputPath);
  if (!isStream(outputPath) &&
      ((output.hasLaunchDescription && extension == ".json") ||
       (output.hasHeader && extension == ".h")))
    return reportError(
        Twine(extension == ".h" ? "the header" : "the launch description") +
        " would overwrite '" + outputPath +
        "'; give the output another extension");
  return success();
}

static std::string formatReplay(const Config &config, StringRef kind) {
  auto quote = [](const Setting &setting) {
    return '"' + llvm::yaml::escape(setting.text) + '"';
  };
  std::string text = "{version: 1, target: {kind: " + config.targetKind.text;
  for (auto [key, setting] : {std::pair(", chip: ", &config.chip),
                              {", triple: ", &config.triple},
                              {", features: ", &config.features}})
    if (*setting)
      text += key + quote(*setting);
  text += "}";
  if (!config.link.empty())
    text += ", link: [" +
            llvm::join(llvm::map_range(config.link, quote), ", ") + "]";
  return text + ", emit: " + kind.str() + "}";
}

FailureOr<Emitter> Emitter::create(const Config &config, StringRef kind,
                                   StringRef outputPath) {
  Setting wanted = kind.empty() ? config.emit : Setting{kind.str(), Place()};
  Emitter emitter;
  emitter.kind = wanted ? wanted.text : "mlir";
  emitter.outputPath = outputPath;
  if (config.targetKind) {
    FailureOr<ConfigTarget> target = ConfigTarget::create(config);
    if (failed(target))
      return failure();
    emitter.target = std::move(*target);
  }
  if (emitter.printsIR())
    return emitter;

  if (!config.targetKind)
    return wanted.place.reportError("emitting '" + emitter.kind +
                                    "' needs a config with a target (see "
                                    "--list-configs)");
  FailureOr<const Manifest::Output *> output =
      emitter.target.findOutput(wanted);
  if (failed(output) || failed(emitter.checkOutputPath(**output)) ||
      failed(emitter.target.backend->prepare(emitter.kind)))
    return failure();
  emitter.replay = formatReplay(config, emitter.kind);
  if (!(*output)->isText)
    emitter.unitTaker =
        dynamic_cast<TakesUnits *>(emitter.target.backend.get());
  return emitter;
}

void Emitter::addPass(PassManager &manager,
                      std::vector<OutputFile> &files) const {
  manager.addPass(std::make_unique<EmitPass>(*this, files));
}
