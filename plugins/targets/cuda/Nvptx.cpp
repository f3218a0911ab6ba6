#include "Nvptx.h"

#include "CudaToolkit.h"
#include "TensorMaps.h"
#include "graft/Backend/Cache.h"
#include "graft/Backend/GpuKernels.h"
#include "graft/Backend/Units.h"

#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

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
  static std::once_flag isRegistered;
  std::call_once(isRegistered, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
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

/// Unless told that one block is enough, ptxas spills a few registers to fit
/// one more. Two blocks of 128 threads fit anyway, and those that share tiles,
/// as their barriers show, need their registers.
static void freeRegisters(llvm::Module &program) {
  for (llvm::Function &intrinsic : program) {
    if (!intrinsic.getName().starts_with("llvm.nvvm.barrier"))
      continue;
    for (llvm::User *user : intrinsic.users()) {
      llvm::Function *kernel = cast<llvm::Instruction>(user)->getFunction();
      if (kernel->getFnAttribute("nvvm.maxntid").getValueAsString() ==
          "128,1,1")
        kernel->addFnAttr("nvvm.minctasm", "1");
    }
  }
}

/// LLVM takes a masked load that is aligned to its whole size for a plain one.
/// That loses the values of the lanes that are off, and aborts on an odd number
/// of lanes. With less alignment, it loads each lane by itself.
static void splitMaskedLoads(llvm::Module &program) {
  for (llvm::Function &intrinsic : program) {
    if (intrinsic.getIntrinsicID() != llvm::Intrinsic::masked_load)
      continue;
    llvm::Align lane = program.getDataLayout().getABITypeAlign(
        intrinsic.getReturnType()->getScalarType());
    for (llvm::User *user : intrinsic.users()) {
      auto *load = cast<llvm::CallInst>(user);
      if (load->getParamAlign(0).valueOrOne() > lane)
        load->addParamAttr(
            0, llvm::Attribute::getWithAlignment(program.getContext(), lane));
    }
  }
}

/// Adds what `program`, made of `module`, needs of libdevice, and optimizes it.
static LogicalResult
optimize(ModuleOp module, llvm::Module &program, llvm::TargetMachine &machine,
         function_ref<FailureOr<std::string>(StringRef)> findLibrary) {
  applyDeclarations(program);
  freeRegisters(program);
  defineSquareRoots(program, {"__nv_sqrtf"}, {"__nv_rsqrtf", "__nv_rsqrt"});
  if (failed(linkLibrary(program, "__nv_", findLibrary)) ||
      failed(optimizeKernels(module, program, machine,
                             {"vprintf", "__assertfail"})))
    return failure();
  splitMaskedLoads(program);
  return checkInstructions(module.getLoc(), program, machine.getTargetCPU());
}

static std::string emitPtx(llvm::Module &program,
                           llvm::TargetMachine &machine) {
  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, os, nullptr,
                              llvm::CodeGenFileType::AssemblyFile);
  passes.run(program);
  return std::string(text);
}

/// A kernel is compiled under this name, and all that it defines has names that
/// start with it. So its PTX serves any program, after a replacement.
constexpr StringLiteral placeholder = "graft_this_kernel";

/// Gives a line with the bytes of static shared memory, and then the PTX.
static FailureOr<std::string>
compileKernel(ModuleOp unit, Operation *source, Launch launch,
              llvm::TargetMachine &machine,
              function_ref<FailureOr<std::string>(StringRef)> findLibrary) {
  llvm::LLVMContext context;
  llvm::Module program("kernels", context);
  FailureOr<uint64_t> sharedBytes =
      linkKernel(source, launch, placeholder, "nvvm", machine, program);
  if (failed(sharedBytes) ||
      failed(optimize(unit, program, machine, findLibrary)))
    return failure();
  for (llvm::GlobalValue &symbol : program.global_values())
    if (symbol.hasLocalLinkage())
      symbol.setName(placeholder + "$" + symbol.getName().str());
  return std::to_string(*sharedBytes) + "\n" + emitPtx(program, machine);
}

/// Appends a kernel's PTX under its `name`. Only the first keeps its header.
static void appendKernel(std::string &text, StringRef ptx, StringRef name) {
  if (!text.empty())
    ptx = ptx.split(".address_size 64\n").second;
  text += llvm::join(llvm::to_vector(llvm::split(ptx, placeholder)), name);
}

static FailureOr<std::string> compilePtx(ModuleOp module,
                                         const HostProgram &host,
                                         StringRef chip, bool keepsLines) {
  FailureOr<std::vector<LaunchedKernel>> kernels = collectKernels(module, host);
  if (failed(kernels))
    return failure();
  if (kernels->empty()) {
    std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
    llvm::LLVMContext context;
    llvm::Module program("kernels", context);
    program.setTargetTriple(machine->getTargetTriple());
    program.setDataLayout(machine->createDataLayout());
    return emitPtx(program, *machine);
  }

  std::vector<Unit> units;
  for (const LaunchedKernel &kernel : *kernels)
    units.push_back({kernel.source, describeKernelUse(kernel.launches[0])});
  std::optional<std::string> library = searchLibdevice();
  std::once_flag isReported;
  auto findLibrary = [&](StringRef user) -> FailureOr<std::string> {
    if (library)
      return *library;
    std::call_once(isReported, [&] { std::ignore = findLibdevice(user); });
    return failure();
  };
  auto compileInPlace = [&]() -> FailureOr<std::vector<std::string>> {
    std::vector<std::string> pieces;
    for (const LaunchedKernel &kernel : *kernels) {
      FailureOr<std::string> piece =
          compileKernel(module, kernel.source, kernel.launches[0],
                        *createMachine(chip), findLibrary);
      if (failed(piece))
        return failure();
      pieces.push_back(std::move(*piece));
    }
    return pieces;
  };
  FailureOr<std::vector<std::string>> pieces =
      keepsLines
          ? compileInPlace()
          : compileUnits(units,
                         {identifyLibrary(placeholder.data()), chip.str(),
                          identifyFile(library.value_or(""))},
                         [&](size_t index, ModuleOp unit) {
                           return compileKernel(unit, &unit.getBody()->back(),
                                                (*kernels)[index].launches[0],
                                                *createMachine(chip),
                                                findLibrary);
                         });
  if (failed(pieces))
    return failure();

  std::string text;
  for (auto [kernel, piece] : llvm::zip_equal(*kernels, *pieces)) {
    auto [line, ptx] = StringRef(piece).split('\n');
    uint64_t sharedBytes = 0;
    line.getAsInteger(10, sharedBytes);
    for (Launch launch : kernel.launches)
      launch.setStaticSharedBytes(sharedBytes);
    appendKernel(text, ptx, kernel.name);
  }
  if (failed(checkStaticShared(module, host, chip)))
    return failure();
  return text;
}

FailureOr<std::string> graft::compileNvptx(ModuleOp module,
                                           const HostProgram &host,
                                           StringRef chip, NvptxForm form) {
  if (form != NvptxForm::OptimizedIR)
    return compilePtx(module, host, chip, form == NvptxForm::LocatedPtx);
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
  llvm::LLVMContext context;
  llvm::Module program("kernels", context);
  if (failed(linkKernels(module, host, "nvvm", *machine, program)) ||
      failed(optimize(module, program, *machine, findLibdevice)))
    return failure();
  return debugString(program);
}
