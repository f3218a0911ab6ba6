// Address spaces stay in the IR: a CPU's code generator treats them all alike.

#include "Simulator/Retarget.h"

#include "Simulator/Intrinsics.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;
using namespace graft::sim;

mlir::Location SiteBuilder::getLocation(const DebugLoc &location) const {
  if (!location || location.getLine() == 0)
    return mlir::UnknownLoc::get(context);
  SmallString<128> path = location->getDirectory();
  sys::path::append(path, location->getFilename());
  return mlir::FileLineColLoc::get(context, path, location.getLine(),
                                   location.getCol());
}

static Value *toBits(IRBuilder<> &builder, Value *value) {
  Type *type = value->getType();
  if (type->isPointerTy())
    return builder.CreatePtrToInt(value, builder.getInt64Ty());
  return builder.CreateZExt(
      builder.CreateBitCast(value,
                            builder.getIntNTy(type->getPrimitiveSizeInBits())),
      builder.getInt64Ty());
}

/// Reads the value of `type` whose bits are in a word of `words`.
static Value *loadWord(IRBuilder<> &builder, Type *type, Value *words,
                       unsigned position) {
  return builder.CreateAlignedLoad(
      type, builder.CreateConstGEP1_32(builder.getInt64Ty(), words, position),
      Align(8));
}

Value *SiteBuilder::call(IRBuilder<> &builder, Type *result,
                         ArrayRef<Value *> operands, Handler handler,
                         StringRef name) {
  Type *word = builder.getInt64Ty(), *pointer = builder.getPtrTy();
  Function *function = builder.GetInsertBlock()->getParent();
  Value *&frame = frames[function];
  if (!frame)
    frame = new AllocaInst(ArrayType::get(word, sizeof(Frame) / 8), 0, nullptr,
                           Align(8), "frame", function->begin()->begin());
  for (auto [position, operand] : enumerate(operands))
    builder.CreateStore(toBits(builder, operand),
                        builder.CreateConstGEP1_32(word, frame, position));

  program.sites.push_back({name.str(),
                           getLocation(builder.getCurrentDebugLocation()),
                           std::move(handler)});
  auto getAddress = [&](auto *object) {
    return builder.CreateIntToPtr(
        builder.getInt64(reinterpret_cast<uint64_t>(object)), pointer);
  };
  builder.CreateCall(
      FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      getAddress(&enterSite), {getAddress(&program.sites.back()), frame});

  constexpr unsigned first = offsetof(Frame, out) / 8;
  if (result->isVoidTy())
    return nullptr;
  if (!result->isStructTy())
    return loadWord(builder, result, frame, first);
  Value *all = PoisonValue::get(result);
  for (auto [position, type] : enumerate(result->subtypes()))
    all = builder.CreateInsertValue(
        all, loadWord(builder, type, frame, first + position), position);
  return all;
}

bool sim::isShared(const GlobalVariable &global) {
  return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

static uint64_t getSize(const GlobalVariable &global) {
  return global.getDataLayout().getTypeAllocSize(global.getValueType());
}

std::string sim::describe(const GlobalVariable &global) {
  if (isShared(global) && getSize(global) == 0)
    return "the dynamic shared memory";
  return ((isShared(global) ? "the shared buffer '" : "the global '") +
          global.getName() + "'")
      .str();
}

std::string sim::getEntryName(StringRef kernel) {
  return ("graft.entry." + kernel).str();
}

static Builtin findIntrinsic(StringRef name) {
  for (auto find :
       {findThreadIntrinsic, findMatrixIntrinsic, findMathIntrinsic})
    if (Builtin found = find(name); found.handler)
      return found;
  return {};
}

/// Replaces each call in `function` that only a GPU could make.
static LogicalResult replaceIntrinsics(Function &function, SiteBuilder &sites,
                                       Kernel &needs) {
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call)
      continue;
    StringRef spelling, name;
    Builtin intrinsic;
    if (auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand())) {
      spelling = name = assembly->getAsmString();
      intrinsic = findAssembly(*assembly);
    } else if (Function *callee = call->getCalledFunction()) {
      spelling = name = callee->getName();
      if (!name.consume_front("llvm.nvvm.") &&
          !is_contained({"vprintf", "__assertfail", "llvm.trap"}, name))
        continue;
      intrinsic = findIntrinsic(name);
    } else {
      continue;
    }
    if (!intrinsic.handler)
      return mlir::emitError(sites.getLocation(call->getDebugLoc()),
                             "the simulator lacks the ")
             << (call->isInlineAsm() ? "inline assembly '" : "intrinsic '")
             << spelling << "'";

    needs.canWait |= intrinsic.canWait;
    IRBuilder<> builder(call);
    if (Value *result =
            sites.call(builder, call->getType(),
                       SmallVector<Value *>(call->args()), intrinsic.handler,
                       intrinsic.title.empty() ? name : intrinsic.title))
      call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
  return success();
}

/// Makes each function that uses `global` ask for its block's copy.
static void replaceShared(GlobalVariable &global, unsigned position,
                          SiteBuilder &sites,
                          DenseMap<Function *, Kernel> &needs) {
  convertUsersOfConstantsToInstructions({&global});
  DenseMap<Function *, Value *> addresses;
  for (Use &use : make_early_inc_range(global.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (!user)
      continue;
    Function *function = user->getFunction();
    Value *&address = addresses[function];
    if (!address) {
      BasicBlock &entry = function->getEntryBlock();
      IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
      address = sites.call(builder, global.getType(), {}, [=](Thread &thread) {
        thread.out() = bit_cast<uint64_t>(thread.block->shared[position].base);
      });
      needs[function].shared.push_back(position);
    }
    use.set(address);
  }
}

/// Poisons the local buffers of `function`, and gives their size.
static uint64_t poisonLocals(Function &function) {
  uint64_t bytes = 0;
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    if (instruction.isLifetimeStartOrEnd()) {
      instruction.eraseFromParent();
      continue;
    }
    auto *local = dyn_cast<AllocaInst>(&instruction);
    if (!local)
      continue;
    // CUDA gives a thread at most this much.
    constexpr uint64_t limit = 512 << 10;
    std::optional<TypeSize> size =
        local->getAllocationSize(function.getDataLayout());
    bytes += size ? size->getFixedValue() : limit;
    if (!size)
      continue;
    IRBuilder<> builder(local->getNextNode());
    builder.CreateMemSet(local, builder.getInt8(poisonByte), *size,
                         local->getAlign());
  }
  return bytes;
}

static void addEntry(Function &kernel) {
  IRBuilder<> builder(kernel.getContext());
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, getEntryName(kernel.getName()),
      kernel.getParent());
  builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", entry));
  SmallVector<Value *> arguments;
  for (Argument &argument : kernel.args())
    arguments.push_back(loadWord(builder, argument.getType(), entry->getArg(0),
                                 argument.getArgNo()));
  kernel.setCallingConv(CallingConv::C);
  kernel.setLinkage(GlobalValue::InternalLinkage);
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
}

FailureOr<StringMap<Kernel>> sim::retarget(Module &module, Program &program,
                                           mlir::MLIRContext *context) {
  SiteBuilder sites(program, context);
  DenseMap<Function *, Kernel> needs;
  SmallVector<Function *> kernels, helpers;
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    (function.hasKernelCallingConv() ? kernels : helpers).push_back(&function);
  }
  for (Function *function : concat<Function *>(kernels, helpers)) {
    needs[function].localBytes = poisonLocals(*function);
    addAccessChecks(*function, sites);
    if (failed(replaceIntrinsics(*function, sites, needs[function])))
      return failure();
    function->setAttributes(
        function->getAttributes().removeFnAttributes(module.getContext()));
  }
  for (GlobalVariable &global : module.globals()) {
    if (!isShared(global))
      continue;
    replaceShared(global, program.shared.size(), sites, needs);
    program.shared.push_back(
        {describe(global), getSize(global),
         global.getPointerAlignment(module.getDataLayout()).value()});
  }
  StripDebugInfo(module);

  // Nearly every call has been inlined, so any kernel may call what is left.
  StringMap<Kernel> result;
  for (Function *function : kernels) {
    Kernel &kernel = result[function->getName()] = needs[function];
    for (Function *helper : helpers) {
      kernel.canWait |= needs[helper].canWait;
      kernel.localBytes += needs[helper].localBytes;
      append_range(kernel.shared, needs[helper].shared);
    }
    sort(kernel.shared);
    kernel.shared.erase(unique(kernel.shared), kernel.shared.end());
    addEntry(*function);
  }
  return result;
}
