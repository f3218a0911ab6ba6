// The function of a whole model is a long list of calls. Optimizing it gains
// nothing, and takes LLVM a time that grows with the square of its length.

#include "Runtime.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace graft;

/// With fewer calls of kernels, optimizing is cheap, and may be noticed.
constexpr int64_t minCalls = 128;

static bool isListOfCalls(const Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  return backEdges.empty() &&
         count_if(instructions(function), [](const Instruction &op) {
           const auto *call = dyn_cast<CallInst>(&op);
           return call && call->getType()->isVoidTy() &&
                  call->hasFnAttr(Attribute::NoInline);
         }) >= minCalls;
}

/// Otherwise the register allocator follows each through the whole function.
static void keepArgumentsInMemory(Function &function) {
  IRBuilder<> start(&function.front(), function.front().begin());
  auto slots = map_to_vector(function.args(), [&](Argument &argument) {
    return start.CreateAlloca(argument.getType());
  });
  for (auto [argument, slot] : zip(function.args(), slots)) {
    for (Use &use : make_early_inc_range(argument.uses()))
      if (auto *user = cast<Instruction>(use.getUser()); !isa<PHINode>(user))
        use.set(IRBuilder<>(user).CreateLoad(argument.getType(), slot));
    start.CreateStore(&argument, slot);
  }
}

/// Its callers only hand on its arguments, of which it may have thousands.
static void leaveUnoptimized(Function &function) {
  if (function.hasOptNone())
    return;
  function.addFnAttr(Attribute::OptimizeNone);
  function.addFnAttr(Attribute::NoInline);
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallInst>(user))
      leaveUnoptimized(*call->getFunction());
  // Argument promotion ignores `optnone`, but not a use other than a call.
  appendToCompilerUsed(*function.getParent(), &function);
}

void graft::simplifyCallList(Function &body) {
  auto ops = instructions(body);
  auto found = find_if(ops, [](Instruction &op) {
    auto *call = dyn_cast<CallInst>(&op);
    Function *callee = call ? call->getCalledFunction() : nullptr;
    return callee && callee->hasFnAttribute(Attribute::AlwaysInline) &&
           isListOfCalls(*callee);
  });
  if (found == ops.end())
    return;
  auto &call = cast<CallInst>(*found);
  Function *list = call.getCalledFunction();
  // Inlining would turn each `noalias` into a scope that all others list.
  for (Argument &argument : list->args())
    argument.removeAttr(Attribute::NoAlias);
  InlineFunctionInfo info;
  if (!InlineFunction(call, info).isSuccess())
    return;
  if (list->use_empty())
    list->eraseFromParent();
  // What is left of the descriptors folds away.
  for (BasicBlock &block : body) {
    SimplifyInstructionsInBlock(&block);
    ConstantFoldTerminator(&block);
  }
  removeUnreachableBlocks(body);
  keepArgumentsInMemory(body);
  leaveUnoptimized(body);
}
