#include "graft/Backend/GpuKernels.h"

#include "graft/Backend/Lowered.h"
#include "graft/Report.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace graft;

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

/// LLVM would abort on a scalable vector.
static LogicalResult checkFixedVectors(gpu::GPUModuleOp kernels) {
  // One walker for all, since it remembers the types that it has seen.
  AttrTypeWalker walker;
  walker.addWalk([](VectorType vector) {
    return WalkResult(failure(vector.isScalable()));
  });
  auto isScalable = [&](Type type) {
    return walker.walk(type).wasInterrupted();
  };
  WalkResult result = kernels.walk([&](Operation *op) -> WalkResult {
    if (op->getName().getStringRef() != "llvm.intr.vscale" &&
        llvm::none_of(op->getResultTypes(), isScalable))
      return WalkResult::advance();
    return emitError(
        op->getLoc(),
        "cannot lower a scalable vector for a GPU; use fixed sizes");
  });
  return failure(result.wasInterrupted());
}

/// The address space of a block's own memory, on NVIDIA and AMD alike.
constexpr unsigned sharedSpace = 3;

static uint64_t getSharedBytes(const llvm::Module &module) {
  const llvm::DataLayout &layout = module.getDataLayout();
  uint64_t bytes = 0;
  for (const llvm::GlobalVariable &global : module.globals())
    if (global.getAddressSpace() == sharedSpace)
      bytes = llvm::alignTo(bytes, global.getAlign().valueOrOne()) +
              layout.getTypeAllocSize(global.getValueType());
  return bytes;
}

/// MLIR defines dynamic shared memory as an empty array, or as several. LLVM
/// would take each for an object of its own that no access can reach, and place
/// it among the static ones. One external array is how a GPU's back end is told
/// of the memory that follows those. Gives it, or null if there is none.
static llvm::GlobalVariable *declareDynamicShared(llvm::Module &module) {
  SmallVector<llvm::GlobalVariable *> empty;
  llvm::Align alignment(deviceAlignment);
  for (llvm::GlobalVariable &global : module.globals())
    if (global.getAddressSpace() == sharedSpace &&
        module.getDataLayout().getTypeAllocSize(global.getValueType()) == 0) {
      empty.push_back(&global);
      alignment = std::max(alignment, global.getAlign().valueOrOne());
    }
  if (empty.empty())
    return nullptr;
  auto *dynamic = new llvm::GlobalVariable(
      module,
      llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 0),
      /*isConstant=*/false, llvm::GlobalValue::ExternalLinkage, nullptr, "",
      nullptr, llvm::GlobalValue::NotThreadLocal, sharedSpace);
  dynamic->setAlignment(alignment);
  for (llvm::GlobalVariable *global : empty) {
    global->replaceAllUsesWith(dynamic);
    global->eraseFromParent();
  }
  return dynamic;
}

/// After a kernel's name, it gives that of its dynamic shared memory.
constexpr StringLiteral sharedSuffix = "_shared";

/// An identifier that PTX and C accept, and that is not yet `taken`.
static std::string makeSymbolName(StringRef wanted, llvm::StringSet<> &taken,
                                  llvm::StringMap<int> &suffixes) {
  std::string base = wanted.str();
  std::ranges::replace_if(base, std::not_fn(llvm::isAlnum), '_');
  if (!llvm::isAlpha(base.front()))
    base.insert(0, "k");
  std::string name = base;
  while (taken.contains(name) || taken.contains(name + sharedSuffix.str()))
    name = base + "_" + std::to_string(++suffixes[base]);
  taken.insert(name);
  taken.insert(name + sharedSuffix.str());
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

static bool takesBufferTwice(Launch launch) {
  llvm::SmallDenseSet<std::pair<Operand::Kind, size_t>> seen;
  return llvm::any_of(launch.getArguments(), [&](Operand operand) {
    return operand.isBuffer() &&
           !seen.insert({operand.getKind(), operand.getIndex()}).second;
  });
}

std::string graft::describeKernelUse(Launch launch) {
  return (launch.getSymbol().getLeafReference().getValue() + "(" +
          Twine(launch.getArguments().size()) +
          (takesBufferTwice(launch) ? " that overlap)" : ")"))
      .str();
}

FailureOr<std::vector<LaunchedKernel>>
graft::collectKernels(ModuleOp module, const HostProgram &host) {
  SymbolTable symbols(module);
  std::vector<LaunchedKernel> kernels;
  DenseMap<std::pair<SymbolRefAttr, unsigned>, size_t> positions;
  llvm::StringMap<int> suffixes;
  llvm::StringSet<> taken;
  for (Launch launch : host.getLaunches()) {
    auto [position, isNew] = positions.try_emplace(
        {launch.getSymbol(), takesBufferTwice(launch)}, kernels.size());
    if (isNew) {
      Operation *root = symbols.lookup(launch.getSymbol().getRootReference());
      auto source = dyn_cast<gpu::GPUModuleOp>(root);
      if (!source)
        return emitError(root->getLoc(),
                         "expected the config to leave a gpu.module "
                         "for its target to compile");
      kernels.push_back(
          {root, makeSymbolName(source.getName(), taken, suffixes), {}});
    }
    LaunchedKernel &kernel = kernels[position->second];
    kernel.launches.push_back(launch);
    launch.setName(kernel.name);
  }
  return kernels;
}

/// Whether the address of `local` could outlive an iteration of a loop.
static bool mayBeCarried(llvm::AllocaInst &local) {
  llvm::SetVector<llvm::Value *> addresses;
  addresses.insert(&local);
  for (size_t next = 0; next < addresses.size(); ++next)
    for (llvm::User *user : addresses[next]->users()) {
      auto *store = dyn_cast<llvm::StoreInst>(user);
      if (isa<llvm::PHINode>(user) ||
          (store && store->getValueOperand() == addresses[next]))
        return true;
      if (!isa<llvm::LoadInst>(user) &&
          (user->getType()->isPointerTy() || user->getType()->isStructTy()))
        addresses.insert(user);
    }
  return false;
}

/// LLVM would put an `alloca` in shared memory on the thread's stack, and then
/// use that address in shared memory. It is one buffer for the whole block.
/// Any other counts as dynamic outside the entry block, which older PTX lacks.
static void placeAllocas(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto *local = dyn_cast<llvm::AllocaInst>(&instruction);
      std::optional<llvm::TypeSize> bytes =
          local ? local->getAllocationSize(module.getDataLayout())
                : std::nullopt;
      if (!bytes)
        continue;
      if (local->getAddressSpace() != sharedSpace) {
        if (!local->isStaticAlloca() && !mayBeCarried(*local))
          local->moveBefore(function.getEntryBlock().begin());
        continue;
      }
      auto *type = llvm::ArrayType::get(
          llvm::Type::getInt8Ty(module.getContext()), *bytes);
      auto *global = new llvm::GlobalVariable(
          module, type, /*isConstant=*/false,
          llvm::GlobalValue::InternalLinkage, llvm::UndefValue::get(type),
          "shared", nullptr, llvm::GlobalValue::NotThreadLocal, sharedSpace);
      global->setAlignment(
          std::max(local->getAlign(), llvm::Align(deviceAlignment)));
      local->replaceAllUsesWith(global);
      local->eraseFromParent();
    }
}

FailureOr<uint64_t> graft::linkKernel(Operation *source, Launch launch,
                                      StringRef name, StringRef dialect,
                                      const llvm::TargetMachine &machine,
                                      llvm::Module &program) {
  program.setTargetTriple(machine.getTargetTriple());
  program.setDataLayout(machine.createDataLayout());
  auto kernels = cast<gpu::GPUModuleOp>(source);
  // The dialect's attribute marks the kernel, even if that has none of its ops.
  source->getContext()->getOrLoadDialect(dialect);
  bool isDistinct = !takesBufferTwice(launch);
  if (failed(checkLowered(kernels, {"llvm", dialect}, "in a kernel",
                          "LLVM or " + dialect.upper())) ||
      failed(checkWholeBytes(kernels)) || failed(checkFixedVectors(kernels)))
    return failure();
  std::unique_ptr<llvm::Module> part =
      translateModuleToLLVMIR(kernels, program.getContext());
  if (!part)
    return failure();
  part->setTargetTriple(program.getTargetTriple());
  part->setDataLayout(program.getDataLayout());
  placeAllocas(*part);

  llvm::Function *kernel =
      part->getFunction(launch.getSymbol().getLeafReference());
  if (kernel->arg_size() != launch.getArguments().size())
    return emitError(
        kernels.getLoc(),
        "expected one pointer for each buffer of the kernel; convert "
        "it with use-bare-ptr-memref-call-conv");
  for (llvm::GlobalValue &symbol : part->global_values())
    if (&symbol != kernel && !symbol.isDeclaration())
      symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
  // A launch cannot give its workgroup buffers the alignment of vectors.
  for (llvm::GlobalVariable &global : part->globals())
    if (global.getAddressSpace() == sharedSpace && !global.getAlign())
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
  // Another symbol of the part may have that name.
  auto rename = [&](llvm::GlobalValue *symbol, const Twine &wanted) {
    if (llvm::GlobalValue *owner = part->getNamedValue(wanted.str()))
      owner->setName("local");
    symbol->setName(wanted);
  };
  rename(kernel, name);
  if (llvm::GlobalVariable *dynamic = declareDynamicShared(*part))
    rename(dynamic, name + sharedSuffix);
  uint64_t sharedBytes = getSharedBytes(*part);
  if (llvm::Linker::linkModules(program, std::move(part)))
    return failure();
  return sharedBytes;
}

LogicalResult graft::linkKernels(ModuleOp module, const HostProgram &host,
                                 StringRef dialect,
                                 const llvm::TargetMachine &machine,
                                 llvm::Module &program) {
  program.setTargetTriple(machine.getTargetTriple());
  program.setDataLayout(machine.createDataLayout());
  FailureOr<std::vector<LaunchedKernel>> kernels = collectKernels(module, host);
  if (failed(kernels))
    return failure();
  for (const LaunchedKernel &kernel : *kernels) {
    FailureOr<uint64_t> sharedBytes =
        linkKernel(kernel.source, kernel.launches.front(), kernel.name, dialect,
                   machine, program);
    if (failed(sharedBytes))
      return failure();
    for (Launch launch : kernel.launches)
      launch.setStaticSharedBytes(*sharedBytes);
  }
  return success();
}

static void defineSquareRoot(llvm::Function *function, bool isReciprocal) {
  if (!function || !function->isDeclaration())
    return;
  llvm::Type *type = function->getReturnType();
  if (!type->isFloatingPointTy() ||
      function->getFunctionType() != llvm::FunctionType::get(type, type, false))
    return;
  llvm::IRBuilder<> builder(
      llvm::BasicBlock::Create(function->getContext(), "", function));
  llvm::Type *wide = type->is16bitFPTy() ? builder.getFloatTy() : type;
  llvm::Value *root = builder.CreateUnaryIntrinsic(
      llvm::Intrinsic::sqrt, builder.CreateFPExt(function->getArg(0), wide));
  if (isReciprocal)
    root = builder.CreateFDiv(llvm::ConstantFP::get(wide, 1), root);
  builder.CreateRet(builder.CreateFPTrunc(root, type));
  function->setLinkage(llvm::GlobalValue::InternalLinkage);
}

void graft::defineSquareRoots(llvm::Module &program, ArrayRef<StringRef> roots,
                              ArrayRef<StringRef> reciprocals) {
  for (StringRef name : roots)
    defineSquareRoot(program.getFunction(name), /*isReciprocal=*/false);
  for (StringRef name : reciprocals)
    defineSquareRoot(program.getFunction(name), /*isReciprocal=*/true);
}

LogicalResult
graft::linkLibrary(llvm::Module &program, StringRef prefix,
                   function_ref<FailureOr<std::string>(StringRef)> find) {
  auto user = llvm::find_if(program, [&](const llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with(prefix);
  });
  if (user == program.end())
    return success();
  FailureOr<std::string> path = find(user->getName());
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

/// Of the first call of `callee`, or else of the module.
static Location locateCall(ModuleOp module, StringRef callee) {
  Location loc = module.getLoc();
  module.walk([&](CallOpInterface call) {
    auto symbol = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
    if (!symbol || symbol.getLeafReference() != callee)
      return WalkResult::advance();
    loc = call.getLoc();
    return WalkResult::interrupt();
  });
  return loc;
}

LogicalResult graft::optimizeKernels(ModuleOp module, llvm::Module &program,
                                     llvm::TargetMachine &machine,
                                     ArrayRef<StringRef> provided) {
  if (llvm::Error error = makeOptimizingTransformer(3, 0, &machine)(&program))
    return reportError(toString(std::move(error)));
  for (const llvm::Function &function : program) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.isIntrinsic() ||
        function.use_empty() || llvm::is_contained(provided, name))
      continue;
    Location loc = locateCall(module, name);
    if (name == "malloc")
      return emitError(
          loc, "a kernel allocates device memory; keep its temporaries "
               "in registers or shared memory, or allocate them outside");
    return emitError(loc, "a kernel calls '")
           << name << "', which is not defined on the device";
  }
  return success();
}
