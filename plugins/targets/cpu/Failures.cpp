#include "Runtime.h"
#include "Runtime/Heap.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/CInterface.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace graft;

static StringRef getCalleeName(const CallInst &call) {
  return call.getCalledOperand()->getName();
}

static bool isFork(const User *user) {
  const auto *call = dyn_cast<CallInst>(user);
  return call && getCalleeName(*call) == "__kmpc_fork_call";
}

static bool isPrimitive(const CallInst &call) {
  return is_contained<StringRef>(
      {assertFunctionName, "abort", "malloc", "aligned_alloc", "free"},
      getCalleeName(call));
}

static SmallVector<CallInst *> getCalls(Function &function) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      calls.push_back(call);
  return calls;
}

/// An indirect call always passes the state, so whatever it may reach takes it.
static SetVector<Function *> findFunctionsWithState(Module &module) {
  SetVector<Function *> found;
  for (Function &function : module) {
    auto isTaken = [](const Use &use) {
      const auto *call = dyn_cast<CallInst>(use.getUser());
      return !call || !(call->isCallee(&use) || isFork(call));
    };
    auto needsState = [](const CallInst *call) {
      return call->isIndirectCall() || isPrimitive(*call);
    };
    if (function.isDeclaration() ? function.hasFnAttribute(takesStateAttrName)
                                 : any_of(function.uses(), isTaken) ||
                                       any_of(getCalls(function), needsState))
      found.insert(&function);
  }
  for (size_t next = 0; next < found.size(); ++next)
    for (User *user : found[next]->users())
      if (auto *call = dyn_cast<CallInst>(user))
        found.insert(call->getFunction());
  return found;
}

static FunctionType *appendState(FunctionType *type) {
  SmallVector<Type *> types(type->params());
  types.push_back(PointerType::getUnqual(type->getContext()));
  return FunctionType::get(type->getReturnType(), types, type->isVarArg());
}

static Function *addStateArgument(Function *old) {
  Function *fresh = Function::Create(appendState(old->getFunctionType()),
                                     old->getLinkage(), "", old->getParent());
  fresh->copyAttributesFrom(old);
  fresh->copyMetadata(old, 0);
  fresh->takeName(old);
  fresh->splice(fresh->begin(), old);
  for (auto [from, to] : zip(old->args(), fresh->args()))
    from.replaceAllUsesWith(&to);
  old->replaceAllUsesWith(fresh);
  old->eraseFromParent();
  return fresh;
}

/// Returns from the function if `condition` holds, with `code` as the failure
/// if it is not null.
static void returnIf(IRBuilder<> &builder, Value *condition, Value *code) {
  Function *function = builder.GetInsertBlock()->getParent();
  Instruction *end = SplitBlockAndInsertIfThen(
      condition, builder.GetInsertPoint(), /*Unreachable=*/true,
      MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(end);
  if (code)
    builder.CreateCall(function->getParent()->getFunction("graft.fail"),
                       {code, std::prev(function->arg_end())});
  if (Type *type = function->getReturnType(); type->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(Constant::getNullValue(type));
  end->eraseFromParent();
}

static void rewriteCall(CallInst *call, const SetVector<Function *> &stateful) {
  Module &module = *call->getModule();
  Value *state = std::prev(call->getFunction()->arg_end());
  IRBuilder<> builder(call);
  auto getCode = [&](Status status) {
    return builder.getInt32(static_cast<uint32_t>(status));
  };
  SmallVector<Value *> arguments(call->args());
  arguments.push_back(state);
  StringRef name = getCalleeName(*call);
  Value *target = isFork(call) ? arguments[2] : call->getCalledOperand();

  if (name == assertFunctionName) {
    returnIf(builder, builder.CreateNot(arguments[0]), arguments[1]);
  } else if (name == "abort") {
    returnIf(builder, builder.getTrue(), getCode(Status::AssertionFailed));
  } else if (name == "free") {
    builder.CreateCall(module.getFunction("graft.release"), arguments);
  } else if (isPrimitive(*call)) {
    if (name == "malloc")
      arguments.insert(arguments.begin(), builder.getInt64(1));
    Value *buffer =
        builder.CreateCall(module.getFunction("graft.allocate"), arguments);
    call->replaceAllUsesWith(buffer);
    returnIf(builder, builder.CreateIsNull(buffer),
             getCode(Status::OutOfMemory));
  } else if (call->isIndirectCall() ||
             stateful.contains(dyn_cast<Function>(target))) {
    FunctionType *type = call->getFunctionType();
    CallInst *fresh =
        builder.CreateCall(type->isVarArg() ? type : appendState(type),
                           call->getCalledOperand(), arguments);
    fresh->setCallingConv(call->getCallingConv());
    call->replaceAllUsesWith(fresh);
    LoadInst *code = builder.CreateLoad(builder.getInt32Ty(), state);
    code->setAtomic(AtomicOrdering::Monotonic);
    returnIf(builder, builder.CreateIsNotNull(code), nullptr);
  } else {
    return;
  }
  call->eraseFromParent();
}

/// An alloca past the first branch would be a dynamic one.
static void gatherAllocas(Function &function) {
  BasicBlock &entry = function.getEntryBlock();
  for (Instruction &instruction : make_early_inc_range(entry))
    if (auto *alloca = dyn_cast<AllocaInst>(&instruction);
        alloca && alloca->isStaticAlloca() && alloca != &entry.front())
      alloca->moveBefore(entry.begin());
}

SetVector<Function *> graft::propagateFailures(Module &module) {
  SetVector<Function *> stateful;
  for (Function *function : findFunctionsWithState(module))
    stateful.insert(addStateArgument(function));
  if (stateful.empty())
    return stateful;
  linkRuntime(module, RuntimePart::Heap);
  // C can say this only to callers in C.
  module.getFunction("graft.allocate")
      ->addRetAttr(Attribute::getWithAlignment(module.getContext(),
                                               Align(CpuBufferAlignment)));
  for (Function *function : stateful) {
    if (function->isDeclaration())
      continue;
    gatherAllocas(*function);
    // From the last, so that each split moves few instructions.
    SmallVector<CallInst *> calls = getCalls(*function);
    for (CallInst *call : reverse(calls))
      rewriteCall(call, stateful);
  }
  return stateful;
}

Value *graft::callWithState(IRBuilder<> &builder, Function *callee,
                            SmallVector<Value *> arguments) {
  Module &module = *callee->getParent();
  if (Function *unload = module.getFunction("graft.free_spares");
      unload->use_empty())
    appendToGlobalDtors(module, unload, /*Priority=*/65535);
  Type *type = ArrayType::get(builder.getInt64Ty(),
                              sizeof(CpuCallState) / sizeof(uint64_t));
  BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  Value *state = IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  builder.CreateStore(Constant::getNullValue(type), state);
  arguments.push_back(state);
  builder.CreateCall(callee, arguments);
  return builder.CreateCall(module.getFunction("graft.finish"), state);
}
