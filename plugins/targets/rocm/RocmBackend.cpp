#include "Rocm.h.inc"
#include "RocmToolkit.h"
#include "graft/Backend/Backend.h"
#include "graft/Backend/GpuKernels.h"
#include "graft/Backend/Object.h"
#include "graft/Backend/Weights.h"
#include "graft/Report.h"

#include "mlir/IR/Builders.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace mlir;
using namespace graft;

/// Version 5, in the units of LLVM and of the device libraries. Version 6 adds
/// nothing for a single chip, and older runtimes and libraries lack it.
constexpr int codeObjectVersion = 500;

/// Those that MLIR can parse, and that have the flat addresses of HSA.
static SmallVector<StringRef> getChips() {
  SmallVector<StringRef> chips;
  llvm::AMDGPU::fillValidArchListAMDGCN(chips);
  llvm::erase_if(chips, [](StringRef chip) {
    return !chip.starts_with("gfx") || chip.ends_with("generic") ||
           llvm::AMDGPU::getIsaVersion(chip).Major < 7;
  });
  return chips;
}

static bool hasWave64(StringRef chip) {
  using namespace llvm::AMDGPU;
  return (getArchAttrAMDGCN(parseArchAMDGCN(chip)) & FEATURE_WAVE32) == 0;
}

static std::unique_ptr<llvm::TargetMachine> createMachine(StringRef chip) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip, hasWave64(chip) ? "+wavefrontsize64" : "+wavefrontsize32",
      {}, llvm::Reloc::PIC_, std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

/// The local data share that one block can address, as LLVM knows it.
static int64_t getLdsBytes(StringRef chip) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
  int64_t most = 64 << 10;
  for (const llvm::SubtargetFeatureKV &feature :
       machine->getMCSubtargetInfo()->getEnabledProcessorFeatures()) {
    StringRef name = feature.Key;
    if (int64_t bytes = 0; name.consume_front("addressablelocalmemorysize") &&
                           !name.getAsInteger(10, bytes))
      most = std::max(most, bytes);
  }
  return most;
}

/// The device libraries leave these constants to their user. Defining them
/// here serves chips that are newer than the libraries.
static void defineControls(llvm::Module &program, StringRef chip) {
  llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(chip);
  const std::pair<StringRef, unsigned> controls[] = {
      {"__oclc_ABI_version", codeObjectVersion},
      {"__oclc_ISA_version", isa.Major * 1000 + isa.Minor * 100 + isa.Stepping},
      {"__oclc_wavefrontsize64", hasWave64(chip)},
      {"__oclc_wavefrontsize_log2", hasWave64(chip) ? 6 : 5},
      {"__oclc_correctly_rounded_sqrt32", 1},
      {"__oclc_daz_opt", 0},
      {"__oclc_finite_only_opt", 0},
      {"__oclc_unsafe_math_opt", 0}};
  for (auto [name, value] : controls) {
    llvm::GlobalVariable *control = program.getNamedGlobal(name);
    if (!control || !control->getValueType()->isIntegerTy())
      continue;
    control->setInitializer(
        llvm::ConstantInt::get(control->getValueType(), value));
    control->setConstant(true);
    control->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

/// MLIR puts a `memref.alloca` of no memory space in the flat one, where AMD
/// has no stack.
static void moveToStack(llvm::Function &function) {
  for (llvm::Instruction &instruction :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *flat = dyn_cast<llvm::AllocaInst>(&instruction);
    if (!flat || flat->getAddressSpace() == llvm::AMDGPUAS::PRIVATE_ADDRESS)
      continue;
    llvm::IRBuilder<> builder(flat);
    llvm::AllocaInst *slot = builder.CreateAlloca(
        flat->getAllocatedType(), llvm::AMDGPUAS::PRIVATE_ADDRESS,
        flat->getArraySize());
    slot->setAlignment(flat->getAlign());
    flat->replaceAllUsesWith(
        builder.CreateAddrSpaceCast(slot, flat->getType()));
    flat->eraseFromParent();
  }
}

/// A kernel that does not state its block is compiled for 256 threads at most,
/// unless it is told of its largest launch.
static void boundBlocks(llvm::Module &program, const HostProgram &host) {
  llvm::StringMap<int64_t> largest;
  for (Launch launch : host.getLaunches()) {
    int64_t &threads = largest[launch.getName()];
    threads = std::max(threads, llvm::product_of(launch.getBlock()));
    llvm::Function *kernel = program.getFunction(launch.getName());
    if (!kernel->hasMetadata("reqd_work_group_size"))
      kernel->addFnAttr("amdgpu-flat-work-group-size",
                        "1," + std::to_string(threads));
  }
}

/// Takes each launch's shared memory from its kernel's descriptor, since LLVM
/// packs it anew. Warns of a kernel that needs scratch memory, as for spills.
static LogicalResult readDescriptors(StringRef bytes, const HostProgram &host) {
  auto object = llvm::object::ObjectFile::createObjectFile({bytes, "kernels"});
  if (!object)
    return reportError(toString(object.takeError()));
  llvm::StringMap<uint32_t> sharedBytes;
  for (const llvm::object::SymbolRef &symbol : (*object)->symbols()) {
    StringRef name = llvm::cantFail(symbol.getName());
    if (!name.consume_back(".kd"))
      continue;
    StringRef section =
        llvm::cantFail(llvm::cantFail(symbol.getSection())->getContents());
    const char *descriptor =
        section.substr(llvm::cantFail(symbol.getValue())).begin();
    using llvm::support::endian::read32le;
    sharedBytes[name] =
        read32le(descriptor + llvm::amdhsa::GROUP_SEGMENT_FIXED_SIZE_OFFSET);
    if (uint32_t scratch = read32le(
            descriptor + llvm::amdhsa::PRIVATE_SEGMENT_FIXED_SIZE_OFFSET))
      llvm::WithColor::warning()
          << "the kernel '" << name << "' keeps " << scratch
          << " bytes of each thread in scratch memory, as for spills\n";
  }
  for (Launch launch : host.getLaunches())
    launch.setStaticSharedBytes(sharedBytes.lookup(launch.getName()));
  return success();
}

namespace {

class RocmBackend : public Backend {
public:
  explicit RocmBackend(std::string chip) : chip(std::move(chip)) {}

  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    facts.set("warp_size",
              builder.getI64IntegerAttr(hasWave64(chip) ? 64 : 32));
    // A grid counts its threads in 32 bits, and a block has up to 1,024.
    facts.set("max_blocks", builder.getI64IntegerAttr(UINT32_MAX / 1024));
    Attribute lds = builder.getI64IntegerAttr(getLdsBytes(chip));
    facts.set("static_shared_bytes", lds);
    facts.set("max_shared_bytes", lds);
  }

  LogicalResult prepare(StringRef kind) override {
    return success(kind != "hsaco" || succeeded(findRocmLinker()));
  }

  LogicalResult compile(ModuleOp module, StringRef kind,
                        Artifacts &artifacts) const override {
    FailureOr<HostProgram> host = readLaunches(module);
    std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
    llvm::LLVMContext context;
    llvm::Module program("kernels", context);
    if (failed(host) ||
        failed(linkKernels(module, *host, "rocdl", *machine, program)) ||
        failed(complete(program, *machine)))
      return failure();
    boundBlocks(program, *host);
    if (failed(optimizeKernels(module, program, *machine, {})))
      return failure();

    FailureOr<std::string> code = std::string();
    if (kind == "llvm") {
      llvm::raw_string_ostream(*code) << program;
    } else {
      code = emitObject(*machine, program);
      if (failed(code) || failed(readDescriptors(*code, *host)))
        return failure();
      code = linkHsaco(*code);
    }
    if (failed(code))
      return failure();
    artifacts.setCode(std::move(*code));
    return writeLaunches(*host, "rocm", chip, artifacts);
  }

private:
  /// Adds all that the kernels call, and makes every function the chip's.
  LogicalResult complete(llvm::Module &program,
                         const llvm::TargetMachine &machine) const {
    defineSquareRoots(
        program, {},
        {"__ocml_rsqrt_f16", "__ocml_rsqrt_f32", "__ocml_rsqrt_f64"});
    for (StringRef name : {"ocml", "ockl"})
      if (failed(linkLibrary(
              program, ("__" + name + "_").str(),
              [&](StringRef user) { return findDeviceLibrary(name, user); })))
        return failure();
    defineControls(program, chip);
    program.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                          codeObjectVersion);
    for (llvm::Function &function : program) {
      if (function.isDeclaration())
        continue;
      function.addFnAttr("target-cpu", chip);
      function.addFnAttr("target-features", machine.getTargetFeatureString());
      moveToStack(function);
    }
    return success();
  }

  std::string chip;
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createRocmBackend(const TargetOptions &options) {
  if (failed(checkChips(options, options.getChip(), getChips())))
    return failure();
  return {std::make_unique<RocmBackend>(options.getChip().str())};
}
