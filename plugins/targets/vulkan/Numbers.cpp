#include "Numbers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;
using enum spirv::Opcode;

/// Of an f32.
constexpr uint32_t exponentBits = 0x7f800000, quietBit = 0x00400000;

namespace {

/// A float with fewer bits than f32. Its conversions are spelled out, since a
/// device may round its own towards zero, and has none for most formats.
class NarrowFloat {
public:
  explicit NarrowFloat(Type type)
      : format(cast<FloatType>(type).getFloatSemantics()),
        width(APFloat::getSizeInBits(format)),
        dropped(24 - APFloat::semanticsPrecision(format)),
        rebias(126 + APFloat::semanticsMinExponent(format)) {}

  /// To nearest, and ties to even.
  Scalar round(Scalar x) const {
    Scalar a = absolute(x), bits = a.bitcast();
    uint32_t unit = 1U << dropped;
    Scalar rounded =
        ((bits + ((bits >> dropped) & 1) + (unit / 2 - 1)) & -unit).bitcast();
    if (rebias) {
      // The last bit of this sum is worth the smallest subnormal number.
      double shift = getSmallest() * 0x1p23;
      rounded = (a < getSmallestNormal()).select(a + shift - shift, rounded);
      rounded = (rounded > APFloat::getLargest(format).convertToDouble())
                    .select(x.like(getOverflow().convertToDouble()), rounded);
    }
    // A NaN keeps its sign, and the high bits of its payload.
    return isNan(x).select(((x.bitcast() | quietBit) & -unit).bitcast(),
                           copySign(rounded, x));
  }

  Scalar decode(Scalar bits) const {
    if (!rebias)
      return (bits << dropped).bitcast();
    Scalar low = bits & llvm::maxUIntN(width - 1);
    Scalar a = (low << dropped) + (rebias << 23);
    a = (low < (1U << (23 - dropped)))
            .select((low.convert(OpConvertUToF, Kind::F32) * getSmallest())
                        .bitcast(),
                    a);
    a = (low > toBits(APFloat::getLargest(format))).select(a | exponentBits, a);
    return (a | (bits >> (width - 1) << 31)).bitcast();
  }

  /// `x` must be a value of this format.
  Scalar encode(Scalar x) const {
    if (!rebias)
      return x.bitcast() >> dropped;
    Scalar a = absolute(x), low = (a.bitcast() - (rebias << 23)) >> dropped;
    low =
        (a < getSmallestNormal())
            .select((a * (1 / getSmallest())).convert(OpConvertFToU, low.kind),
                    low);
    Scalar notFinite =
        APFloat::semanticsHasInf(format)
            ? (a.bitcast() >> dropped) & llvm::maxUIntN(width - 1)
            : low.like(toBits(APFloat::getQNaN(format)));
    low = (a.bitcast() < exponentBits).select(low, notFinite);
    return low | (x.bitcast() >> 31 << (width - 1));
  }

private:
  static uint64_t toBits(const APFloat &x) {
    return x.bitcastToAPInt().getZExtValue();
  }
  APFloat getOverflow() const {
    return APFloat::semanticsHasInf(format) ? APFloat::getInf(format)
                                            : APFloat::getQNaN(format);
  }
  double getSmallest() const {
    return APFloat::getSmallest(format).convertToDouble();
  }
  double getSmallestNormal() const {
    return APFloat::getSmallestNormalized(format).convertToDouble();
  }

  const llvm::fltSemantics &format;
  /// Its bits, those of f32's fraction that it lacks, and the difference of the
  /// exponents' biases.
  uint32_t width, dropped, rebias;
};

} // namespace

static bool isNarrowFloat(Type type) {
  return isa<Float16Type, BFloat16Type, Float8E5M2Type, Float8E4M3Type,
             Float8E4M3FNType, Float8E3M4Type>(type);
}

bool Numbers::isSupported(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.getWidth() >= 1 && integer.getWidth() <= 64;
  return isa<IndexType, Float32Type, Float64Type>(type) || isNarrowFloat(type);
}

Kind Numbers::getMemoryKind(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? Kind::F32 : Kind::F64;
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (bits <= 16)
    return bits <= 8 ? Kind::U8 : Kind::U16;
  return bits <= 32 ? Kind::U32 : Kind::U64;
}

Kind Numbers::getKind(Type type) const {
  if (type.isIndex())
    return indexKind;
  if (type.isInteger(1))
    return Kind::Bool;
  return std::max(getMemoryKind(type),
                  isa<FloatType>(type) ? Kind::F32 : Kind::U32);
}

unsigned Numbers::getBits(Type type) const {
  return type.isIndex() ? getWidth(indexKind) : type.getIntOrFloatBitWidth();
}

Scalar Numbers::getConstant(Attribute number) const {
  if (auto real = dyn_cast<FloatAttr>(number)) {
    APFloat value = real.getValue();
    if (!isNarrowFloat(real.getType()))
      return builder.getConstant(getKind(real.getType()),
                                 value.bitcastToAPInt().getZExtValue());
    auto bits = llvm::bit_cast<uint32_t>(value.convertToFloat());
    return builder.getConstant(Kind::F32,
                               value.isSignaling() ? bits & ~quietBit : bits);
  }
  auto integer = cast<IntegerAttr>(number);
  return builder.getConstant(getKind(integer.getType()),
                             integer.getValue().getZExtValue());
}

Scalar Numbers::fromMemory(Scalar stored, Type type) const {
  if (isFloat(stored.kind))
    return stored;
  stored = stored.resize(std::max(stored.kind, Kind::U32));
  return isNarrowFloat(type) ? NarrowFloat(type).decode(stored)
                             : narrow(stored, type);
}

Scalar Numbers::toMemory(Scalar value, Type type) const {
  if (isNarrowFloat(type))
    value = NarrowFloat(type).encode(value);
  if (value.kind == Kind::Bool)
    value = value.resize(Kind::U32);
  if (type.isIndex() && value.kind == Kind::U32)
    return value.convert(OpSConvert, Kind::U64);
  return value.resize(getMemoryKind(type));
}

Scalar Numbers::narrow(Scalar value, Type type) const {
  if (isa<FloatType>(type))
    return isNarrowFloat(type) ? NarrowFloat(type).round(value) : value;
  value = value.resize(getKind(type));
  unsigned bits = getBits(type);
  return bits == getWidth(value.kind) ? value : value & llvm::maxUIntN(bits);
}

Scalar Numbers::signExtend(Scalar value, Type type) const {
  value = value.resize(std::max(value.kind, Kind::U32));
  unsigned spare = getWidth(value.kind) - getBits(type);
  if (!spare)
    return value;
  return (value << spare).apply(OpShiftRightArithmetic, value.like(spare));
}

Scalar vulkan::multiplyHigh(Scalar a, Scalar b) {
  unsigned half = getWidth(a.kind) / 2;
  uint64_t mask = llvm::maxUIntN(half);
  Scalar a0 = a & mask, a1 = a >> half, b0 = b & mask, b1 = b >> half;
  Scalar middle = a1 * b0 + (a0 * b0 >> half);
  return a1 * b1 + (middle >> half) + ((a0 * b1 + (middle & mask)) >> half);
}

/// Vulkan counts the bits of 32-bit integers only.
static Scalar countOnes(Scalar x) {
  if (x.kind == Kind::U32)
    return x.convert(OpBitCount, x.kind);
  return (countOnes(x.resize(Kind::U32)) +
          countOnes((x >> 32).resize(Kind::U32)))
      .resize(x.kind);
}

/// Both are signed. A negative power is that of the reciprocal, truncated.
static Scalar raise(Scalar base, Scalar exponent) {
  Scalar isNegative = hasSign(exponent);
  Variable result(base.like(1)), square(base),
      rest(isNegative.select(exponent & 1, exponent));
  base.builder->emitWhile(
      [&] { return rest.get() > 0; },
      [&] {
        Scalar isOdd = rest.get().resize(Kind::Bool);
        result.set(result.get() * isOdd.select(square.get(), base.like(1)));
        square.set(square.get() * square.get());
        rest.set(rest.get() >> 1);
      });
  return (isNegative & (base + 1 > 2)).select(base.like(0), result.get());
}

std::optional<Scalar> Numbers::computeInteger(StringRef name, Type type,
                                              ArrayRef<Scalar> operands) const {
  Scalar a = operands.front(), b = operands.back();
  if (name == "andi" || name == "ori" || name == "xori")
    return name == "andi" ? a & b : name == "ori" ? a | b : a ^ b;
  if (name.ends_with("si") || name == "ipowi") {
    a = signExtend(a, type);
    b = signExtend(b, type);
  } else if (a.kind == Kind::Bool) {
    a = a.resize(Kind::U32);
    b = b.resize(Kind::U32);
  }
  if (auto opcode = StringSwitch<std::optional<Opcode>>(name)
                        .Case("addi", OpIAdd)
                        .Case("subi", OpISub)
                        .Case("muli", OpIMul)
                        .Case("divui", OpUDiv)
                        .Case("divsi", OpSDiv)
                        .Case("remui", OpUMod)
                        .Case("shli", OpShiftLeftLogical)
                        .Case("shrui", OpShiftRightLogical)
                        .Case("shrsi", OpShiftRightArithmetic)
                        .Default(std::nullopt))
    return a.apply(*opcode, b);
  if (name == "minsi" || name == "minui")
    return a.compare(name[3] == 's' ? OpSLessThan : OpULessThan, b)
        .select(a, b);
  if (name == "maxsi" || name == "maxui")
    return a.compare(name[3] == 's' ? OpSLessThan : OpULessThan, b)
        .select(b, a);
  if (name == "ceildivui")
    return (a == 0).select(a, (a - 1) / b + 1);
  // Vulkan leaves OpSRem undefined for negative operands.
  if (name == "remsi" || name == "floordivsi" || name == "ceildivsi") {
    Scalar quotient = a.apply(OpSDiv, b), rest = a - quotient * b;
    if (name == "remsi")
      return rest;
    if (name == "floordivsi")
      return quotient - ((rest > 0) & hasSign(a ^ b)).resize(a.kind);
    return quotient + ((rest > 0) & !hasSign(a ^ b)).resize(a.kind);
  }
  if (name == "absi")
    return hasSign(a).select(-a, a);
  if (name == "ipowi")
    return raise(a, b);
  if (name == "ctpop")
    return countOnes(a);
  if (name == "cttz")
    return countOnes((a - 1) & ~a & llvm::maxUIntN(getBits(type)));
  if (name != "ctlz")
    return std::nullopt;
  for (unsigned shift = 1; shift < getBits(type); shift *= 2)
    a = a | (a >> shift);
  return a.like(getBits(type)) - countOnes(a);
}

std::optional<Scalar> Numbers::compute(StringRef name, Type type,
                                       ArrayRef<Scalar> operands) const {
  if (name == "isnormal")
    return (absolute(operands[0]) < INFINITY) &
           !(absolute(operands[0]) <
             APFloat::getSmallestNormalized(
                 cast<FloatType>(type).getFloatSemantics())
                 .convertToDouble());
  std::optional<Scalar> result = isa<FloatType>(type)
                                     ? computeFloat(name, operands)
                                     : computeInteger(name, type, operands);
  // What only changes a sign is exact, and leaves a NaN its other bits.
  if (!result || result->kind == Kind::Bool ||
      llvm::is_contained({"negf", "absf", "copysign"}, name))
    return result;
  return narrow(*result, type);
}

SmallVector<Scalar, 2> Numbers::multiplyExtended(Scalar a, Scalar b, Type type,
                                                 bool isSigned) const {
  Kind kind = std::max(a.kind, Kind::U32);
  a = isSigned ? signExtend(a, type) : a.resize(kind);
  b = isSigned ? signExtend(b, type) : b.resize(kind);
  Scalar low = a * b, high = multiplyHigh(a, b);
  if (isSigned)
    high = high - hasSign(a).select(b, a.like(0)) -
           hasSign(b).select(a, a.like(0));
  if (unsigned spare = getWidth(kind) - getBits(type))
    high = (high << spare) | (low >> getBits(type));
  return {narrow(low, type), narrow(high, type)};
}

/// An f64 as an f32 whose last bit is set if it is inexact, so that rounding it
/// further gives what rounding once would.
static Scalar roundToOdd(Scalar x) {
  Scalar near = x.convert(OpFConvert, Kind::F32), bits = near.bitcast();
  Scalar back = absolute(near.convert(OpFConvert, Kind::F64));
  bits = bits - (back > absolute(x)).resize(Kind::U32);
  return (bits | (!(back == absolute(x))).resize(Kind::U32)).bitcast();
}

std::optional<Scalar> Numbers::convert(StringRef name, Scalar value, Type from,
                                       Type to) const {
  Kind kind = std::max(getKind(to), Kind::U32);
  // A 32-bit index stands for the 64-bit one of the same signed value.
  if (name == "extsi" || name == "index_cast" || from.isIndex()) {
    value = signExtend(value, from);
    return narrow(value.kind < kind ? value.convert(OpSConvert, kind) : value,
                  to);
  }
  if (name == "extui" || name == "trunci" || name == "index_castui")
    return narrow(value, to);
  if (name == "sitofp")
    return narrow(signExtend(value, from).convert(OpConvertSToF, kind), to);
  if (name == "uitofp")
    return narrow(value.resize(std::max(value.kind, Kind::U32))
                      .convert(OpConvertUToF, kind),
                  to);
  if (name == "fptosi" || name == "fptoui")
    return narrow(
        value.convert(name == "fptosi" ? OpConvertFToS : OpConvertFToU, kind),
        to);
  if (name == "extf" || name == "truncf") {
    if (value.kind != kind)
      value = isNarrowFloat(to) ? roundToOdd(value)
                                : value.convert(OpFConvert, kind);
    return narrow(value, to);
  }
  if (name != "bitcast")
    return std::nullopt;
  if (isFloat(value.kind))
    value =
        isNarrowFloat(from) ? NarrowFloat(from).encode(value) : value.bitcast();
  if (!isFloat(kind))
    return value;
  return isNarrowFloat(to) ? NarrowFloat(to).decode(value) : value.bitcast();
}

static Scalar compareFloats(arith::CmpFPredicate predicate, Scalar a,
                            Scalar b) {
  StringRef name = stringifyEnum(predicate);
  if (name == "true" || name == "false")
    return a.builder->getConstant(Kind::Bool, name == "true");
  if (name == "ord" || name == "uno")
    return name == "uno" ? isNan(a) | isNan(b) : !(isNan(a) | isNan(b));
  // In the order of the predicates: eq, gt, ge, lt, le and ne, twice.
  static constexpr Opcode opcodes[] = {
      OpFOrdEqual,      OpFOrdGreaterThan,     OpFOrdGreaterThanEqual,
      OpFOrdLessThan,   OpFOrdLessThanEqual,   OpFOrdNotEqual,
      OpFUnordEqual,    OpFUnordGreaterThan,   OpFUnordGreaterThanEqual,
      OpFUnordLessThan, OpFUnordLessThanEqual, OpFUnordNotEqual};
  return a.compare(
      opcodes[static_cast<int>(predicate) - (name.front() == 'o' ? 1 : 2)], b);
}

SmallVector<Scalar, 2> Numbers::compute(Operation *op,
                                        ArrayRef<Scalar> operands) const {
  StringRef name = op->getName().stripDialect();
  Type type = getElementTypeOrSelf(op->getOperand(0));
  Type resultType = getElementTypeOrSelf(op->getResult(0));
  Scalar a = operands.front(), b = operands.back();
  if (isa<arith::SelectOp>(op))
    return {a.select(operands[1], b)};
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return {compareFloats(compare.getPredicate(), a, b)};
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    // Extending the sign keeps the unsigned order too.
    static constexpr Opcode opcodes[] = {
        OpIEqual,       OpINotEqual,         OpSLessThan, OpSLessThanEqual,
        OpSGreaterThan, OpSGreaterThanEqual, OpULessThan, OpULessThanEqual,
        OpUGreaterThan, OpUGreaterThanEqual};
    a = signExtend(a, type);
    return {a.compare(opcodes[static_cast<int>(compare.getPredicate())],
                      signExtend(b, type))};
  }
  if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
    return multiplyExtended(a, b, type, isa<arith::MulSIExtendedOp>(op));
  if (isa<arith::AddUIExtendedOp>(op)) {
    Scalar sum = *compute("addi", type, operands);
    return {sum, a.kind == Kind::Bool ? a & b : sum < a};
  }
  if (name == "sincos")
    return {*compute("sin", type, a), *compute("cos", type, a)};
  if (name == "fpowi") {
    // A large exponent loses its parity as a float.
    b = signExtend(b, getElementTypeOrSelf(op->getOperand(1)));
    Scalar power =
        *compute("powf", type, {absolute(a), b.convert(OpConvertSToF, a.kind)});
    return {b.resize(Kind::Bool).select(copySign(power, a), power)};
  }
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
      isa<arith::AddFOp, arith::MulFOp>(op) &&
      bitEnumContainsAll(fast.getFastMathFlagsAttr().getValue(),
                         arith::FastMathFlags::contract))
    return {narrow(builder.emit(isa<arith::AddFOp>(op) ? OpFAdd : OpFMul,
                                a.kind, {a.id, b.id}),
                   type)};
  if (auto truncation = dyn_cast<arith::TruncFOp>(op);
      truncation && truncation.getRoundingmode().value_or(
                        arith::RoundingMode::to_nearest_even) !=
                        arith::RoundingMode::to_nearest_even)
    return {};
  std::optional<Scalar> result = isa<CastOpInterface>(op)
                                     ? convert(name, a, type, resultType)
                                     : compute(name, type, operands);
  if (!result)
    return {};
  return {*result};
}
