#include "Runtime.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/CInterface.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace graft;

/// The state is {i32 code, i32 lock, ptr newest}. A block from malloc starts
/// with {ptr older, ptr buffer}. The buffer is aligned by hand, because glibc
/// reuses large blocks from malloc, but maps those from aligned_alloc afresh.
constexpr StringLiteral heap = R"(
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare i32 @madvise(ptr, i64, i32)

define void @graft.fail(i32 %code, ptr %state) cold {
  cmpxchg ptr %state, i32 0, i32 %code monotonic monotonic
  ret void
}

define internal void @graft.lock(ptr %lock) {
  br label %try
try:
  %old = atomicrmw xchg ptr %lock, i32 1 acquire
  %busy = icmp ne i32 %old, 0
  br i1 %busy, label %try, label %done
done:
  ret void
}

; glibc trims its heap when twice the largest mapped block that it has freed, of
; under 32 MiB, is unused. Each call would then fault its temporaries in again,
; so this frees a block of eight times their size, once, without touching it.
@graft.reserved = internal global i64 65536
define internal void @graft.reserve(i64 %size) {
  ; LLVM would drop a block that goes nowhere.
  %escape = alloca ptr
  %capped = call i64 @llvm.umin.i64(i64 %size, i64 4128768)
  %known = load atomic i64, ptr @graft.reserved monotonic, align 8
  %larger = icmp ugt i64 %capped, %known
  br i1 %larger, label %grow, label %done
grow:
  store atomic i64 %capped, ptr @graft.reserved monotonic, align 8
  %bytes = mul i64 %capped, 8
  %block = call ptr @malloc(i64 %bytes)
  store volatile ptr %block, ptr %escape
  call void @free(ptr %block)
  br label %done
done:
  ret void
}

define noalias align 64 ptr @graft.allocate(i64 %wanted, i64 %size, ptr %state) noinline {
  call void @graft.reserve(i64 %size)
  %alignment = call i64 @llvm.umax.i64(i64 %wanted, i64 64)
  %room = add i64 %alignment, 15
  %total = call i64 @llvm.uadd.sat.i64(i64 %size, i64 %room)
  %block = call ptr @malloc(i64 %total)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %none, label %measure
none:
  ret ptr null
measure:
  %large = icmp uge i64 %size, 4194304
  br i1 %large, label %advise, label %link
advise:
  ; Asks for huge pages (14 is MADV_HUGEPAGE), which take far fewer faults.
  %inside = getelementptr i8, ptr %block, i64 65535
  %page = call ptr @llvm.ptrmask.p0.i64(ptr %inside, i64 -65536)
  %length = sub i64 %size, 131072
  call i32 @madvise(ptr %page, i64 %length, i32 14)
  br label %link
link:
  %past = getelementptr i8, ptr %block, i64 %room
  %mask = sub i64 0, %alignment
  %buffer = call ptr @llvm.ptrmask.p0.i64(ptr %past, i64 %mask)
  %field = getelementptr i8, ptr %block, i64 8
  store ptr %buffer, ptr %field
  %lock = getelementptr i8, ptr %state, i64 4
  %list = getelementptr i8, ptr %state, i64 8
  call void @graft.lock(ptr %lock)
  %older = load ptr, ptr %list
  store ptr %older, ptr %block
  store ptr %block, ptr %list
  store atomic i32 0, ptr %lock release, align 4
  ret ptr %buffer
}

; A buffer that is not in the list came from a function outside the payload.
define void @graft.release(ptr %buffer, ptr %state) noinline {
start:
  %lock = getelementptr i8, ptr %state, i64 4
  %list = getelementptr i8, ptr %state, i64 8
  call void @graft.lock(ptr %lock)
  br label %next
next:
  %link = phi ptr [%list, %start], [%block, %compare]
  %block = load ptr, ptr %link
  %end = icmp eq ptr %block, null
  br i1 %end, label %done, label %compare
compare:
  %field = getelementptr i8, ptr %block, i64 8
  %held = load ptr, ptr %field
  %found = icmp eq ptr %held, %buffer
  br i1 %found, label %unlink, label %next
unlink:
  %older = load ptr, ptr %block
  store ptr %older, ptr %link
  br label %done
done:
  %memory = phi ptr [%buffer, %next], [%block, %unlink]
  store atomic i32 0, ptr %lock release, align 4
  call void @free(ptr %memory)
  ret void
}

define i32 @graft.finish(ptr %state) {
start:
  %list = getelementptr i8, ptr %state, i64 8
  %newest = load ptr, ptr %list
  br label %next
next:
  %block = phi ptr [%newest, %start], [%older, %drop]
  %end = icmp eq ptr %block, null
  br i1 %end, label %done, label %drop
drop:
  %older = load ptr, ptr %block
  call void @free(ptr %block)
  br label %next
done:
  %code = load i32, ptr %state
  ret i32 %code
}
)";

void graft::linkRuntime(Module &module, StringRef text) {
  SMDiagnostic problem;
  std::unique_ptr<Module> part =
      parseAssemblyString(text, problem, module.getContext());
  if (!part)
    reportFatalInternalError("in Graft's runtime: " + problem.getMessage());
  part->setTargetTriple(module.getTargetTriple());
  part->setDataLayout(module.getDataLayout());
  SmallVector<std::string> names;
  for (const Function &function : *part)
    if (!function.isDeclaration() && !function.hasLocalLinkage())
      names.emplace_back(function.getName());
  Linker::linkModules(module, std::move(part));
  for (const std::string &name : names)
    module.getFunction(name)->setLinkage(GlobalValue::InternalLinkage);
}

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
    if (!function.isDeclaration() && (any_of(function.uses(), isTaken) ||
                                      any_of(getCalls(function), needsState)))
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
  linkRuntime(module, heap);
  for (Function *function : stateful) {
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
  Type *type = StructType::get(builder.getInt32Ty(), builder.getInt32Ty(),
                               builder.getPtrTy());
  BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  Value *state = IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  builder.CreateStore(Constant::getNullValue(type), state);
  arguments.push_back(state);
  builder.CreateCall(callee, arguments);
  return builder.CreateCall(callee->getParent()->getFunction("graft.finish"),
                            state);
}
