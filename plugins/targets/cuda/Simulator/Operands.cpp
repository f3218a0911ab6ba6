// The translator's view of one instruction: its modifiers, its registers and
// its addresses.

#include "Simulator/Translator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace graft::sim;
using ptx::Operand;
using ptx::Space;

bool Translator::take(StringRef modifier) {
  auto *found = find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

StringRef Translator::takeOneOf(ArrayRef<StringRef> choices) {
  for (StringRef choice : choices)
    if (take(choice))
      return choice;
  return "";
}

StringRef Translator::takeNumbered(StringRef prefix) {
  for (StringRef modifier : modifiers)
    if (StringRef rest = modifier; rest.consume_front(prefix) &&
                                   !rest.empty() && isDigit(rest.front()) &&
                                   take(modifier))
      return rest;
  return "";
}

Space Translator::takeSpace() {
  static const std::pair<StringRef, Space> spaces[] = {
      {"global", Space::Global},           {"const", Space::Global},
      {"shared", Space::Shared},           {"shared::cta", Space::Shared},
      {"shared::cluster", Space::Cluster}, {"local", Space::Local},
      {"param", Space::Parameter},         {"param::entry", Space::Parameter},
      {"param::func", Space::Parameter}};
  for (StringRef modifier : modifiers)
    for (auto [word, space] : spaces)
      if (modifier == word && take(word))
        return space;
  return Space::Generic;
}

bool Translator::takeConsistency() {
  erase_if(modifiers, [](StringRef modifier) {
    return modifier.starts_with("L1::") || modifier.starts_with("L2::");
  });
  takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  takeOneOf({"nc", "weak"});
  takeOneOf({"cta", "cluster", "gpu", "gl", "sys"});
  return !takeOneOf(
              {"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"})
              .empty();
}

ptx::Type Translator::getType(unsigned position) {
  typesUsed = std::max<size_t>(typesUsed, position + 1);
  return position < types.size() ? types[position] : ptx::b32;
}

const Operand &Translator::getOperand(unsigned position) {
  static const Operand none;
  operandsUsed = std::max<size_t>(operandsUsed, position + 1);
  return position < getNumOperands() ? instruction->operands[position] : none;
}

ArrayRef<Operand> Translator::getParts(unsigned position) {
  const Operand &operand = getOperand(position);
  return operand.kind >= Operand::List ? ArrayRef(operand.parts) : operand;
}

int64_t Translator::getImmediate(unsigned position) {
  if (getOperand(position).kind != Operand::Integer)
    refuse();
  return getOperand(position).number;
}

bool Translator::isPredicate(const Operand &operand) {
  const ptx::Variable *variable = findVariable(operand.name).first;
  return variable && variable->type == ptx::pred;
}

Value *Translator::getConstant(uint64_t value, unsigned bits) {
  return builder.getInt(APInt(64, value).zextOrTrunc(bits));
}

Value *Translator::getPointer(const void *object) {
  return builder.CreateIntToPtr(getConstant(bit_cast<uint64_t>(object)),
                                builder.getPtrTy());
}

AllocaInst *Translator::allocate(unsigned bits, uint64_t count) {
  return new AllocaInst(builder.getIntNTy(bits), 0, builder.getInt32(count),
                        Align(16), "", body.frame->getIterator());
}

std::pair<const ptx::Variable *, unsigned>
Translator::findVariable(StringRef name) {
  StringRef stem = name.rtrim("0123456789");
  for (unsigned scope = instruction->scope;;
       scope = body.source->scopes[scope].parent) {
    const auto &variables = body.source->scopes[scope].variables;
    if (auto found = variables.find(name); found != variables.end())
      return {&found->second, scope};
    if (auto found = variables.find(stem);
        found != variables.end() && found->second.space == Space::Register)
      return {&found->second, scope};
    if (scope == 0)
      break;
  }
  auto found = environment.ptx.variables.find(name);
  return {found == environment.ptx.variables.end() ? nullptr : &found->second,
          0};
}

AllocaInst *Translator::findRegister(StringRef name, bool isShadow) {
  auto [variable, scope] = findVariable(name);
  if (!variable || variable->space != Space::Register)
    return nullptr;
  AllocaInst *&slot = body.registers[{scope, name}][isShadow];
  if (!slot) {
    slot = allocate(isShadow ? 64 : variable->type.getWidth());
    body.promotable.push_back(slot);
  }
  return slot;
}

Value *Translator::findShadow(const Operand &operand) {
  return body.accumulators.contains(operand.name)
             ? findRegister(operand.name, /*isShadow=*/true)
             : nullptr;
}

Value *Translator::getCarry() {
  if (!body.carry)
    body.carry = body.promotable.emplace_back(allocate(1));
  return body.carry;
}

Value *Translator::findParameter(const Operand &operand) {
  const ptx::Variable *variable = findVariable(operand.name).first;
  if (!variable || variable->space != Space::Parameter) {
    refuse();
    return body.frame;
  }
  Value *&storage = body.storage[variable];
  if (!storage)
    storage = allocate(64, divideCeil(variable->size, 8));
  return builder.CreatePtrAdd(storage, getConstant(operand.number));
}

Value *Translator::getAddress(const ptx::Variable &variable) {
  if (variable.space == Space::Global && !environment.globals.count(&variable))
    refuse();
  if (variable.space == Space::Global)
    return getConstant(environment.globals.lookup(&variable));
  if (variable.space == Space::Local)
    return body.storage.lookup(&variable);

  if (variable.space == Space::Parameter) {
    const auto found = find(body.source->parameters, variable.name);
    if (body.source->isKernel && found != body.source->parameters.end())
      return getConstant(
          getRegionStart(parameterRegion, globalShift) +
          kernel.parameters[found - body.source->parameters.begin()][0]);
    // That of a device function's parameter is of a copy in local memory.
    Value *bytes = findParameter({Operand::Name, variable.name, 0, false, {}});
    call(
        [size = variable.size](Thread &thread) {
          const auto *source = bit_cast<const char *>(thread[0]);
          thread[0] = thread.pushLocal(size);
          std::copy_n(source, size,
                      thread.locals[thread.localCount - 1].region.data);
        },
        builder.CreatePtrToInt(bytes, builder.getInt64Ty()));
    return getResult();
  }

  if (variable.isExtern) {
    dynamicAlignment = std::max(dynamicAlignment, variable.alignment);
    static_assert(offsetof(Region, start) == 0);
    return builder.CreateLoad(builder.getInt64Ty(), body.function->getArg(1));
  }
  size_t number =
      std::ranges::find(kernel.shared, &variable, &SharedVariable::source) -
      kernel.shared.begin();
  if (number == kernel.shared.size()) {
    const SharedVariable &last = kernel.shared.back();
    kernel.shared.push_back(
        {&variable,
         ("the shared buffer '" +
          variable.name.substr(variable.name.rfind('$') + 1) + "'")
             .str(),
         alignTo(last.offset + last.size, variable.alignment), variable.size});
  }
  if (number >= maxSharedRegions)
    refuse();
  return getConstant(getRegionStart(number, sharedShift) +
                     kernel.shared[number].offset);
}

Value *Translator::read(const Operand &operand, ptx::Type type) {
  unsigned width = type.getWidth();
  if (operand.kind == Operand::Double && type == ptx::f32)
    return getConstant(
        bit_cast<uint32_t>(float(bit_cast<double>(operand.number))), width);
  if (operand.kind == Operand::Single && type == ptx::f64)
    return getConstant(
        bit_cast<uint64_t>(double(bit_cast<float>(uint32_t(operand.number)))));
  if (operand.kind >= Operand::List)
    refuse();
  if (operand.kind != Operand::Name)
    return getConstant(width == 1 ? operand.number != 0 : operand.number,
                       width);

  Value *value = nullptr;
  if (AllocaInst *slot = findRegister(operand.name)) {
    if (Value *shadow = ignoresShadows ? nullptr : findShadow(operand))
      call(readAccumulator, builder.CreateLoad(builder.getInt64Ty(), shadow));
    value = builder.CreateLoad(slot->getAllocatedType(), slot);
  } else if (const ptx::Variable *variable = findVariable(operand.name).first) {
    value = getAddress(*variable);
  } else if (Handler handler = findSpecialRegister(operand.name)) {
    call(std::move(handler));
    value = getResult();
  } else {
    title = operand.name;
    refuse();
    return getConstant(0, width);
  }
  value = builder.CreateZExtOrTrunc(value, builder.getIntNTy(width));
  if (operand.number != 0)
    value = builder.CreateAdd(value, getConstant(operand.number, width));
  return operand.isNegated ? builder.CreateNot(value) : value;
}

void Translator::readParts(unsigned position, size_t count, ptx::Type type,
                           Values &values) {
  if (getParts(position).size() != count)
    refuse();
  for (const Operand &part : getParts(position))
    values.push_back(read(part, type));
}

void Translator::write(const Operand &operand, Value *value, bool isSigned) {
  if (operand.name == "_")
    return;
  AllocaInst *slot = findRegister(operand.name);
  if (!slot)
    return refuse();
  builder.CreateStore(
      builder.CreateIntCast(value, slot->getAllocatedType(), isSigned), slot);
  if (Value *shadow = ignoresShadows ? nullptr : findShadow(operand)) {
    call(writeAccumulator);
    builder.CreateStore(getResult(), shadow);
  }
}

Value *Translator::readAddress(unsigned position, Space space) {
  if (getOperand(position).kind != Operand::Address ||
      getParts(position).empty()) {
    refuse();
    return getConstant(0);
  }
  const Operand &operand = getParts(position).front();
  Value *address = read(operand, ptx::b64);
  const ptx::Variable *variable = findVariable(operand.name).first;
  if (space != Space::Generic || !variable)
    return address;
  return builder.CreateAdd(
      address, getConstant(variable->space == Space::Shared  ? sharedWindow
                           : variable->space == Space::Local ? localWindow
                                                             : 0));
}

Value *Translator::emitAccess(unsigned position, Space space, uint64_t length,
                              uint64_t alignment, bool isWrite) {
  if (space == Space::Parameter && !getParts(position).empty()) {
    const Operand &operand = getParts(position).front();
    if (!findRegister(operand.name)) {
      const ptx::Variable *variable = findVariable(operand.name).first;
      if (!variable || operand.number > variable->size ||
          length > variable->size - operand.number)
        refuse();
      return findParameter(operand);
    }
    space = Space::Global;
  }
  Value *address = readAddress(position, space);
  Site &site = addSite();
  site.access = {space, 0, length, alignment, isWrite};
  Type *word = builder.getInt64Ty(), *pointer = builder.getPtrTy();
  auto emitEnter = [&] {
    return builder.CreateCall(
        FunctionType::get(pointer, {pointer, pointer, word}, false),
        getPointer(reinterpret_cast<void *>(&enterAccess)),
        {body.function->getArg(0), getPointer(&site), address});
  };
  // In a cluster, a block's shared memory has a second address.
  bool isShared = space == Space::Shared && product_of(kernel.clusterSize) == 1;
  if (!inlinesChecks || (space != Space::Global && !isShared) ||
      (isShared && isWrite && kernel.usesAsyncProxy))
    return emitEnter();

  // A call that fails gives the message.
  if (isShared)
    address = builder.CreateAnd(address, UINT32_MAX);
  Value *number = builder.CreateAnd(
      builder.CreateLShr(address, isShared ? sharedShift : globalShift),
      (isShared ? maxSharedRegions : maxGlobalRegions) - 1);
  Value *region = builder.CreatePtrAdd(
      isShared ? body.function->getArg(1)
               : getPointer(environment.memory->getRegions()),
      builder.CreateMul(number, getConstant(sizeof(Region))));
  auto load = [&](Type *type, size_t field) {
    return builder.CreateLoad(type,
                              builder.CreatePtrAdd(region, getConstant(field)));
  };
  Value *offset =
      builder.CreateSub(address, load(word, offsetof(Region, start)));
  // As in Thread::access.
  if (!isShared && !isWrite && length >= 4)
    length -= 3;
  Value *room =
      builder.CreateSub(load(word, isWrite ? offsetof(Region, writableSize)
                                           : offsetof(Region, size)),
                        builder.CreateAdd(offset, getConstant(length)));
  Value *wrong =
      builder.CreateOr(builder.CreateLShr(builder.CreateOr(offset, room), 63),
                       builder.CreateAnd(address, alignment - 1));
  auto *good = BasicBlock::Create(builder.getContext(), "", body.function,
                                  builder.GetInsertBlock()->getNextNode());
  auto *bad = BasicBlock::Create(builder.getContext(), "", body.function);
  builder.CreateCondBr(
      builder.CreateIsNotNull(wrong), bad, good,
      MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(bad);
  emitEnter();
  builder.CreateUnreachable();
  builder.SetInsertPoint(good);
  return builder.CreatePtrAdd(load(pointer, offsetof(Region, data)), offset);
}

Site &Translator::addSite() {
  return environment.sites.emplace_back(
      Site{title, environment.ptx.locate(*instruction), nullptr});
}

Value *Translator::getSlot(unsigned position) {
  body.frameSize = std::max(body.frameSize, position + 1);
  return builder.CreateConstGEP1_32(builder.getInt64Ty(), body.frame, position);
}

void Translator::call(Handler handler, ArrayRef<Value *> operands) {
  // A handler may leave a few results that its instruction has no place for.
  body.frameSize = std::max(body.frameSize, 8U);
  for (auto [position, operand] : enumerate(operands))
    builder.CreateStore(
        builder.CreateZExtOrTrunc(operand, builder.getInt64Ty()),
        getSlot(position));
  Site &site = addSite();
  site.handler = std::move(handler);
  Type *pointer = builder.getPtrTy();
  builder.CreateCall(FunctionType::get(builder.getVoidTy(),
                                       {pointer, pointer, pointer}, false),
                     getPointer(reinterpret_cast<void *>(&enterSite)),
                     {body.function->getArg(0), getPointer(&site), body.frame});
}

Value *Translator::getResult(unsigned position, unsigned bits) {
  return builder.CreateZExtOrTrunc(
      builder.CreateLoad(builder.getInt64Ty(), getSlot(position)),
      builder.getIntNTy(bits));
}

void Translator::writeResults() {
  // A write may itself use the frame.
  Values results;
  for (size_t i = 0; i < getParts(0).size(); ++i)
    results.push_back(getResult(i));
  for (auto [part, result] : zip_equal(getParts(0), results))
    write(part, result);
}
