#include "Nvptx.h"

#include "CudaToolkit.h"
#include "graft/Backend/GpuKernels.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace graft;

/// The 90 of sm_90a.
static int getCapability(StringRef chip) {
  int number = 0;
  chip.consume_front("sm_");
  chip.consumeInteger(10, number);
  return number;
}

static std::unique_ptr<llvm::TargetMachine> createMachine(StringRef chip) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::Triple triple("nvptx64-nvidia-cuda");
  // LLVM takes the chip's first version of PTX, but shuffles need 6.0.
  StringRef features = getCapability(chip) < 70 ? "+ptx60" : "";
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, chip, features, {}, std::nullopt,
                                std::nullopt,
                                llvm::CodeGenOptLevel::Aggressive));
}

std::vector<StringRef> graft::getNvptxChips() {
  std::vector<StringRef> chips;
  std::unique_ptr<llvm::TargetMachine> machine = createMachine("");
  for (const auto &chip :
       machine->getMCSubtargetInfo()->getAllProcessorDescriptions())
    chips.emplace_back(chip.Key);
  llvm::sort(chips,
             [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  return chips;
}

SmallVector<StringRef> graft::splitChips(StringRef list) {
  llvm::SetVector<StringRef> chips;
  for (StringRef chip : llvm::split(list, ','))
    chips.insert(chip.trim());
  return chips.takeVector();
}

/// LLVM would abort on an instruction that the chip lacks.
static LogicalResult
checkInstructions(Location loc, const llvm::Module &program, StringRef chip) {
  static constexpr struct {
    StringRef prefix;
    int capability;
    StringRef remedy;
  } needs[] = {{"llvm.nvvm.shfl.", 30, "warp_size=0"},
               {"llvm.nvvm.mma.m16n8k16.", 80, "tensor_cores=0"},
               {"llvm.nvvm.cp.async.", 80, "tensor_cores=0"}};
  for (const llvm::Function &function : program)
    for (const auto &need : needs)
      if (getCapability(chip) < need.capability && !function.use_empty() &&
          function.getName().starts_with(need.prefix))
        return emitError(loc, "a kernel uses '")
               << function.getName() << "', which needs sm_" << need.capability
               << ", but the chip is " << chip << "; try --set=" << need.remedy;
  return success();
}

/// Only a chip whose name ends in `a` allows more than 48 KiB.
static LogicalResult checkStaticShared(ModuleOp module, const HostProgram &host,
                                       StringRef chip) {
  constexpr uint64_t limit = 48 << 10;
  for (Launch launch : host.getLaunches())
    if (launch.getStaticSharedBytes() > limit && !chip.ends_with("a"))
      return emitError(SymbolTable::lookupSymbolIn(module, launch.getSymbol())
                           ->getLoc(),
                       "expected at most ")
             << limit << " bytes of static shared memory in a kernel for "
             << chip << ", got " << launch.getStaticSharedBytes()
             << "; use smaller buffers, or gpu.dynamic_shared_memory";
  return success();
}

FailureOr<std::string> graft::compileNvptx(ModuleOp module,
                                           const HostProgram &host,
                                           StringRef chip, NvptxForm form) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
  llvm::LLVMContext context;
  llvm::Module program("kernels", context);
  if (failed(linkKernels(module, host, "nvvm", *machine, program)))
    return failure();
  defineSquareRoots(program, {"__nv_sqrtf"}, {"__nv_rsqrtf", "__nv_rsqrt"});
  if (failed(linkLibrary(program, "__nv_", findLibdevice)) ||
      failed(optimizeKernels(module, program, *machine,
                             {"vprintf", "__assertfail"})) ||
      failed(checkInstructions(module.getLoc(), program, chip)))
    return failure();

  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  if (form == NvptxForm::OptimizedIR) {
    os << program;
  } else {
    if (failed(checkStaticShared(module, host, chip)))
      return failure();
    llvm::legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, os, nullptr,
                                 llvm::CodeGenFileType::AssemblyFile);
    passes.run(program);
  }
  return std::string(text);
}
