#include "Target/Cuda/Nvptx.h"

#include "Support/Report.h"
#include "Target/Cuda/CudaToolkit.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace graft;

/// With no PTX version among the features, LLVM takes the chip's first.
static std::unique_ptr<llvm::TargetMachine> createMachine(StringRef chip) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, chip, /*Features=*/"", {}, std::nullopt,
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

/// Names the first op that the config left outside the LLVM and NVVM dialects.
/// Casts are only the trace of such an op, so they are named last.
static LogicalResult checkLowered(gpu::GPUModuleOp kernels) {
  Operation *leftOver = nullptr;
  kernels.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!llvm::is_contained({"llvm", "nvvm"},
                            op->getName().getDialectNamespace()) &&
        (!leftOver || isa<UnrealizedConversionCastOp>(leftOver)))
      leftOver = op;
  });
  if (!leftOver)
    return success();
  return emitError(leftOver->getLoc(), "cannot lower '")
         << leftOver->getName()
         << "' in a kernel: no stage of the config converted it to LLVM or "
            "NVVM";
}

/// LLVM packs a vector of such elements into bits, while a buffer gives each a
/// byte.
static LogicalResult checkWholeBytes(gpu::GPUModuleOp kernels) {
  auto isPacked = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.getElementType().isInteger() &&
           vector.getElementTypeBitWidth() % 8 != 0;
  };
  WalkResult result = kernels.walk([&](Operation *op) -> WalkResult {
    StringRef name = op->getName().getStringRef();
    Type data =
        llvm::is_contained({"llvm.load", "llvm.intr.masked.load"}, name)
            ? op->getResult(0).getType()
        : llvm::is_contained({"llvm.store", "llvm.intr.masked.store"}, name)
            ? op->getOperand(0).getType()
            : Type();
    if (!data || !isPacked(data))
      return WalkResult::advance();
    return emitError(op->getLoc(),
                     "cannot lower a vector access to a buffer of ")
           << cast<VectorType>(data).getElementType()
           << "; use whole bytes, such as i8";
  });
  return failure(result.wasInterrupted());
}

static uint64_t getSharedBytes(const llvm::Module &module) {
  const llvm::DataLayout &layout = module.getDataLayout();
  uint64_t bytes = 0;
  for (const llvm::GlobalVariable &global : module.globals())
    if (global.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED)
      bytes = llvm::alignTo(bytes, global.getAlign().valueOrOne()) +
              layout.getTypeAllocSize(global.getValueType());
  return bytes;
}

/// An identifier that PTX and C accept, and that `program` does not have.
static std::string makeKernelName(StringRef wanted, const llvm::Module &program,
                                  llvm::StringMap<int> &suffixes) {
  std::string base = wanted.str();
  std::ranges::replace_if(base, std::not_fn(llvm::isAlnum), '_');
  if (!llvm::isAlpha(base.front()))
    base.insert(0, "k");
  std::string name = base;
  while (program.getNamedValue(name))
    name = base + "_" + std::to_string(++suffixes[base]);
  return name;
}

/// Whether all that is done with `pointer`, and with those that derive from it,
/// is to read.
static bool isOnlyRead(llvm::Value *pointer) {
  llvm::SetVector<llvm::Value *> pointers;
  pointers.insert(pointer);
  for (size_t i = 0; i < pointers.size(); ++i)
    for (llvm::User *user : pointers[i]->users()) {
      auto *instruction = cast<llvm::Instruction>(user);
      if (instruction->mayWriteToMemory())
        return false;
      if (!instruction->mayReadFromMemory())
        pointers.insert(instruction);
    }
  return true;
}

static bool takesBufferTwice(const Launch &launch) {
  llvm::SmallDenseSet<std::pair<Operand::Kind, size_t>> seen;
  return llvm::any_of(launch.arguments, [&](const Operand &operand) {
    return isa<MemRefType>(operand.type) &&
           !seen.insert({operand.kind, operand.index}).second;
  });
}

namespace {

/// Links kernels into one program, each as the only visible symbol of its part.
class KernelLinker {
public:
  KernelLinker(ModuleOp module, llvm::Module &program)
      : symbols(module), program(program), linker(program) {}

  /// Fills in the launch's name and shared memory.
  LogicalResult add(Launch &launch);

private:
  SymbolTable symbols;
  llvm::Module &program;
  llvm::Linker linker;
  llvm::StringMap<int> suffixes;
  /// The first launch of each kernel whose buffers are distinct.
  DenseMap<SymbolRefAttr, const Launch *> linked;
};

} // namespace

LogicalResult KernelLinker::add(Launch &launch) {
  bool isDistinct = !takesBufferTwice(launch);
  if (isDistinct) {
    auto [first, isNew] = linked.try_emplace(launch.symbol, &launch);
    if (!isNew) {
      launch.name = first->second->name;
      launch.staticSharedBytes = first->second->staticSharedBytes;
      return success();
    }
  }
  Operation *root = symbols.lookup(launch.symbol.getRootReference());
  auto kernels = dyn_cast<gpu::GPUModuleOp>(root);
  if (!kernels)
    return emitError(root->getLoc(),
                     "expected the config to leave a gpu.module "
                     "for its target to compile");
  if (failed(checkLowered(kernels)) || failed(checkWholeBytes(kernels)))
    return failure();
  std::unique_ptr<llvm::Module> part =
      translateModuleToLLVMIR(kernels, program.getContext());
  if (!part)
    return failure();
  part->setTargetTriple(program.getTargetTriple());
  part->setDataLayout(program.getDataLayout());

  llvm::Function *kernel = part->getFunction(launch.symbol.getLeafReference());
  if (kernel->arg_size() != launch.arguments.size())
    return emitError(
        kernels.getLoc(),
        "expected one pointer for each buffer of the kernel; convert "
        "it with use-bare-ptr-memref-call-conv");
  for (llvm::GlobalValue &symbol : part->global_values())
    if (&symbol != kernel && !symbol.isDeclaration())
      symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
  // A launch cannot give its workgroup buffers the alignment of vectors.
  for (llvm::GlobalVariable &global : part->globals())
    if (global.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED &&
        !global.getAlign())
      global.setAlignment(llvm::Align(deviceAlignment));
  for (llvm::Argument &argument : kernel->args()) {
    if (!argument.getType()->isPointerTy())
      continue;
    // `noalias` also promises that no other thread writes or reads what this
    // one accesses, so LLVM would move loads and stores past barriers.
    if (isDistinct && isOnlyRead(&argument))
      argument.addAttr(llvm::Attribute::NoAlias);
    argument.addAttr(llvm::Attribute::getWithAlignment(
        program.getContext(), llvm::Align(deviceAlignment)));
  }
  kernel->setName(makeKernelName(kernels.getName(), program, suffixes));
  launch.name = kernel->getName();
  launch.staticSharedBytes = getSharedBytes(*part);
  return failure(linker.linkInModule(std::move(part)));
}

static LogicalResult linkLibdevice(llvm::Module &program) {
  auto user = llvm::find_if(program, [](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  });
  if (user == program.end())
    return success();
  FailureOr<std::string> path = findLibdevice(user->getName());
  if (failed(path))
    return failure();
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(*path, problem, program.getContext());
  if (!library)
    return reportError("cannot read '" + *path + "': " + problem.getMessage());
  library->setTargetTriple(program.getTargetTriple());
  library->setDataLayout(program.getDataLayout());
  return failure(llvm::Linker::linkModules(
      program, std::move(library), llvm::Linker::LinkOnlyNeeded,
      [](llvm::Module &linked, const llvm::StringSet<> &added) {
        for (StringRef name : added.keys())
          if (llvm::GlobalValue *symbol = linked.getNamedValue(name);
              symbol && !symbol->isDeclaration())
            symbol->setLinkage(llvm::GlobalValue::InternalLinkage);
      }));
}

/// Of the functions that only the driver provides, allows printf and assert.
static LogicalResult checkCalls(ModuleOp module, const llvm::Module &program) {
  for (const llvm::Function &function : program) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.isIntrinsic() ||
        function.use_empty() || name == "vprintf" || name == "__assertfail")
      continue;
    if (name == "malloc")
      return emitError(
          module.getLoc(),
          "a kernel allocates device memory; keep its temporaries "
          "in registers or shared memory, or allocate them outside");
    return emitError(module.getLoc(), "a kernel calls '")
           << name << "', which is not defined on the device";
  }
  return success();
}

FailureOr<std::string>
graft::compileNvptx(ModuleOp module, MutableArrayRef<HostFunction> functions,
                    StringRef chip, NvptxForm form) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
  llvm::LLVMContext context;
  llvm::Module program("kernels", context);
  program.setTargetTriple(machine->getTargetTriple());
  program.setDataLayout(machine->createDataLayout());

  KernelLinker linker(module, program);
  for (HostFunction &function : functions)
    for (Launch &launch : function.launches)
      if (failed(linker.add(launch)))
        return failure();
  if (failed(linkLibdevice(program)))
    return failure();
  if (llvm::Error error =
          makeOptimizingTransformer(3, 0, machine.get())(&program))
    return reportError(toString(std::move(error)));
  if (failed(checkCalls(module, program)))
    return failure();

  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  if (form == NvptxForm::OptimizedIR) {
    os << program;
  } else {
    llvm::legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, os, nullptr,
                                 llvm::CodeGenFileType::AssemblyFile);
    passes.run(program);
  }
  return std::string(text);
}
