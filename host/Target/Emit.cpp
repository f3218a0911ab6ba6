#include "Target/Emit.h"

#include "Pipeline/StageAction.h"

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

class Emitter::EmitPass
    : public PassWrapper<EmitPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)

  EmitPass(const Emitter &emitter, std::vector<OutputFile> &files)
      : emitter(emitter), files(files) {}

  StringRef getName() const override { return "target"; }
  StringRef getArgument() const override { return "target"; }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(StageAction::run({"target", getOperation(), emitter.replay},
                                [&] { return emit(); })))
      signalPassFailure();
  }

private:
  LogicalResult emit() {
    FailureOr<Artifacts> made =
        emitter.backend->compile(getOperation(), emitter.kind);
    if (failed(made))
      return failure();
    files.push_back({emitter.outputPath, std::move(made->code)});
    addBeside("json", std::move(made->launchDescription));
    addBeside("h", std::move(made->header));
    return success();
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

LogicalResult Emitter::checkOutputPath() const {
  if (kind != "llvm" && kind != "ptx" && outputPath == "-" &&
      llvm::outs().is_displayed())
    return reportError("--emit=" + kind + " is binary; name a file with -o");
  bool hasHeader = kind == "object" || kind == "shared";
  StringRef extension = llvm::sys::path::extension(outputPath);
  if (!isStream(outputPath) &&
      (extension == ".json" || (hasHeader && extension == ".h")))
    return reportError(
        Twine(extension == ".h" ? "the header" : "the launch description") +
        " would overwrite '" + outputPath +
        "'; give the output another extension");
  return success();
}

FailureOr<Emitter> Emitter::create(const Config &config, StringRef kind,
                                   StringRef outputPath) {
  Setting wanted = kind.empty() ? config.emit : Setting{kind.str(), Place()};
  Emitter emitter;
  emitter.kind = wanted ? wanted.text : "mlir";
  emitter.outputPath = outputPath;
  if (config.targetKind) {
    FailureOr<std::unique_ptr<Backend>> backend = createBackend(config);
    if (failed(backend))
      return failure();
    emitter.backend = std::move(*backend);
  }
  if (emitter.printsIR())
    return emitter;

  if (!emitter.backend)
    return wanted.place.reportError("emitting '" + emitter.kind +
                                    "' needs a config with a target, such as "
                                    "--config=cuda");
  ArrayRef<StringRef> kinds = emitter.backend->getKinds();
  if (!llvm::is_contained(kinds, emitter.kind))
    return wanted.place.reportError("cannot emit '" + emitter.kind +
                                    "'; expected one of mlir, " +
                                    llvm::join(kinds, ", "));
  if (failed(emitter.checkOutputPath()) ||
      failed(emitter.backend->prepare(emitter.kind)))
    return failure();
  emitter.replay = "{version: 1, target: {kind: " + config.targetKind.text;
  if (config.chip)
    emitter.replay += ", chip: \"" + llvm::yaml::escape(config.chip.text) + '"';
  emitter.replay += "}, emit: " + emitter.kind + "}";
  return emitter;
}

void Emitter::addPass(PassManager &manager,
                      std::vector<OutputFile> &files) const {
  manager.addPass(std::make_unique<EmitPass>(*this, files));
}
