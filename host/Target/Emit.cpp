#include "Target/Emit.h"

#include "Pipeline/StageAction.h"
#include "Target/CudaToolkit.h"
#include "Target/Nvptx.h"
#include "graft/Spelling.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace graft;

class Emitter::EmitPass
    : public PassWrapper<EmitPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)

  EmitPass(const Emitter &emitter, std::vector<OutputFile> &files)
      : emitter(emitter), files(files) {}

  StringRef getName() const override { return "target"; }

  void runOnOperation() override {
    markAllAnalysesPreserved();
    std::string replay =
        "{version: 1, target: {kind: cuda, chip: " + emitter.chip +
        "}, emit: " + emitter.kind + "}";
    if (failed(StageAction::run({"target", getOperation(), replay},
                                [&] { return emit(); })))
      signalPassFailure();
  }

private:
  LogicalResult emit() {
    FailureOr<std::vector<HostFunction>> functions =
        readLaunches(getOperation());
    if (failed(functions))
      return failure();
    FailureOr<std::string> code = compileNvptx(
        getOperation(), *functions, emitter.chip,
        emitter.kind == "llvm" ? NvptxForm::OptimizedIR : NvptxForm::Ptx);
    if (succeeded(code) && emitter.kind == "cubin")
      code = assemblePtx(emitter.ptxas, *code, emitter.chip);
    if (failed(code))
      return failure();
    files.push_back({emitter.outputPath, std::move(*code)});
    if (!emitter.descriptionPath.empty())
      files.push_back({emitter.descriptionPath,
                       describeLaunches(*functions, "cuda", emitter.chip)});
    return success();
  }

  const Emitter &emitter;
  std::vector<OutputFile> &files;
};

LogicalResult Emitter::prepareCuda(const Config &config) {
  chip = config.chip.text;
  if (!config.chip)
    return config.targetKind.place.reportError(
        "the target 'cuda' needs a 'chip'");
  std::vector<StringRef> chips = getNvptxChips();
  if (!llvm::is_contained(chips, chip))
    return config.chip.place.reportError("unknown chip '" + chip +
                                         "'; expected one of " +
                                         llvm::join(chips, ", "));
  if (kind != "cubin")
    return success();
  if (outputPath == "-" && llvm::outs().is_displayed())
    return reportError(
        "a cubin is binary; name a file with -o, or use --emit=ptx");
  FailureOr<std::string> found = findPtxas();
  ptxas = found.value_or("");
  return found;
}

FailureOr<Emitter> Emitter::create(const Config &config, StringRef kind,
                                   StringRef outputPath) {
  Setting wanted = kind.empty() ? config.emit : Setting{kind.str(), Place()};
  Emitter emitter;
  emitter.kind = wanted ? wanted.text : "mlir";
  emitter.outputPath = outputPath;

  const Setting &target = config.targetKind;
  if (target && target.text != "cuda")
    return target.place.reportError("unknown target kind '" + target.text +
                                    "'; expected 'cuda'");
  constexpr std::array<StringRef, 4> kinds = {"mlir", "llvm", "ptx", "cubin"};
  if (!llvm::is_contained(kinds, emitter.kind))
    return wanted.place.reportError("cannot emit '" + emitter.kind +
                                    "'; expected one of " +
                                    llvm::join(kinds, ", "));
  if (!emitter.printsIR() && !target)
    return wanted.place.reportError("emitting '" + emitter.kind +
                                    "' needs a config with a target, such as "
                                    "--config=cuda");
  if (target && failed(emitter.prepareCuda(config)))
    return failure();

  if (!emitter.printsIR() && !isStream(outputPath)) {
    SmallString<128> path = outputPath;
    llvm::sys::path::replace_extension(path, "json");
    if (path == outputPath)
      return reportError("the launch description would overwrite '" +
                         outputPath + "'; give the output another extension");
    emitter.descriptionPath = path.str();
  }
  return emitter;
}

void Emitter::addPass(PassManager &manager,
                      std::vector<OutputFile> &files) const {
  manager.addPass(std::make_unique<EmitPass>(*this, files));
}
