#include "Spirv.h"

#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"

using namespace mlir;
using namespace graft::vulkan;
using enum spirv::Opcode;

unsigned graft::vulkan::getWidth(Kind kind) {
  static constexpr unsigned widths[] = {1, 8, 16, 32, 64, 32, 64};
  return widths[static_cast<int>(kind)];
}

Scalar Scalar::likeFloat(double number) const {
  return likeBits(kind == Kind::F64
                      ? llvm::bit_cast<uint64_t>(number)
                      : llvm::bit_cast<uint32_t>(static_cast<float>(number)));
}

Scalar Scalar::likeBits(uint64_t bits) const {
  return builder->getConstant(kind, bits);
}

Scalar Scalar::apply(Opcode opcode, Scalar other) const {
  Scalar result = builder->emit(opcode, kind, {id, other.id});
  if (isFloat(kind))
    builder->decorate(result.id, words(Decoration::NoContraction));
  return result;
}

Scalar Scalar::compare(Opcode opcode, Scalar other) const {
  return builder->emit(opcode, Kind::Bool, {id, other.id});
}

Scalar Scalar::convert(Opcode opcode, Kind to) const {
  return builder->emit(opcode, to, {id});
}

Scalar Scalar::call(Glsl function) const {
  return builder->call(function, *this);
}

Scalar Scalar::resize(Kind to) const {
  if (to == kind)
    return *this;
  if (kind == Kind::Bool)
    return select(builder->getConstant(to, 1), builder->getConstant(to, 0));
  return to == Kind::Bool ? (*this & 1) == 1 : convert(OpUConvert, to);
}

Scalar Scalar::bitcast() const {
  if (getWidth(kind) == 64)
    return convert(OpBitcast, isFloat(kind) ? Kind::U64 : Kind::F64);
  return convert(OpBitcast, isFloat(kind) ? Kind::U32 : Kind::F32);
}

Scalar Scalar::select(Scalar ifTrue, Scalar ifFalse) const {
  return builder->emit(OpSelect, ifTrue.kind, {id, ifTrue.id, ifFalse.id});
}

Variable::Variable(Scalar initial) : pointer(initial) {
  pointer.id = initial.builder->addVariable(
      StorageClass::Function, initial.builder->getType(initial.kind));
  set(initial);
}

Scalar Variable::get() const { return pointer.convert(OpLoad, pointer.kind); }

void Variable::set(Scalar value) const {
  pointer.builder->emit(OpStore, {pointer.id, value.id});
}

static void append(SmallVectorImpl<uint32_t> &section, Opcode opcode,
                   const Words &first, const Words &rest = {}) {
  section.push_back(
      spirv::getPrefixedOpcode(1 + first.size() + rest.size(), opcode));
  section.append(first);
  section.append(rest);
}

static Words encode(StringRef text) {
  Words encoded;
  spirv::encodeStringLiteralInto(encoded, text);
  return encoded;
}

SpirvBuilder::SpirvBuilder(bool preservesNans)
    : preservesNans(preservesNans), glsl(nextId++) {
  require(Capability::Shader);
}

void SpirvBuilder::decorate(Id target, const Words &decoration) {
  append(decorations, OpDecorate, {target}, decoration);
}

Id SpirvBuilder::getType(Opcode opcode, const Words &operands) {
  return getConstant(opcode, /*type=*/0, operands);
}

Id SpirvBuilder::getConstant(Opcode opcode, Id type, const Words &operands) {
  Words key = words(opcode, type);
  key.append(operands);
  Id &id = declared[key];
  if (!id) {
    id = nextId++;
    append(globals, opcode, type ? words(type, id) : words(id), operands);
  }
  return id;
}

Id SpirvBuilder::getType(Kind kind) {
  if (kind == Kind::Bool)
    return getType(OpTypeBool, {});
  unsigned width = getWidth(kind);
  if (width == 64)
    require(isFloat(kind) ? Capability::Float64 : Capability::Int64);
  if (!isFloat(kind))
    return getType(OpTypeInt, {width, 0});
  function.floatWidths.insert(width);
  return getType(OpTypeFloat, {width});
}

Id SpirvBuilder::getPointerType(StorageClass storage, Id pointee) {
  return getType(OpTypePointer, words(storage, pointee));
}

Id SpirvBuilder::getArrayType(Id element, uint32_t count) {
  return getType(OpTypeArray, {element, getU32(count).id});
}

Scalar SpirvBuilder::getConstant(Kind kind, uint64_t bits) {
  Id type = getType(kind);
  if (kind == Kind::Bool)
    return {this, kind,
            getConstant(bits ? OpConstantTrue : OpConstantFalse, type, {})};
  return {this, kind,
          getConstant(OpConstant, type,
                      getWidth(kind) == 64 ? words(bits, bits >> 32)
                                           : words(bits))};
}

Id SpirvBuilder::getBufferType(Kind element) {
  Id &type = bufferTypes[element];
  if (type)
    return type;
  if (element == Kind::U8)
    require(Capability::StorageBuffer8BitAccess);
  if (element == Kind::U16)
    require(Capability::StorageBuffer16BitAccess);
  Id array = getType(OpTypeRuntimeArray, {getType(element)});
  decorate(array, words(Decoration::ArrayStride, getWidth(element) / 8));
  return type = addBlockType({{array, 0}});
}

Id SpirvBuilder::addBlockType(ArrayRef<std::pair<Id, uint32_t>> members) {
  Id type = nextId++;
  append(globals, OpTypeStruct, {type}, Words(llvm::make_first_range(members)));
  decorate(type, words(Decoration::Block));
  for (auto [position, member] : llvm::enumerate(members))
    append(decorations, OpMemberDecorate,
           words(type, position, Decoration::Offset, member.second));
  return type;
}

Id SpirvBuilder::addVariable(StorageClass storage, Id type, Id initializer) {
  Id pointer = getPointerType(storage, type), id = nextId++;
  append(storage == StorageClass::Function ? function.variables : globals,
         OpVariable, words(pointer, id, storage),
         initializer ? words(initializer) : words());
  return id;
}

void SpirvBuilder::emit(Opcode opcode, const Words &operands) {
  append(function.code, opcode, operands);
}

Id SpirvBuilder::emit(Opcode opcode, Id type, const Words &operands) {
  append(function.code, opcode, {type, nextId}, operands);
  return nextId++;
}

Scalar SpirvBuilder::emit(Opcode opcode, Kind kind, const Words &operands) {
  return {this, kind, emit(opcode, getType(kind), operands)};
}

Scalar SpirvBuilder::call(Glsl function, ArrayRef<Scalar> operands) {
  Words all = words(glsl, function);
  for (Scalar operand : operands)
    all.push_back(operand.id);
  return emit(OpExtInst, operands.front().kind, all);
}

Scalar SpirvBuilder::readBuiltIn(spirv::BuiltIn vector, unsigned axis) {
  Id type = getType(OpTypeVector, {getType(Kind::U32), 3});
  Id &variable = builtIns[vector];
  if (!variable) {
    variable = addVariable(StorageClass::Input, type);
    decorate(variable, words(Decoration::BuiltIn, vector));
  }
  function.inputs.insert(variable);
  return emit(OpCompositeExtract, Kind::U32,
              {emit(OpLoad, type, {variable}), axis});
}

void SpirvBuilder::emitIf(Scalar condition, Body then, Body otherwise) {
  Id first = nextId++, merge = nextId++, second = otherwise ? nextId++ : merge;
  emit(OpSelectionMerge, words(merge, spirv::SelectionControl::None));
  emit(OpBranchConditional, {condition.id, first, second});
  for (auto [label, body] : {std::pair(first, then), {second, otherwise}}) {
    if (!body)
      continue;
    startBlock(label);
    body();
    emit(OpBranch, {merge});
  }
  startBlock(merge);
}

void SpirvBuilder::emitReturnIf(Scalar condition) {
  Id exit = nextId++, merge = nextId++;
  emit(OpSelectionMerge, words(merge, spirv::SelectionControl::None));
  emit(OpBranchConditional, {condition.id, exit, merge});
  startBlock(exit);
  emit(OpReturn, {});
  startBlock(merge);
}

void SpirvBuilder::emitWhile(function_ref<Scalar()> condition, Body body) {
  function.hasLoops = true;
  Id header = nextId++, test = nextId++, inside = nextId++, latch = nextId++,
     merge = nextId++;
  emit(OpBranch, {header});
  startBlock(header);
  emit(OpLoopMerge, words(merge, latch, spirv::LoopControl::None));
  emit(OpBranch, {test});
  startBlock(test);
  emit(OpBranchConditional, {condition().id, inside, merge});
  startBlock(inside);
  body();
  emit(OpBranch, {latch});
  startBlock(latch);
  emit(OpBranch, {header});
  startBlock(merge);
}

void SpirvBuilder::finishEntryPoint(StringRef name, ArrayRef<int64_t> block) {
  Id none = getType(OpTypeVoid, {}), type = getType(OpTypeFunction, {none});
  Id id = nextId++;
  append(functions, OpFunction,
         words(none, id, spirv::FunctionControl::None, type));
  append(functions, OpLabel, {nextId++});
  functions.append(function.variables);
  functions.append(function.code);
  append(functions, OpReturn, {});
  append(functions, OpFunctionEnd, {});

  Words rest = encode(name);
  llvm::append_range(rest, function.inputs);
  append(entryPoints, OpEntryPoint, words(spirv::ExecutionModel::GLCompute, id),
         rest);
  append(
      modes, OpExecutionMode,
      words(id, spirv::ExecutionMode::LocalSize, block[0], block[1], block[2]));
  if (!preservesNans)
    function.floatWidths.clear();
  for (unsigned width : function.floatWidths) {
    require(Capability::SignedZeroInfNanPreserve);
    floatWidths.insert(width);
    append(modes, OpExecutionMode,
           words(id, spirv::ExecutionMode::SignedZeroInfNanPreserve, width));
  }
  function = {};
}

std::string SpirvBuilder::finish() const {
  Section all;
  spirv::appendModuleHeader(all, spirv::Version::V_1_3, nextId);
  for (Capability capability : capabilities)
    append(all, OpCapability, words(capability));
  if (capabilities.contains(Capability::StorageBuffer8BitAccess))
    append(all, OpExtension, encode("SPV_KHR_8bit_storage"));
  if (capabilities.contains(Capability::SignedZeroInfNanPreserve))
    append(all, OpExtension, encode("SPV_KHR_float_controls"));
  append(all, OpExtInstImport, {glsl}, encode("GLSL.std.450"));
  append(all, OpMemoryModel,
         words(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450));
  for (const Section *section :
       {&entryPoints, &modes, &decorations, &globals, &functions})
    all.append(*section);
  return {reinterpret_cast<const char *>(all.data()), all.size_in_bytes()};
}
