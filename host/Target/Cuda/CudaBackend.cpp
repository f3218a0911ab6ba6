#include "Target/Backend.h"
#include "Target/Cuda/CudaToolkit.h"
#include "Target/Cuda/HostCode.h"
#include "Target/Cuda/Images.h"
#include "Target/Cuda/Nvptx.h"
#include "Target/Native/Object.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

namespace {

class CudaBackend : public Backend {
public:
  explicit CudaBackend(const Setting &chip)
      : chip(llvm::join(splitChips(chip.text), ",")), place(chip.place) {}

  ArrayRef<StringRef> getKinds() const override {
    static constexpr StringRef kinds[] = {"llvm",   "ptx",    "cubin",
                                          "fatbin", "object", "shared"};
    return kinds;
  }

  LogicalResult prepare(StringRef kind) override {
    bool hasSeveral = StringRef(chip).contains(',');
    if (hasSeveral && llvm::is_contained({"llvm", "ptx", "cubin"}, kind))
      return place.reportError(
          "--emit=" + kind + " is for one chip, got '" + chip +
          "'; use --emit=fatbin, object or shared for several");
    if ((kind == "cubin" || kind == "fatbin") && failed(findPtxas()))
      return failure();
    if ((kind == "fatbin" || (hasSeveral && hasPtxas())) &&
        failed(findFatbinary()))
      return failure();
    if (kind != "shared")
      return success();
    FailureOr<std::string> found = findLinker();
    linker = found.value_or("");
    return found;
  }

  FailureOr<Artifacts> compile(ModuleOp module, StringRef kind) const override {
    FailureOr<std::vector<HostFunction>> functions = readLaunches(module);
    if (failed(functions))
      return failure();
    if (kind == "object" || kind == "shared")
      return addHostCode(module, *functions, kind == "shared");
    FailureOr<std::string> code =
        kind == "fatbin" ? compileFatbin(module, *functions, chip)
                         : compileNvptx(module, *functions, chip,
                                        kind == "llvm" ? NvptxForm::OptimizedIR
                                                       : NvptxForm::Ptx);
    if (succeeded(code) && kind == "cubin")
      code = assemblePtx(*code, chip);
    if (failed(code))
      return failure();
    return Artifacts{std::move(*code),
                     describeLaunches(*functions, "cuda", chip), ""};
  }

private:
  FailureOr<Artifacts> addHostCode(ModuleOp module,
                                   MutableArrayRef<HostFunction> functions,
                                   bool isShared) const {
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
    FailureOr<DriverImages> images = compileForDriver(module, functions, chip);
    if (failed(images))
      return failure();
    FailureOr<std::string> code = emitCudaObject(
        encodeCudaProgram(functions, images->binary, images->ptx), entries);
    if (succeeded(code) && isShared)
      code = linkShared(linker, *code, {"libdl.so.2", "libpthread.so.0"});
    if (failed(code))
      return failure();
    return Artifacts{std::move(*code),
                     describeLaunches(functions, "cuda", chip),
                     writeHeader(entries, /*hasStream=*/true)};
  }

  /// One or several, with commas between them.
  std::string chip;
  Place place;
  std::string linker;
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createCudaBackend(const Config &config) {
  if (failed(checkChips(config, splitChips(config.chip.text), getNvptxChips())))
    return failure();
  return {std::make_unique<CudaBackend>(config.chip)};
}
