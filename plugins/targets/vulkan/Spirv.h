// Writes the words of a SPIR-V module. Its scalars have C++ operators, so that
// a numerical method reads as its formula.

#ifndef GRAFT_VULKAN_SPIRV_H
#define GRAFT_VULKAN_SPIRV_H

#include "mlir/Dialect/SPIRV/IR/SPIRVEnums.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>
#include <set>

namespace graft::vulkan {

using mlir::spirv::Capability;
using mlir::spirv::Decoration;
using mlir::spirv::Opcode;
using mlir::spirv::StorageClass;
using Id = uint32_t;
using Words = llvm::SmallVector<uint32_t, 6>;

/// The type of a scalar. U8 and U16 are only loaded, stored and converted.
enum class Kind { Bool, U8, U16, U32, U64, F32, F64 };

unsigned getWidth(Kind kind);
inline bool isFloat(Kind kind) { return kind >= Kind::F32; }

/// Instructions of GLSL.std.450, by their numbers.
enum class Glsl { RoundEven = 2, Floor = 8, Ceil = 9, Sqrt = 31, Fma = 50 };

class SpirvBuilder;

/// A value in a register. Operators take integers as unsigned, round each
/// operation on floats by itself, and compare floats as ordered.
struct Scalar {
  SpirvBuilder *builder = nullptr;
  Kind kind = Kind::U32;
  Id id = 0;

  /// A constant of this one's kind.
  template <typename T>
  Scalar like(T number) const {
    if constexpr (std::is_same_v<T, Scalar>)
      return number;
    else
      return isFloat(kind) ? likeFloat(static_cast<double>(number))
                           : likeBits(static_cast<uint64_t>(number));
  }
  Scalar likeFloat(double number) const;
  Scalar likeBits(uint64_t bits) const;

  /// An instruction on this and `other`, whose result is of this kind.
  Scalar apply(Opcode opcode, Scalar other) const;
  Scalar compare(Opcode opcode, Scalar other) const;
  /// An instruction on this alone.
  Scalar convert(Opcode opcode, Kind to) const;
  Scalar call(Glsl function) const;
  /// Of an integer: with zeros added, or its high bits dropped.
  Scalar resize(Kind to) const;
  /// A float as an integer, and the reverse.
  Scalar bitcast() const;
  /// Of a Bool.
  Scalar select(Scalar ifTrue, Scalar ifFalse) const;

#define GRAFT_OPERATOR(symbol, method, special, onSpecial, otherwise)          \
  template <typename T>                                                        \
  Scalar operator symbol(T other) const {                                      \
    return method((special) ? Opcode::onSpecial : Opcode::otherwise,           \
                  like(other));                                                \
  }
  GRAFT_OPERATOR(+, apply, isFloat(kind), OpFAdd, OpIAdd)
  GRAFT_OPERATOR(-, apply, isFloat(kind), OpFSub, OpISub)
  GRAFT_OPERATOR(*, apply, isFloat(kind), OpFMul, OpIMul)
  GRAFT_OPERATOR(/, apply, isFloat(kind), OpFDiv, OpUDiv)
  GRAFT_OPERATOR(&, apply, kind == Kind::Bool, OpLogicalAnd, OpBitwiseAnd)
  GRAFT_OPERATOR(|, apply, kind == Kind::Bool, OpLogicalOr, OpBitwiseOr)
  GRAFT_OPERATOR(^, apply, kind == Kind::Bool, OpLogicalNotEqual, OpBitwiseXor)
  GRAFT_OPERATOR(==, compare, isFloat(kind), OpFOrdEqual, OpIEqual)
  GRAFT_OPERATOR(<, compare, isFloat(kind), OpFOrdLessThan, OpULessThan)
  GRAFT_OPERATOR(>, compare, isFloat(kind), OpFOrdGreaterThan, OpUGreaterThan)
#undef GRAFT_OPERATOR
  template <typename T>
  Scalar operator<<(T bits) const {
    return apply(Opcode::OpShiftLeftLogical, like(bits));
  }
  template <typename T>
  Scalar operator>>(T bits) const {
    return apply(Opcode::OpShiftRightLogical, like(bits));
  }
  Scalar operator!() const { return convert(Opcode::OpLogicalNot, kind); }
  Scalar operator~() const { return convert(Opcode::OpNot, kind); }
  Scalar operator-() const {
    return convert(isFloat(kind) ? Opcode::OpFNegate : Opcode::OpSNegate, kind);
  }
};

/// What carries a scalar out of a branch, or around a loop.
struct Variable {
  explicit Variable(Scalar initial);
  Scalar get() const;
  void set(Scalar value) const;

private:
  /// Its `id` is the variable's.
  Scalar pointer;
};

/// Enumerators and numbers as operands.
template <typename... Ts>
Words words(Ts... values) {
  return {static_cast<uint32_t>(values)...};
}

class SpirvBuilder {
public:
  /// Without `preservesNans`, a driver may assume that there are no NaNs and no
  /// infinities, and ignore the signs of zeros.
  explicit SpirvBuilder(bool preservesNans);

  void require(Capability capability) { capabilities.insert(capability); }
  const std::set<Capability> &getCapabilities() const { return capabilities; }
  void decorate(Id target, const Words &decoration);

  /// Equal types and equal constants are declared once.
  Id getType(Opcode opcode, const Words &operands);
  Id getType(Kind kind);
  Id getPointerType(StorageClass storage, Id pointee);
  Id getArrayType(Id element, uint32_t count);
  Id getConstant(Opcode opcode, Id type, const Words &operands);
  Scalar getConstant(Kind kind, uint64_t bits);
  Scalar getU32(uint64_t value) { return getConstant(Kind::U32, value); }
  /// The type of a storage buffer: a block with one array of any length.
  Id getBufferType(Kind element);
  /// The type of push constants: a block of members, each with its offset.
  Id addBlockType(llvm::ArrayRef<std::pair<Id, uint32_t>> members);
  Id addVariable(StorageClass storage, Id type, Id initializer = 0);

  /// Each appends to the entry point that is being written.
  void emit(Opcode opcode, const Words &operands);
  Id emit(Opcode opcode, Id type, const Words &operands);
  Scalar emit(Opcode opcode, Kind kind, const Words &operands);
  Scalar call(Glsl function, llvm::ArrayRef<Scalar> operands);
  Scalar readBuiltIn(mlir::spirv::BuiltIn vector, unsigned axis);
  using Body = llvm::function_ref<void()>;
  void emitIf(Scalar condition, Body then, Body otherwise = nullptr);
  /// Ends the thread if `condition` holds.
  void emitReturnIf(Scalar condition);
  /// What `condition` computes can be used in `body`, and after the loop.
  void emitWhile(llvm::function_ref<Scalar()> condition, Body body);
  bool hasLoops() const { return function.hasLoops; }

  /// Makes an entry point of what was emitted since the last one.
  void finishEntryPoint(llvm::StringRef name, llvm::ArrayRef<int64_t> block);
  /// The module, in SPIR-V 1.3.
  std::string finish() const;

  /// The widths of the floats whose NaNs, infinities and zeros must be kept.
  std::set<unsigned> floatWidths;

private:
  using Section = llvm::SmallVector<uint32_t, 0>;
  void startBlock(Id label) { emit(Opcode::OpLabel, {label}); }

  bool preservesNans;
  Id nextId = 1, glsl;
  std::set<Capability> capabilities;
  std::map<Words, Id> declared;
  std::map<Kind, Id> bufferTypes;
  std::map<mlir::spirv::BuiltIn, Id> builtIns;
  Section entryPoints, modes, decorations, globals, functions;
  struct {
    Section variables, code;
    std::set<Id> inputs;
    std::set<unsigned> floatWidths;
    bool hasLoops = false;
  } function;
};

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_SPIRV_H
