#include "Target/Backend.h"
#include "Target/Cpu/Program.h"
#include "Target/Native/Object.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace graft;

namespace {

class CpuBackend : public Backend {
public:
  explicit CpuBackend(std::string cpu) : cpu(std::move(cpu)) {}

  ArrayRef<StringRef> getKinds() const override {
    static constexpr StringRef kinds[] = {"llvm", "object", "shared"};
    return kinds;
  }

  LogicalResult prepare(StringRef kind) override {
    if (kind != "shared")
      return success();
    FailureOr<std::string> found = findLinker();
    linker = found.value_or("");
    return found;
  }

  FailureOr<Artifacts> compile(ModuleOp module, StringRef kind) const override {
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

    Artifacts artifacts;
    if (kind == "llvm") {
      llvm::raw_string_ostream(artifacts.code) << code;
      return artifacts;
    }
    FailureOr<std::string> bytes = emitObject(*machine, code);
    if (succeeded(bytes) && kind == "shared")
      bytes = usesThreads(code) ? linkShared(linker, *bytes, {threadLibrary})
                                : linkShared(linker, *bytes);
    if (failed(bytes))
      return failure();
    artifacts.code = std::move(*bytes);
    artifacts.header = writeHeader(program->functions, /*hasStream=*/false);
    return artifacts;
  }

private:
  std::string cpu;
  std::string linker;
};

} // namespace

FailureOr<std::string> graft::getCpu(const Config &config) {
  if (!config.chip)
    return std::string("native");
  std::vector<StringRef> cpus = getNativeCpus();
  if (llvm::is_contained(cpus, config.chip.text))
    return config.chip.text;
  StringRef nearest = findNearestName(config.chip.text, cpus);
  return config.chip.place.reportError(
      "unknown CPU '" + config.chip.text + "'" +
      (nearest.empty() ? "" : " (did you mean '" + nearest.str() + "'?)") +
      "; expected one of " + llvm::join(cpus, ", "));
}

FailureOr<std::unique_ptr<Backend>>
graft::createCpuBackend(const Config &config) {
  FailureOr<std::string> cpu = getCpu(config);
  if (failed(cpu))
    return failure();
  return {std::make_unique<CpuBackend>(std::move(*cpu))};
}
