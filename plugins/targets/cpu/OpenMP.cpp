#include "Runtime.h"

using namespace llvm;
using namespace graft;

constexpr StringLiteral team = R"(
declare i32 @omp_get_thread_num()
declare void @GOMP_barrier()
declare void @GOMP_atomic_start()
declare void @GOMP_atomic_end()

define i32 @__kmpc_global_thread_num(ptr) alwaysinline {
  ret i32 0
}
define void @__kmpc_for_static_fini(ptr, i32) alwaysinline {
  ret void
}
define void @__kmpc_barrier(ptr, i32) alwaysinline {
  call void @GOMP_barrier()
  ret void
}
define i32 @__kmpc_master(ptr, i32) alwaysinline {
  %thread = call i32 @omp_get_thread_num()
  %first = icmp eq i32 %thread, 0
  %answer = zext i1 %first to i32
  ret i32 %answer
}
define void @__kmpc_end_master(ptr, i32) alwaysinline {
  ret void
}

; The answer 1 has the thread add its part itself, and then call the `end`.
define i32 @__kmpc_reduce_nowait(ptr, i32, i32, i64, ptr, ptr, ptr) alwaysinline {
  call void @GOMP_atomic_start()
  ret i32 1
}
define void @__kmpc_end_reduce_nowait(ptr, i32, ptr) alwaysinline {
  call void @GOMP_atomic_end()
  ret void
}
define i32 @__kmpc_reduce(ptr, i32, i32, i64, ptr, ptr, ptr) alwaysinline {
  call void @GOMP_atomic_start()
  ret i32 1
}
define void @__kmpc_end_reduce(ptr, i32, ptr) alwaysinline {
  call void @GOMP_atomic_end()
  call void @GOMP_barrier()
  ret void
}
)";

/// Defines __kmpc_for_static_init, which narrows inclusive bounds to this
/// thread's: an even share, or its first chunk and the stride to the next.
static void defineStaticInit(Function *function) {
  if (!function)
    return;
  enum : uint8_t { Schedule = 2, IsLast, Lower, Upper, Stride, Step, Chunk };
  constexpr uint32_t chunked = 33;
  constexpr uint32_t scheduleMask = 0xff;
  function->setLinkage(GlobalValue::InternalLinkage);
  function->addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> b(BasicBlock::Create(function->getContext(), "", function));
  Type *type = function->getArg(Step)->getType();
  auto ask = [&](StringRef name) {
    return b.CreateZExt(b.CreateCall(function->getParent()->getOrInsertFunction(
                            name, b.getInt32Ty())),
                        type);
  };
  Value *one = ConstantInt::get(type, 1);
  Value *thread = ask("omp_get_thread_num");
  Value *threads = ask("omp_get_num_threads");
  Value *lower = b.CreateLoad(type, function->getArg(Lower));
  Value *range =
      b.CreateSub(b.CreateLoad(type, function->getArg(Upper)), lower);
  Value *count = b.CreateAdd(range, one);

  Value *share = b.CreateUDiv(count, threads);
  Value *extra = b.CreateURem(count, threads);
  Value *evenStart = b.CreateMul(thread, share);
  evenStart = b.CreateAdd(
      evenStart, b.CreateBinaryIntrinsic(Intrinsic::umin, thread, extra));
  Value *evenSize =
      b.CreateAdd(share, b.CreateZExt(b.CreateICmpULT(thread, extra), type));

  Value *isChunked =
      b.CreateICmpEQ(b.CreateAnd(function->getArg(Schedule), scheduleMask),
                     b.getInt32(chunked));
  Value *chunk =
      b.CreateBinaryIntrinsic(Intrinsic::smax, function->getArg(Chunk), one);
  Value *start =
      b.CreateSelect(isChunked, b.CreateMul(thread, chunk), evenStart);
  Value *size = b.CreateSelect(isChunked, chunk, evenSize);
  start = b.CreateAdd(lower, start);
  b.CreateStore(start, function->getArg(Lower));
  b.CreateStore(b.CreateSub(b.CreateAdd(start, size), one),
                function->getArg(Upper));
  b.CreateStore(b.CreateSelect(isChunked, b.CreateMul(threads, chunk), count),
                function->getArg(Stride));

  Value *chunkOwner = b.CreateURem(b.CreateUDiv(range, chunk), threads);
  Value *evenOwner = b.CreateSub(
      b.CreateBinaryIntrinsic(Intrinsic::umin, count, threads), one);
  Value *isLast =
      b.CreateICmpEQ(thread, b.CreateSelect(isChunked, chunkOwner, evenOwner));
  b.CreateStore(b.CreateZExt(isLast, b.getInt32Ty()), function->getArg(IsLast));
  b.CreateRetVoid();
}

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
  defineStaticInit(module.getFunction("__kmpc_for_static_init_4u"));
  defineStaticInit(module.getFunction("__kmpc_for_static_init_8u"));
  linkRuntime(module, team);
  auto missing = find_if(module, isOpenMP);
  return missing == module.end() ? "" : missing->getName();
}
