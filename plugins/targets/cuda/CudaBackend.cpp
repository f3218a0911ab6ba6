#include "Cuda.h.inc"
#include "CudaToolkit.h"
#include "HostCode.h"
#include "Images.h"
#include "Nvptx.h"
#include "graft/Backend/Backend.h"
#include "graft/Backend/Object.h"
#include "graft/Backend/Units.h"
#include "graft/Hardware.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace graft;

namespace {

class CudaBackend : public Backend, public TakesUnits {
public:
  explicit CudaBackend(const TargetOptions &options)
      : options(options), chip(llvm::join(splitChips(options.getChip()), ",")) {
  }

  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    describeNvidiaGpus(chip, builder, facts);
  }

  StringRef getFirstUnitStage() const override { return "outline/kernels"; }

  LogicalResult prepare(StringRef kind) override {
    bool hasSeveral = StringRef(chip).contains(',');
    if (hasSeveral && llvm::is_contained({"llvm", "ptx", "cubin"}, kind))
      return options.reportError(
          "--emit=" + kind + " is for one chip, got '" + chip +
          "'; use --emit=fatbin, object or shared for several");
    if ((kind == "cubin" || kind == "fatbin") && failed(findPtxas()))
      return failure();
    if ((kind == "fatbin" || (hasSeveral && hasPtxas())) &&
        failed(findFatbinary()))
      return failure();
    return success(kind != "shared" || succeeded(findLinker()));
  }

  LogicalResult compile(ModuleOp module, StringRef kind,
                        Artifacts &artifacts) const override {
    FailureOr<HostProgram> host = readLaunches(module);
    if (failed(host))
      return failure();
    FailureOr<KernelDeclarations> declared = KernelDeclarations::read(module);
    if (failed(declared))
      return failure();
    declared->describe(*host);
    if (kind == "object" || kind == "shared")
      return addHostCode(module, *host, *declared, kind == "shared", artifacts);
    FailureOr<std::string> code =
        kind == "fatbin" ? compileFatbin(module, *host, chip)
                         : compileNvptx(module, *host, chip,
                                        kind == "llvm" ? NvptxForm::OptimizedIR
                                                       : NvptxForm::Ptx);
    if (succeeded(code) && kind == "cubin")
      code = assemblePtx(*code, chip);
    if (failed(code))
      return failure();
    artifacts.setCode(std::move(*code));
    return writeLaunches(*host, "cuda", chip, artifacts);
  }

private:
  LogicalResult addHostCode(ModuleOp module, const HostProgram &host,
                            const KernelDeclarations &declared, bool isShared,
                            Artifacts &artifacts) const {
    SymbolTable symbols(module);
    std::vector<CFunction> entries;
    for (HostFunction function : host.getFunctions()) {
      FailureOr<CFunction> entry =
          readCFunction(symbols.lookup<func::FuncOp>(function.getName()));
      if (failed(entry))
        return failure();
      entries.push_back(std::move(*entry));
    }
    if (failed(checkCNames(entries, module.getLoc())))
      return failure();
    FailureOr<DriverImages> images = compileForDriver(module, host, chip);
    if (failed(images))
      return failure();
    Weights weights = Weights::collect(host);
    FailureOr<std::string> object = emitCudaObject(
        encodeCudaProgram(host, declared, weights, images->binary, images->ptx),
        entries, weights, artifacts.getWeightsFile());
    if (failed(object))
      return failure();
    auto write = [&](raw_ostream &os) { weights.writeObject(*object, os); };
    if (failed(isShared
                   ? writeShared(
                         write, llvm::Triple(llvm::sys::getProcessTriple()),
                         {"libdl.so.2", "libpthread.so.0"}, {}, artifacts)
                   : artifacts.writeCode(write)) ||
        failed(writeLaunches(host, "cuda", chip, artifacts)))
      return failure();
    artifacts.setHeader(writeHeader(entries, /*hasStream=*/true));
    return success();
  }

  const TargetOptions &options;
  /// One or several, with commas between them.
  std::string chip;
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createCudaBackend(const TargetOptions &options) {
  if (failed(
          checkChips(options, splitChips(options.getChip()), getNvptxChips())))
    return failure();
  return {std::make_unique<CudaBackend>(options)};
}
