#include "Cpu.h.inc"
#include "Library.h"
#include "Program.h"
#include "graft/Backend/Backend.h"
#include "graft/Backend/Description.h"
#include "graft/Backend/Machine.h"
#include "graft/Backend/Object.h"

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

static LogicalResult emit(const Program &program, const CpuTarget &target,
                          StringRef kind, Artifacts &artifacts) {
  llvm::Module &code = *program.module;
  if (kind == "llvm")
    return artifacts.writeCode([&](raw_ostream &os) { os << code; });
  FailureOr<std::string> bytes = kind == "asm"
                                     ? emitAssembly(*target.machine, code)
                                     : emitLinkedObject(program, target);
  if (failed(bytes))
    return failure();
  if (kind == "asm")
    return artifacts.writeCode([&](raw_ostream &os) { os << *bytes; });
  auto object = [&](raw_ostream &os) {
    program.weights.writeObject(*bytes, os);
  };
  return kind == "object"
             ? artifacts.writeCode(object)
             : writeLibrary(object, target, usesThreads(code), artifacts);
}

LogicalResult CpuBackend::compile(ModuleOp module, StringRef kind,
                                  Artifacts &artifacts) const {
  FailureOr<CpuTarget> target = CpuTarget::create(options, module);
  if (failed(target))
    return failure();
  llvm::TargetMachine &machine = *target->machine;
  llvm::LLVMContext context;
  bool isBinary = kind == "object" || kind == "shared";
  StringRef weightsFile = artifacts.getWeightsFile();
  FailureOr<Program> program =
      buildProgram(module, machine, context, /*isWhole=*/!isBinary,
                   /*keepsWeights=*/!isBinary && weightsFile.empty());
  if (failed(program) ||
      failed(checkCNames(program->functions, module.getLoc())))
    return failure();
  program->weights.defineTable(*program->module, weightsFile);
  if (failed(finishProgram(*program, *target)))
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

  if (failed(emit(*program, *target, kind, artifacts)) ||
      failed(program->weights.writeBeside(artifacts)))
    return failure();
  if (isBinary)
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
