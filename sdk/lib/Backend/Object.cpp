#include "graft/Backend/Object.h"

#include "graft/Backend/Programs.h"
#include "graft/Report.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <dlfcn.h>
#include <link.h>

using namespace llvm;
using namespace graft;

std::unique_ptr<TargetMachine> graft::createNativeMachine(StringRef cpu) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  Triple triple(sys::getProcessTriple());
  SubtargetFeatures features;
  if (cpu == "native") {
    cpu = sys::getHostCPUName();
    for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
      features.AddFeature(name, isPresent);
  }
  TargetOptions options;
  // Only an op that asks for it is fused with its neighbour.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  options.UseInitArray = true;
  std::string error;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, cpu, features.getString(), options,
                                Reloc::PIC_, std::nullopt,
                                CodeGenOptLevel::Aggressive));
}

std::vector<StringRef> graft::getNativeCpus() {
  std::unique_ptr<TargetMachine> machine = createNativeMachine();
  SmallVector<StringRef> cpus = {"native"};
  if (machine->getTargetTriple().isX86()) {
    // LLVM aborts on a CPU that has no 64-bit mode.
    X86::fillValidCPUArchList(cpus, /*Only64Bit=*/true);
  } else {
    for (const auto &cpu :
         machine->getMCSubtargetInfo()->getAllProcessorDescriptions())
      cpus.emplace_back(cpu.Key);
  }
  return {cpus.begin(), cpus.end()};
}

LogicalResult graft::optimizeFor(TargetMachine &machine, Module &module) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  module.setPICLevel(PICLevel::BigPIC);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (!machine.getTargetCPU().empty())
      function.addFnAttr("target-cpu", machine.getTargetCPU());
    if (!machine.getTargetFeatureString().empty())
      function.addFnAttr("target-features", machine.getTargetFeatureString());
    // Intel's server CPUs would otherwise get halves of a 512-bit vector.
    function.addFnAttr("prefer-vector-width", "512");
    function.setUWTableKind(UWTableKind::Default);
  }
  std::string problem;
  if (raw_string_ostream os(problem); verifyModule(module, &os))
    return reportError("the LLVM IR is not valid: " + problem);
  if (Error error = mlir::makeOptimizingTransformer(3, 0, &machine)(&module))
    return reportError(toString(std::move(error)));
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

FailureOr<std::string> graft::emitObject(TargetMachine &machine,
                                         Module &module) {
  LLVMContext &context = module.getContext();
  context.setDiagnosticHandler(std::make_unique<ErrorPrinter>());
  SmallString<0> bytes;
  raw_svector_ostream os(bytes);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, os, nullptr,
                                  CodeGenFileType::ObjectFile))
    return reportError("LLVM cannot write objects for " +
                       machine.getTargetTriple().str());
  passes.run(module);
  if (context.getDiagHandlerPtr()->HasErrors)
    return failure();
  return std::string(bytes);
}

std::optional<std::string> graft::searchLld() {
  if (ErrorOr<std::string> path =
          sys::findProgramByName("ld.lld", {GRAFT_LLVM_TOOLS}))
    return *path;
  for (StringRef name : {"ld.lld-" GRAFT_LLVM_MAJOR, "ld.lld"})
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return *path;
  return std::nullopt;
}

FailureOr<std::string> graft::findLinker() {
  if (std::optional<std::string> only = sys::Process::GetEnv("GRAFT_LINKER")) {
    ErrorOr<std::string> path = sys::findProgramByName(*only);
    if (path && sys::fs::can_execute(*path))
      return *path;
    return reportError("GRAFT_LINKER is '" + *only +
                       "', which is not a program");
  }
  if (std::optional<std::string> lld = searchLld())
    return *lld;
  if (ErrorOr<std::string> path = sys::findProgramByName("ld"))
    return *path;
  return reportError("a shared library needs a linker, but there is no ld.lld "
                     "in " GRAFT_LLVM_TOOLS " or on PATH; install lld, set "
                     "GRAFT_LINKER, or use --emit=object");
}

/// Where the dynamic loader finds `name`; empty if nowhere.
static StringRef askLoader(StringRef name) {
  void *library = dlopen(name.str().c_str(), RTLD_LAZY | RTLD_LOCAL);
  link_map *map = nullptr;
  if (!library ||
      dlinfo(library, RTLD_DI_LINKMAP, static_cast<void *>(&map)) != 0)
    return "";
  return map->l_name;
}

FailureOr<std::string> graft::findSystemLibrary(StringRef name) {
  // The loader looks in LLVM's folder first, whose libgomp.so.1 is libomp.
  std::string besideLibc =
      (sys::path::parent_path(askLoader("libc.so.6")) + "/" + name).str();
  if (sys::fs::is_regular_file(besideLibc))
    return besideLibc;
  if (StringRef path = askLoader(name); !path.empty())
    return path.str();
  return reportError("the code needs " + name + ", which is not installed");
}

FailureOr<std::string> graft::linkShared(StringRef object,
                                         ArrayRef<StringRef> libraries) {
  FailureOr<std::string> linker = findLinker();
  if (failed(linker))
    return failure();
  std::vector<std::string> words = {
      *linker,         "-shared", "--build-id=none", "--eh-frame-hdr",
      "-znoexecstack", "-zrelro", "-Bsymbolic",      "--as-needed"};
  // Unloading libgomp would take the code from under its idle threads.
  if (is_contained(libraries, "libgomp.so.1"))
    words.emplace_back("-znodelete");
  SmallVector<StringRef> names(libraries);
  names.append({"libm.so.6", "libc.so.6"});
  for (StringRef name : names) {
    FailureOr<std::string> path = findSystemLibrary(name);
    if (failed(path))
      return failure();
    words.push_back(std::move(*path));
  }

  return runOnFiles(
      {{"code.o", object.str()}},
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        words.insert(words.begin() + 1, {"-o", output, inputs[0]});
        return words;
      },
      [] {
        return "made no shared library; set GRAFT_LINKER to another linker, or "
               "use --emit=object";
      });
}
