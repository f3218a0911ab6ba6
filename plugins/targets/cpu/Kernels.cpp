#include "Kernels.h"

#include "MergeObjects.h"
#include "Program.h"
#include "Runtime.h"
#include "graft/Backend/Cache.h"
#include "graft/Backend/Object.h"
#include "graft/Backend/Units.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace graft;

/// A program has one heap, which is in its own object.
constexpr StringLiteral heapFunctions[] = {"graft.allocate", "graft.release"};

namespace {
/// The bits of a byte that follows a kernel's object.
enum Need : uint8_t { NeedsState = 1, NeedsThreads = 2 };
} // namespace

static void shareWithOtherObjects(llvm::Function *function) {
  function->setLinkage(llvm::GlobalValue::ExternalLinkage);
  function->setVisibility(llvm::GlobalValue::HiddenVisibility);
}

/// A machine serves one thread.
static std::unique_ptr<llvm::TargetMachine>
copyMachine(const llvm::TargetMachine &machine) {
  return std::unique_ptr<llvm::TargetMachine>(
      machine.getTarget().createTargetMachine(
          machine.getTargetTriple(), machine.getTargetCPU(),
          machine.getTargetFeatureString(), machine.Options,
          machine.getRelocationModel(), machine.getCodeModel(),
          machine.getOptLevel()));
}

static FailureOr<std::string> compileKernel(ModuleOp unit,
                                            llvm::TargetMachine &machine) {
  if (failed(checkTranslatable(unit, machine)))
    return failure();
  StringRef name = SymbolTable::getSymbolName(&unit.getBody()->back());
  llvm::LLVMContext context;
  FailureOr<Translation> translation = translate(unit, machine, context);
  if (failed(translation))
    return failure();
  llvm::Module &module = *translation->module;
  llvm::Function *kernel = translation->getDefinition(name);
  kernel->setName(name);
  shareWithOtherObjects(kernel);
  char needs = translation->stateful.contains(kernel) ? NeedsState : 0;
  for (StringRef shared : heapFunctions)
    if (llvm::Function *function = module.getFunction(shared)) {
      function->deleteBody();
      shareWithOtherObjects(function);
    }
  if (failed(optimizeFor(machine, module)))
    return failure();
  addBuiltins(module);
  if (usesThreads(module))
    needs |= NeedsThreads;
  FailureOr<std::string> object = emitObject(machine, module);
  if (succeeded(object))
    object->push_back(needs);
  return object;
}

FailureOr<Kernels> Kernels::compile(ModuleOp module,
                                    const llvm::TargetMachine &machine) {
  SymbolTable symbols(module);
  std::vector<Unit> units;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (isUnit(function, symbols))
      units.push_back({function, ""});
  FailureOr<std::vector<std::string>> objects = compileUnits(
      units,
      {identifyLibrary(heapFunctions), machine.getTargetTriple().str(),
       machine.getTargetCPU().str(), machine.getTargetFeatureString().str()},
      [&](size_t, ModuleOp unit) {
        return compileKernel(unit, *copyMachine(machine));
      });
  if (failed(objects))
    return failure();

  Kernels kernels;
  kernels.objects = std::move(*objects);
  for (auto [unit, object] : llvm::zip_equal(units, kernels.objects)) {
    char needs = object.back();
    object.pop_back();
    kernels.haveState |= (needs & NeedsState) != 0;
    kernels.haveThreads |= (needs & NeedsThreads) != 0;
    auto function = cast<LLVM::LLVMFuncOp>(unit.op);
    function.getBody().dropAllReferences();
    function.getBody().getBlocks().clear();
    function.setLinkage(LLVM::Linkage::External);
    function.setVisibility_(LLVM::Visibility::Hidden);
    if (needs & NeedsState)
      function.setPassthroughAttr(
          Builder(module).getStrArrayAttr({takesStateAttrName}));
  }
  return kernels;
}

void Kernels::attachTo(llvm::Module &program) const {
  if (haveState)
    for (StringRef name : heapFunctions)
      shareWithOtherObjects(program.getFunction(name));
  if (haveThreads) {
    llvm::FunctionCallee any = program.getOrInsertFunction(
        "GOMP_parallel", llvm::Type::getVoidTy(program.getContext()));
    llvm::appendToCompilerUsed(program, cast<llvm::Function>(any.getCallee()));
  }
}

llvm::StringSet<> Kernels::listUndefined() const {
  using llvm::object::SymbolRef;
  llvm::StringSet<> names;
  for (const std::string &bytes : objects) {
    auto file =
        cantFail(llvm::object::ObjectFile::createObjectFile({bytes, "kernel"}));
    for (SymbolRef symbol : file->symbols())
      if (cantFail(symbol.getFlags()) & SymbolRef::SF_Undefined)
        names.insert(cantFail(symbol.getName()));
  }
  return names;
}

FailureOr<std::string> Kernels::addTo(std::string object) const {
  if (objects.empty())
    return object;
  SmallVector<StringRef> all = {object};
  llvm::append_range(all, objects);
  llvm::Expected<std::string> merged = mergeObjects(all);
  if (!merged)
    return reportError("cannot join the kernels' objects: " +
                       toString(merged.takeError()));
  return std::move(*merged);
}
