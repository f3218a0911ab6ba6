#include "Cpu.h.inc"
#include "Library.h"
#include "Program.h"
#include "graft/Backend/Backend.h"
#include "graft/Backend/Description.h"
#include "graft/Backend/Object.h"
#include "graft/Spelling.h"

#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace graft;

/// A comment for the header.
static std::string describeCpu(StringRef cpu, ArrayRef<CpuFeature> features) {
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

class CpuBackend : public Backend {
public:
  explicit CpuBackend(std::string cpu) : cpu(std::move(cpu)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    registerOpenMPDialectTranslation(registry);
  }

  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    describeNativeCpu(cpu, builder, facts);
  }

  LogicalResult prepare(StringRef kind) override {
    return success(kind != "shared" || succeeded(findLinker()));
  }

  LogicalResult compile(ModuleOp module, StringRef kind,
                        Artifacts &artifacts) const override {
    std::unique_ptr<llvm::TargetMachine> machine = createNativeMachine(cpu);
    llvm::LLVMContext context;
    FailureOr<Program> program = buildProgram(module, *machine, context);
    if (failed(program) ||
        failed(checkCNames(program->functions, module.getLoc())) ||
        failed(finishProgram(*machine, *program->module)))
      return failure();
    llvm::Module &code = *program->module;
    for (StringRef name : getMissingFunctions(code))
      emitWarning(module.getLoc(), "the code calls '")
          << name << "', which the program that links it must define";
    SmallVector<CpuFeature> features = getNeededFeatures(*machine);
    guardEntries(code, features);
    if (usesThreads(code))
      handleForks(code);
    addDescription(program->functions, "cpu", code);

    if (kind == "llvm") {
      artifacts.setCode(debugString(code));
      return success();
    }
    FailureOr<std::string> bytes = emitObject(*machine, code);
    if (succeeded(bytes) && kind == "shared")
      bytes = usesThreads(code) ? linkShared(*bytes, {threadLibrary})
                                : linkShared(*bytes);
    if (failed(bytes))
      return failure();
    artifacts.setCode(std::move(*bytes));
    artifacts.setHeader(describeCpu(machine->getTargetCPU(), features) +
                        writeHeader(program->functions, /*hasStream=*/false));
    return success();
  }

private:
  std::string cpu;
};

} // namespace

FailureOr<std::string> graft::getCpu(const TargetOptions &options) {
  StringRef chip = options.getChip();
  if (chip.empty())
    return std::string("native");
  std::vector<StringRef> cpus = getNativeCpus();
  if (llvm::is_contained(cpus, chip))
    return chip.str();
  StringRef nearest = findNearestName(chip, cpus);
  return options.reportError(
      "unknown CPU '" + chip + "'" +
      (nearest.empty() ? "" : " (did you mean '" + nearest.str() + "'?)") +
      "; expected one of " + llvm::join(cpus, ", "));
}

FailureOr<std::unique_ptr<Backend>>
graft::createCpuBackend(const TargetOptions &options) {
  FailureOr<std::string> cpu = getCpu(options);
  if (failed(cpu))
    return failure();
  return {std::make_unique<CpuBackend>(std::move(*cpu))};
}
