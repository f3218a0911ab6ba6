#include "Runtime.h"

using namespace llvm;
using namespace graft;

/// Takes the number of threads from the call that sets it for `fork`.
static Value *takeThreadCount(CallInst *fork) {
  for (BasicBlock *block = fork->getParent(); block;
       block = block->getSinglePredecessor()) {
    auto end = block == fork->getParent() ? fork->getIterator() : block->end();
    for (Instruction &earlier : reverse(make_range(block->begin(), end))) {
      auto *call = dyn_cast<CallInst>(&earlier);
      StringRef name = call ? call->getCalledOperand()->getName() : "";
      if (name == "__kmpc_fork_call" || name == "GOMP_parallel")
        return nullptr;
      if (name != "__kmpc_push_num_threads")
        continue;
      Value *count = call->getArgOperand(2);
      call->eraseFromParent();
      return count;
    }
  }
  return nullptr;
}

/// Turns __kmpc_fork_call(place, count, region, shared...) into GOMP_parallel,
/// which passes one pointer. The region takes two thread numbers first.
static void lowerFork(CallInst *fork, bool isAlone) {
  Module &module = *fork->getModule();
  auto *region = cast<Function>(fork->getArgOperand(2));
  SmallVector<Value *> shared(drop_begin(fork->args(), 3));
  auto *type = StructType::get(
      module.getContext(),
      map_to_vector(shared, [](Value *value) { return value->getType(); }));

  IRBuilder<> b(fork);
  Function *start = Function::Create(
      FunctionType::get(b.getVoidTy(), b.getPtrTy(), /*isVarArg=*/false),
      GlobalValue::InternalLinkage, region->getName() + ".start", module);
  IRBuilder<> inner(BasicBlock::Create(module.getContext(), "", start));
  Value *number = inner.CreateAlloca(b.getInt32Ty());
  inner.CreateStore(b.getInt32(0), number);
  SmallVector<Value *> arguments = {number, number};

  BasicBlock &entry = fork->getFunction()->getEntryBlock();
  Value *data = IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  for (auto [index, value] : enumerate(shared)) {
    b.CreateStore(value, b.CreateStructGEP(type, data, index));
    arguments.push_back(
        inner.CreateLoad(value->getType(),
                         inner.CreateStructGEP(type, start->getArg(0), index)));
  }
  inner.CreateCall(region, arguments);
  inner.CreateRetVoid();

  Value *threads = takeThreadCount(fork);
  if (isAlone || !threads)
    threads = b.getInt32(isAlone ? 1 : 0);
  b.CreateCall(module.getOrInsertFunction("GOMP_parallel", b.getVoidTy(),
                                          b.getPtrTy(), b.getPtrTy(),
                                          b.getInt32Ty(), b.getInt32Ty()),
               {start, data, threads, b.getInt32(0)});
  fork->eraseFromParent();
}

StringRef graft::lowerOpenMP(Module &module,
                             const SetVector<Function *> &mayReturnEarly) {
  auto isOpenMP = [](const Function &function) {
    return function.getName().starts_with("__kmpc_") &&
           function.isDeclaration() && !function.use_empty();
  };
  if (none_of(module, isOpenMP))
    return "";

  // A thread that returns early would leave the others waiting at a barrier, so
  // a region that has both gets one thread.
  SetVector<Function *> waiting;
  for (StringRef name : {"__kmpc_barrier", "__kmpc_end_reduce"})
    if (Function *barrier = module.getFunction(name))
      waiting.insert(barrier);
  for (size_t next = 0; next < waiting.size(); ++next)
    for (Use &use : waiting[next]->uses())
      if (auto *call = dyn_cast<CallInst>(use.getUser());
          call && call->isCallee(&use))
        waiting.insert(call->getFunction());

  if (Function *fork = module.getFunction("__kmpc_fork_call")) {
    for (User *user : make_early_inc_range(fork->users())) {
      auto *call = cast<CallInst>(user);
      auto *region = cast<Function>(call->getArgOperand(2));
      lowerFork(call,
                waiting.contains(region) && mayReturnEarly.contains(region));
    }
  }
  linkRuntime(module, RuntimePart::OpenMP);
  auto missing = find_if(module, isOpenMP);
  return missing == module.end() ? "" : missing->getName();
}
