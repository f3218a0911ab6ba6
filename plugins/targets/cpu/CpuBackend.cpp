#include "Cpu.h.inc"
#include "Library.h"
#include "Program.h"
#include "graft/Backend/Backend.h"
#include "graft/Backend/Description.h"
#include "graft/Backend/Machine.h"
#include "graft/Backend/Object.h"

#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace graft;

/// A comment for the header.
static std::string writeCpuComment(StringRef cpu,
                                   ArrayRef<CpuFeature> features) {
  constexpr size_t width = 76;
  std::string text = ("/* Compiled for the CPU " + cpu + ".").str();
  if (!features.empty())
    text += " A call needs the features:";
  size_t column = width;
  for (const CpuFeature &feature : features) {
    if (column + feature.name.size() >= width) {
      text += "\n *  ";
      column = 4;
    }
    text += " " + feature.name.str();
    column += 1 + feature.name.size();
  }
  return text + " */\n\n";
}

namespace {

class CpuBackend : public Backend, public TakesKernels {
public:
  CpuBackend(const TargetOptions &options,
             std::unique_ptr<llvm::TargetMachine> likely)
      : options(options), likely(std::move(likely)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registerOpenMPDialectTranslation(registry);
  }

  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    describeCpu(*likely, getCpu(options), builder, facts);
  }

  LogicalResult prepare(StringRef kind) override {
    return success(kind != "shared" || succeeded(findLinker()));
  }

  LogicalResult compile(ModuleOp module, StringRef kind,
                        Artifacts &artifacts) const override;

private:
  const TargetOptions &options;
  std::unique_ptr<llvm::TargetMachine> likely;
};

} // namespace

static FailureOr<std::string> emit(const Program &program,
                                   const CpuTarget &target, StringRef kind) {
  llvm::Module &code = *program.module;
  if (kind == "llvm")
    return debugString(code);
  if (kind == "asm")
    return emitAssembly(*target.machine, code);
  FailureOr<std::string> object = emitLinkedObject(program, target);
  if (failed(object) || kind == "object")
    return object;
  return linkLibrary(*object, target, usesThreads(code));
}

LogicalResult CpuBackend::compile(ModuleOp module, StringRef kind,
                                  Artifacts &artifacts) const {
  FailureOr<CpuTarget> target = CpuTarget::create(options, module);
  if (failed(target))
    return failure();
  llvm::TargetMachine &machine = *target->machine;
  llvm::LLVMContext context;
  FailureOr<Program> program = buildProgram(
      module, machine, context, /*isWhole=*/kind == "llvm" || kind == "asm");
  if (failed(program) ||
      failed(checkCNames(program->functions, module.getLoc())) ||
      failed(finishProgram(*program, *target)))
    return failure();
  llvm::Module &code = *program->module;
  for (StringRef name : getMissingSymbols(code, target->linked))
    emitWarning(program->locate(name), "the code ")
        << (code.getFunction(name) ? "calls '" : "uses '") << name
        << "', which the program that links it must define, or a file of the "
           "config's `link`";
  SmallVector<CpuFeature> features = getNeededFeatures(machine);
  guardEntries(code, features);
  if (usesThreads(code))
    handleForks(code);
  addDescription(program->functions, "cpu", code);

  FailureOr<std::string> bytes = emit(*program, *target, kind);
  if (failed(bytes))
    return failure();
  artifacts.setCode(std::move(*bytes));
  if (kind == "object" || kind == "shared")
    artifacts.setHeader(writeCpuComment(machine.getTargetCPU(), features) +
                        writeHeader(program->functions, /*hasStream=*/false));
  return success();
}

FailureOr<std::unique_ptr<Backend>>
graft::createCpuBackend(const TargetOptions &options) {
  auto machine = createLikelyMachine(options);
  if (failed(machine))
    return failure();
  return {std::make_unique<CpuBackend>(options, std::move(*machine))};
}
