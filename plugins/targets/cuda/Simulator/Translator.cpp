// Functions, and the flow of control within and between them.

#include "Simulator/Translator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace graft::sim;

int Environment::getCapability() const {
  int number = 0;
  ptx.target.drop_until(isDigit).consumeInteger(10, number);
  return number;
}

Error graft::sim::translateKernel(Environment &environment, Kernel &kernel,
                                  Module &module, bool inlinesChecks) {
  IRBuilder<> builder(module.getContext());
  return Translator(environment, kernel, module, builder, inlinesChecks)
      .translateKernel();
}

Error Translator::translateKernel() {
  if (kernel.shared.empty())
    kernel.shared.push_back({nullptr, "the dynamic shared memory", 0, 0});
  declare(*kernel.source);
  // A call adds its callee.
  uint64_t values = 0;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (Error error = translateFunction(*functions.begin()[i].first))
      return error;
    values += body.function->getInstructionCount();
  }
  const SharedVariable &last = kernel.shared.back();
  kernel.shared.front().offset =
      alignTo(last.offset + last.size, dynamicAlignment);
  // An odd count of cache lines keeps the stacks' tops in different cache sets.
  if (kernel.stackBytes == 0)
    kernel.stackBytes = alignTo(8 * values, 4096) + (256 << 10) + 7 * 64;
  return Error::success();
}

/// It takes the thread and the regions of shared memory. A device function then
/// takes a pointer to its result, and to each parameter.
Function *Translator::declare(const ptx::Function &source) {
  Function *&function = functions[&source];
  if (function)
    return function;
  SmallVector<Type *> pointers(
      2 + (source.isKernel ? 0 : source.parameters.size()), builder.getPtrTy());
  function = Function::Create(
      FunctionType::get(builder.getVoidTy(), pointers, false),
      source.isKernel ? Function::ExternalLinkage : Function::InternalLinkage,
      source.isKernel ? getEntryName(source) : "callee", module);
  function->setDoesNotThrow();
  return function;
}

/// Turns the registers into SSA values. One that is read before it is written
/// has all bits set.
static void promote(Function &function, ArrayRef<AllocaInst *> registers) {
  EliminateUnreachableBlocks(function);
  DominatorTree dominators(function);
  PromoteMemToReg(registers, dominators);
  for (Instruction &instruction : instructions(function))
    for (Use &use : instruction.operands())
      if (isa<UndefValue>(use))
        use.set(Constant::getAllOnesValue(use->getType()));
}

Error Translator::translateFunction(const ptx::Function &source) {
  body = Body();
  body.source = &source;
  body.function = declare(source);
  body.accumulators = findAccumulators(source);
  auto addBlock = [&] {
    return BasicBlock::Create(builder.getContext(), "", body.function);
  };
  builder.SetInsertPoint(addBlock());
  body.frame = builder.CreateAlloca(builder.getInt64Ty());

  ptx::Instruction start;
  instruction = source.instructions.empty() ? &start : &source.instructions[0];
  title = source.name;
  const char *parameters =
      environment.memory->getRegions()[parameterRegion].data;
  for (auto [i, parameter] : enumerate(source.parameters))
    body.storage[&source.scopes[0].variables.at(parameter)] =
        source.isKernel ? getPointer(parameters + kernel.parameters[i][0])
                        : body.function->getArg(2 + i);
  if (!source.isKernel) {
    call([](Thread &thread) { thread[0] = thread.localCount; });
    body.outerLocals = getResult();
  }
  for (const ptx::Scope &scope : source.scopes) {
    for (const auto &[_, variable] : scope.variables) {
      if (variable.space != ptx::Space::Local)
        continue;
      call(
          [&](Thread &thread) { thread[0] = thread.pushLocal(variable.size); });
      body.storage[&variable] = getResult();
    }
    for (const auto &[_, position] : scope.labels)
      if (BasicBlock *&block = body.blocks[position]; !block)
        block = addBlock();
  }

  for (unsigned position = 0;; ++position) {
    if (BasicBlock *block = body.blocks.lookup(position)) {
      builder.CreateBr(block);
      block->moveAfter(builder.GetInsertBlock());
      builder.SetInsertPoint(block);
    }
    if (position == source.instructions.size())
      break;
    instruction = &source.instructions[position];
    translateInstruction();
    if (isRefused)
      return make_error<Fault>(
          environment.ptx.locate(*instruction),
          formatv("the simulator lacks the instruction '{0}', on line {1} of "
                  "the PTX",
                  title, instruction->line));
  }
  emitReturn();
  body.frame->setOperand(0, builder.getInt32(body.frameSize));
  promote(*body.function, body.promotable);
  return Error::success();
}

void Translator::translateInstruction() {
  title = instruction->opcode;
  modifiers.clear();
  types.clear();
  typesUsed = operandsUsed = 0;
  for (StringRef word : drop_begin(split(title, '.'))) {
    if (std::optional<ptx::Type> type = ptx::Type::parse(word))
      types.push_back(*type);
    else
      modifiers.push_back(word);
  }
  name = title.split('.').first;

  auto addBlock = [&] {
    return BasicBlock::Create(builder.getContext(), "", body.function,
                              builder.GetInsertBlock()->getNextNode());
  };
  BasicBlock *after = nullptr;
  if (instruction->guard) {
    after = addBlock();
    BasicBlock *guarded = name == "bra" ? findLabel(getOperand(0)) : addBlock();
    builder.CreateCondBr(read(*instruction->guard, ptx::pred), guarded, after);
    builder.SetInsertPoint(name == "bra" ? after : guarded);
    if (name == "bra")
      return;
  }

  // Floats come before integers, which have many of the same names.
  static constexpr bool (*families[])(Translator &) = {
      translateAccess, translateFloat,      translateInteger, translateBits,
      translateWarp,   translateConversion, translateBarrier, translateMBarrier,
      translateMatrix, translateBulkCopy,   translateCopy,    translateWgmma};
  if (!translateControl() &&
      none_of(families, [&](auto translate) { return translate(*this); }))
    refuse();
  if (!modifiers.empty() || typesUsed != types.size() ||
      operandsUsed != getNumOperands())
    refuse();

  if (builder.GetInsertBlock()->getTerminator()) {
    builder.SetInsertPoint(after ? after : addBlock());
  } else if (after) {
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
  }
}

/// The position of the instruction that follows a label.
static std::optional<unsigned> findPosition(const ptx::Function &function,
                                            unsigned scope, StringRef label) {
  for (;; scope = function.scopes[scope].parent) {
    const StringMap<unsigned> &labels = function.scopes[scope].labels;
    if (auto found = labels.find(label); found != labels.end())
      return found->second;
    if (scope == 0)
      return std::nullopt;
  }
}

BasicBlock *Translator::findLabel(const ptx::Operand &operand) {
  if (auto found = findPosition(*body.source, instruction->scope, operand.name))
    return body.blocks.lookup(*found);
  refuse();
  return builder.GetInsertBlock();
}

void Translator::emitReturn() {
  if (body.outerLocals)
    call([](Thread &thread) { thread.localCount = thread[0]; },
         body.outerLocals);
  builder.CreateRetVoid();
}

void Translator::emitCall() {
  bool hasResult = getOperand(0).kind == ptx::Operand::List;
  StringRef callee = getOperand(hasResult).name;
  SmallVector<ptx::Operand> parameters;
  if (hasResult)
    append_range(parameters, getParts(0));
  if (getNumOperands() > hasResult + 1U)
    append_range(parameters, getParts(hasResult + 1));

  auto found = environment.ptx.functions.find(callee);
  if (found != environment.ptx.functions.end()) {
    if (found->second.isKernel ||
        found->second.parameters.size() != parameters.size())
      return refuse();
    Values arguments = {body.function->getArg(0), body.function->getArg(1)};
    for (const ptx::Operand &parameter : parameters)
      arguments.push_back(findParameter(parameter));
    builder.CreateCall(declare(found->second), arguments);
    return;
  }
  Handler handler = findDriverFunction(callee);
  if (!handler)
    return refuse();
  // Each reads a whole word, which findParameter allows.
  Values words;
  for (const ptx::Operand &parameter : drop_begin(parameters, hasResult))
    words.push_back(
        builder.CreateLoad(builder.getInt64Ty(), findParameter(parameter)));
  call(std::move(handler), words);
  if (hasResult && !parameters.empty())
    builder.CreateStore(getResult(0, 32), findParameter(parameters.front()));
}

bool Translator::translateControl() {
  if (is_contained({"bra", "brx", "call", "ret"}, name))
    take("uni");
  if (name == "bra") {
    builder.CreateBr(findLabel(getOperand(0)));
  } else if (name.empty() && take("branchtargets")) {
    skipOperands();
  } else if (name == "brx" && take("idx")) {
    std::optional<unsigned> table =
        findPosition(*body.source, instruction->scope, getOperand(1).name);
    if (!table || *table >= body.source->instructions.size() ||
        body.source->instructions[*table].operands.empty())
      return false;
    ArrayRef<ptx::Operand> labels = body.source->instructions[*table].operands;
    SwitchInst *jump =
        builder.CreateSwitch(read(0, ptx::b32), findLabel(labels.back()));
    for (auto [index, label] : enumerate(labels.drop_back()))
      jump->addCase(builder.getInt32(index), findLabel(label));
  } else if (name == "call") {
    emitCall();
  } else if (name == "ret" || (name == "exit" && body.source->isKernel)) {
    emitReturn();
  } else if (name == "exit") {
    // LLVM puts one after each call that does not return.
    call([](Thread &thread) {
      thread.fail("the simulator lacks 'exit' in a device function");
    });
  } else if (name == "trap") {
    call([](Thread &thread) { thread.fail("the kernel trapped"); });
  } else {
    return false;
  }
  return true;
}
