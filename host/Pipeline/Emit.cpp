#include "Pipeline/Emit.h"

#include "Config/Print.h"
#include "Pipeline/StageAction.h"
#include "Support/Overwrites.h"
#include "Weights/Resources.h"
#include "graft/Backend/Units.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

  EmitPass(const Emitter &emitter, Outputs &outputs)
      : emitter(emitter), outputs(outputs) {}

  StringRef getName() const override { return "target"; }
  StringRef getArgument() const override { return "target"; }

  void runOnOperation() override {
    if (failed(StageAction::run({"target", getOperation(), emitter.replay},
                                [&] { return compile(); })))
      return signalPassFailure();
    // MlirOptMain prints what is left, weights and all, though nothing reads
    // it.
    getOperation().getBody()->clear();
  }

private:
  LogicalResult compile() {
    if (failed(checkResources(getOperation())) ||
        failed(emitter.target.backend->compile(getOperation(), emitter.kind,
                                               *this)) ||
        !isWritten)
      return failure();
    if (!emitter.weightsPath.empty() &&
        !llvm::is_contained(outputs.paths, emitter.weightsPath))
      return reportError("this target has no --external-weights for --emit=" +
                         emitter.kind);
    return success();
  }

  void setCode(std::string bytes) override {
    isWritten = isWritten && succeeded(outputs.add(emitter.outputPath, bytes));
  }
  void setHeader(std::string text) override { setBeside("h", text); }
  void setLaunchDescription(std::string text) override {
    setBeside("json", text);
  }

  LogicalResult writeCode(Writer write) override {
    return outputs.add(emitter.outputPath, write);
  }
  LogicalResult writeLaunchDescription(Writer write) override {
    return writeBeside("json", write);
  }
  StringRef getWeightsFile() const override {
    return llvm::sys::path::filename(emitter.weightsPath);
  }
  LogicalResult writeWeights(Writer write) override {
    return outputs.add(emitter.weightsPath, write);
  }

  /// Nothing can lie beside a stream.
  LogicalResult writeBeside(StringRef extension, Writer write) {
    if (!isWritten || isStream(emitter.outputPath))
      return success(isWritten);
    return outputs.add(replaceExtension(emitter.outputPath, extension), write);
  }
  void setBeside(StringRef extension, StringRef text) {
    if (!text.empty())
      isWritten = succeeded(
          writeBeside(extension, [&](raw_ostream &os) { os << text; }));
  }

  const Emitter &emitter;
  Outputs &outputs;
  /// Whether all that the setters got could be written.
  bool isWritten = true;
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
  auto quote = [](const Setting &setting) { return quoteYaml(setting.text); };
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

LogicalResult Emitter::keepWeightsBeside() {
  if (printsIR() || isStream(outputPath))
    return reportError("--external-weights needs an output of a target, in a "
                       "file that -o names");
  // The code looks beside its real file. The end of "libm.so.2" is no
  // extension.
  std::string code = llvm::sys::fs::is_symlink_file(outputPath)
                         ? resolveLinks(outputPath).string()
                         : outputPath;
  StringRef extension = llvm::sys::path::extension(code).substr(1);
  weightsPath = llvm::all_of(extension, llvm::isAlpha)
                    ? replaceExtension(code, "weights.safetensors")
                    : code + ".weights.safetensors";
  return success();
}

void Emitter::addPass(PassManager &manager, Outputs &outputs) const {
  manager.addPass(std::make_unique<EmitPass>(*this, outputs));
}
