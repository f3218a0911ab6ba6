#include "graft/Backend/Object.h"

#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace llvm;
using namespace graft;

/// The machine's features, and those that the function asks for itself.
static std::string getFeatures(const TargetMachine &machine,
                               const Function &function) {
  SubtargetFeatures all(machine.getTargetFeatureString());
  for (StringRef own : split(
           function.getFnAttribute("target-features").getValueAsString(), ','))
    if (own.starts_with("+"))
      all.AddFeature(own);
  return all.getString();
}

/// On RISC-V, C code takes for granted that an int, signed or not, fills its
/// register as a signed one would.
static void extendInts(Function &function) {
  if (function.isIntrinsic() || function.hasLocalLinkage())
    return;
  if (!function.isDeclaration()) {
    if (function.getReturnType()->isIntegerTy(32) &&
        !function.hasRetAttribute(Attribute::ZExt))
      function.addRetAttr(Attribute::SExt);
    return;
  }
  for (Argument &argument : function.args())
    if (argument.getType()->isIntegerTy(32) && !argument.hasZExtAttr())
      argument.addAttr(Attribute::SExt);
}

/// Unlike MLIR's makeOptimizingTransformer, it heeds `optnone`.
static void optimize(TargetMachine &machine, Module &module) {
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation optNone(/*DebugLogging=*/false);
  optNone.registerCallbacks(callbacks);
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3)
      .run(module, modules);
}

LogicalResult graft::optimizeFor(TargetMachine &machine, Module &module) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  module.setPICLevel(PICLevel::BigPIC);
  if (StringRef abi = machine.Options.MCOptions.getABIName(); !abi.empty())
    module.setModuleFlag(Module::Error, "target-abi",
                         MDString::get(module.getContext(), abi));
  for (Function &function : module) {
    if (machine.getTargetTriple().isRISCV64())
      extendInts(function);
    if (function.isDeclaration())
      continue;
    if (!machine.getTargetCPU().empty())
      function.addFnAttr("target-cpu", machine.getTargetCPU());
    if (std::string features = getFeatures(machine, function);
        !features.empty())
      function.addFnAttr("target-features", features);
    // Intel's server CPUs would otherwise get halves of a 512-bit vector.
    function.addFnAttr("prefer-vector-width", "512");
    function.setUWTableKind(UWTableKind::Default);
  }
  std::string problem;
  if (raw_string_ostream os(problem); verifyModule(module, &os))
    return reportError("the LLVM IR is not valid: " + problem);
  optimize(machine, module);
  return success();
}

namespace {

/// Keeps LLVM from ending the process at an error, as in inline assembly.
struct ErrorPrinter : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() != DS_Error)
      return false;
    DiagnosticPrinterRawOStream printer(WithColor::error());
    info.print(printer);
    printer << "\n";
    return true;
  }
};

} // namespace

static bool isScalable(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return (call && call->getIntrinsicID() == Intrinsic::vscale) ||
         instruction.getType()->isScalableTy() ||
         any_of(instruction.operand_values(), [](const Value *operand) {
           return operand->getType()->isScalableTy();
         });
}

/// LLVM would abort on one that the optimizer has left.
static LogicalResult checkScalableVectors(const TargetMachine &machine,
                                          const Module &module) {
  for (const Function &function : module)
    if (any_of(instructions(function), isScalable) &&
        !machine.getTargetTransformInfo(function).supportsScalableVectors())
      return reportError(
          "cannot compile a scalable vector for the CPU '" +
          machine.getTargetCPU() +
          "', which has none; use fixed sizes, or add a feature such as +sve");
  return success();
}

static FailureOr<std::string> emit(TargetMachine &machine, Module &module,
                                   CodeGenFileType type) {
  if (failed(checkScalableVectors(machine, module)))
    return failure();
  LLVMContext &context = module.getContext();
  context.setDiagnosticHandler(std::make_unique<ErrorPrinter>());
  SmallString<0> bytes;
  raw_svector_ostream os(bytes);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, os, nullptr, type))
    return reportError("LLVM cannot write objects for " +
                       machine.getTargetTriple().str());
  passes.run(module);
  if (context.getDiagHandlerPtr()->HasErrors)
    return failure();
  return std::string(bytes);
}

FailureOr<std::string> graft::emitObject(TargetMachine &machine,
                                         Module &module) {
  return emit(machine, module, CodeGenFileType::ObjectFile);
}

FailureOr<std::string> graft::emitAssembly(TargetMachine &machine,
                                           Module &module) {
  return emit(machine, module, CodeGenFileType::AssemblyFile);
}
