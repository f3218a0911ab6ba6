#include "Target/Backend.h"
#include "Target/Cuda/CudaToolkit.h"
#include "Target/Cuda/HostCode.h"
#include "Target/Cuda/Nvptx.h"
#include "Target/Native/Object.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

namespace {

class CudaBackend : public Backend {
public:
  explicit CudaBackend(std::string chip) : chip(std::move(chip)) {}

  ArrayRef<StringRef> getKinds() const override {
    static constexpr StringRef kinds[] = {"llvm", "ptx", "cubin", "object",
                                          "shared"};
    return kinds;
  }

  LogicalResult prepare(StringRef kind) override {
    if (kind != "cubin" && kind != "shared")
      return success();
    FailureOr<std::string> found = kind == "cubin" ? findPtxas() : findLinker();
    tool = found.value_or("");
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
      code = assemblePtx(tool, *code, chip);
    if (failed(code))
      return failure();
    if (kind == "object" || kind == "shared")
      return addHostCode(module, *functions, *code, kind == "shared");
    return Artifacts{std::move(*code),
                     describeLaunches(*functions, "cuda", chip), ""};
  }

private:
  FailureOr<Artifacts> addHostCode(ModuleOp module,
                                   ArrayRef<HostFunction> functions,
                                   StringRef ptx, bool isShared) const {
    SymbolTable symbols(module);
    std::vector<CFunction> entries;
    for (const HostFunction &function : functions) {
      FailureOr<CFunction> entry =
          readCFunction(symbols.lookup<func::FuncOp>(function.name));
      if (failed(entry))
        return failure();
      entries.push_back(std::move(*entry));
    }
    if (failed(checkCNames(entries, module.getLoc())))
      return failure();
    FailureOr<std::string> code = assembleIfPossible(ptx, chip);
    if (succeeded(code))
      code = emitCudaObject(encodeCudaProgram(functions, *code, ptx), entries);
    if (succeeded(code) && isShared)
      code = linkShared(tool, *code, {"libdl.so.2", "libpthread.so.0"});
    if (failed(code))
      return failure();
    return Artifacts{std::move(*code),
                     describeLaunches(functions, "cuda", chip),
                     writeHeader(entries, /*hasStream=*/true)};
  }

  std::string chip;
  /// ptxas for a cubin, and the linker for a library.
  std::string tool;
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
