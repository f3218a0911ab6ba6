#include "Target/Backend.h"
#include "Target/Cuda/CudaToolkit.h"
#include "Target/Cuda/Nvptx.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

namespace {

class CudaBackend : public Backend {
public:
  explicit CudaBackend(std::string chip) : chip(std::move(chip)) {}

  ArrayRef<StringRef> getKinds() const override {
    static constexpr StringRef kinds[] = {"llvm", "ptx", "cubin"};
    return kinds;
  }

  LogicalResult prepare(StringRef kind) override {
    if (kind != "cubin")
      return success();
    FailureOr<std::string> found = findPtxas();
    ptxas = found.value_or("");
    return found;
  }

  FailureOr<Artifacts> compile(ModuleOp module, StringRef kind) const override {
    FailureOr<std::vector<HostFunction>> functions = readLaunches(module);
    if (failed(functions))
      return failure();
    FailureOr<std::string> code =
        compileNvptx(module, *functions, chip,
                     kind == "llvm" ? NvptxForm::OptimizedIR : NvptxForm::Ptx);
    if (succeeded(code) && kind == "cubin")
      code = assemblePtx(ptxas, *code, chip);
    if (failed(code))
      return failure();
    return Artifacts{std::move(*code),
                     describeLaunches(*functions, "cuda", chip), ""};
  }

private:
  std::string chip;
  std::string ptxas;
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createCudaBackend(const Config &config) {
  if (!config.chip)
    return config.targetKind.place.reportError(
        "the target 'cuda' needs a 'chip'");
  std::vector<StringRef> chips = getNvptxChips();
  if (!llvm::is_contained(chips, config.chip.text))
    return config.chip.place.reportError("unknown chip '" + config.chip.text +
                                         "'; expected one of " +
                                         llvm::join(chips, ", "));
  return {std::make_unique<CudaBackend>(config.chip.text)};
}
