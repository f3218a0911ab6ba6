#include "Library.h"

#include "Program.h"
#include "Runtime.h"
#include "graft/Backend/CInterface.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace graft;

/// For code that runs before the CPU is known.
static void compileForAnyCpu(Function &function) {
  function.setUWTableKind(UWTableKind::Default);
  const Triple &triple = function.getParent()->getTargetTriple();
  if (!triple.isX86() && !triple.isAArch64())
    return;
  function.addFnAttr("target-cpu", triple.isX86() ? "x86-64" : "generic");
  function.addFnAttr("target-features", triple.isX86() ? "+sse2" : "+neon");
}

/// The same for an optimized function and all that it calls.
static void compileCalleesForAnyCpu(Function *root) {
  SetVector<Function *> found;
  found.insert(root);
  for (size_t next = 0; next < found.size(); ++next) {
    compileForAnyCpu(*found[next]);
    for (Instruction &instruction : instructions(found[next]))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        if (Function *callee = call->getCalledFunction();
            callee && !callee->isDeclaration())
          found.insert(callee);
  }
}

/// Returns what the C file exports first.
static Function *linkForAnyCpu(Module &module, RuntimePart part) {
  SmallPtrSet<Function *, 0> before(from_range, make_pointer_range(module));
  Function *first = linkRuntime(module, part).front();
  for (Function &function : module)
    if (!function.isDeclaration() && !before.contains(&function))
      compileForAnyCpu(function);
  return first;
}

static GlobalVariable *addTests(Module &module, ArrayRef<CpuFeature> features) {
  using Words = std::array<uint32_t, sizeof(CpuIdTest) / sizeof(uint32_t)>;
  SmallVector<uint32_t> words;
  for (const CpuFeature &feature : features)
    append_range(words, std::bit_cast<Words>(feature.test));
  Constant *data = ConstantDataArray::get(module.getContext(), words);
  return new GlobalVariable(module, data->getType(), /*isConstant=*/true,
                            GlobalValue::InternalLinkage, data,
                            "graft.cpu_tests");
}

/// Puts an empty function in the place of `entry`, which becomes internal.
static Function *takePlaceOf(Function *entry) {
  Function *guard = Function::Create(
      entry->getFunctionType(), entry->getLinkage(), "", entry->getParent());
  guard->takeName(entry);
  entry->setName("graft.entry." + guard->getName());
  entry->replaceAllUsesWith(guard);
  entry->setLinkage(GlobalValue::InternalLinkage);
  compileForAnyCpu(*guard);
  if (entry->hasOptNone()) {
    guard->addFnAttr(Attribute::OptimizeNone);
    guard->addFnAttr(Attribute::NoInline);
  }
  return guard;
}

void graft::guardEntries(Module &module, ArrayRef<CpuFeature> features) {
  if (features.empty())
    return;
  // It runs when the code is unloaded, even if each call was refused.
  if (Function *unload = module.getFunction("graft.free_spares"))
    compileCalleesForAnyCpu(unload);
  SmallVector<Function *> entries;
  for (Function &function : module)
    if (isExported(function))
      entries.push_back(&function);

  LLVMContext &context = module.getContext();
  IRBuilder<> b(context);
  Function *passesAll = linkForAnyCpu(module, module.getTargetTriple().isX86()
                                                  ? RuntimePart::CpuId
                                                  : RuntimePart::Hwcap);
  GlobalVariable *tests = addTests(module, features);
  auto *hasPassed = new GlobalVariable(
      module, b.getInt8Ty(), /*isConstant=*/false, GlobalValue::InternalLinkage,
      b.getInt8(0), "graft.cpu_passed");
  for (Function *entry : entries) {
    Function *guard = takePlaceOf(entry);
    auto addBlock = [&] { return BasicBlock::Create(context, "", guard); };
    BasicBlock *start = addBlock(), *ask = addBlock(), *remember = addBlock(),
               *refuse = addBlock(), *run = addBlock();

    b.SetInsertPoint(start);
    LoadInst *known = b.CreateLoad(b.getInt8Ty(), hasPassed);
    known->setAtomic(AtomicOrdering::Monotonic);
    b.CreateCondBr(b.CreateIsNotNull(known), run, ask,
                   MDBuilder(context).createLikelyBranchWeights());

    b.SetInsertPoint(ask);
    b.CreateCondBr(
        b.CreateCall(passesAll, {tests, b.getInt32(features.size())}), remember,
        refuse);

    b.SetInsertPoint(remember);
    b.CreateStore(b.getInt8(1), hasPassed)
        ->setAtomic(AtomicOrdering::Monotonic);
    b.CreateBr(run);

    b.SetInsertPoint(refuse);
    b.CreateRet(b.getInt32(static_cast<uint32_t>(Status::UnsupportedCpu)));

    b.SetInsertPoint(run);
    CallInst *call = b.CreateCall(
        entry, SmallVector<Value *>(make_pointer_range(guard->args())));
    call->setTailCall();
    b.CreateRet(call);
  }
}

void graft::handleForks(Module &module) {
  linkForAnyCpu(module, RuntimePart::Fork);
}
