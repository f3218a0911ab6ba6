// `cvt`. The common cases are this CPU's own instructions, and the others go
// through APFloat.

#include "Simulator/Instructions/Arithmetic.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace graft::sim;

namespace {

struct Conversion {
  Value *emit(Value *bits) const;
  Value *emitSlowly(Value *bits) const;
  Value *toInteger(Value *value) const;
  Value *betweenIntegers(Value *value) const;

  Translator &t;
  /// Of one lane.
  ptx::Type to, from;
  StringRef rounding;
  bool flushes, saturates, isRelu, staysFinite;
};

} // namespace

static const fltSemantics &getFormat(ptx::Type type) {
  return type == ptx::f16    ? APFloat::IEEEhalf()
         : type == ptx::bf16 ? APFloat::BFloat()
         : type == ptx::tf32 ? APFloat::FloatTF32()
         : type == ptx::f32  ? APFloat::IEEEsingle()
                             : APFloat::IEEEdouble();
}

/// To a float, from one or from an integer.
Value *Conversion::emitSlowly(Value *bits) const {
  RoundingMode mode = StringSwitch<RoundingMode>(rounding)
                          .Case("rz", RoundingMode::TowardZero)
                          .Case("rm", RoundingMode::TowardNegative)
                          .Case("rp", RoundingMode::TowardPositive)
                          .Case("rna", RoundingMode::NearestTiesToAway)
                          .Default(RoundingMode::NearestTiesToEven);
  t.call(
      [mode, to = to, from = from, staysFinite = staysFinite](Thread &thread) {
        APInt source(from.bits, thread[0]);
        APFloat value(getFormat(to));
        bool isInexact = false;
        if (from.isFloat()) {
          value = APFloat(getFormat(from), source);
          value.convert(getFormat(to), mode, &isInexact);
        } else {
          value.convertFromAPInt(source, from.isSigned(), mode);
        }
        if (staysFinite && value.isInfinity())
          value = APFloat::getLargest(getFormat(to), value.isNegative());
        // A tf32 lies in a register like an f32.
        if (to == ptx::tf32)
          value.convert(APFloat::IEEEsingle(), mode, &isInexact);
        thread[0] = value.bitcastToAPInt().getZExtValue();
      },
      bits);
  return t.getResult(0, to.bits);
}

/// It saturates. A NaN gives 0, or the sign bit if either type has 64 bits.
Value *Conversion::toInteger(Value *value) const {
  IRBuilderBase &b = t.builder;
  Value *result = b.CreateIntrinsic(
      to.isSigned() ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
      {b.getIntNTy(to.bits), value->getType()}, value);
  if (from.bits != 64 && to.bits != 64)
    return result;
  return b.CreateSelect(b.CreateFCmpUNO(value, value),
                        b.getInt(APInt::getSignMask(to.bits)), result);
}

Value *Conversion::betweenIntegers(Value *value) const {
  IRBuilderBase &b = t.builder;
  if (saturates) {
    auto clamp = [&](Intrinsic::ID id, const APInt &limit) {
      value = b.CreateBinaryIntrinsic(
          id, value,
          b.getInt(to.isSigned() ? limit.sext(128) : limit.zext(128)));
    };
    value = b.CreateIntCast(value, b.getInt128Ty(), from.isSigned());
    clamp(Intrinsic::smin, to.isSigned() ? APInt::getSignedMaxValue(to.bits)
                                         : APInt::getMaxValue(to.bits));
    clamp(Intrinsic::smax, to.isSigned() ? APInt::getSignedMinValue(to.bits)
                                         : APInt::getMinValue(to.bits));
  }
  return b.CreateIntCast(value, b.getIntNTy(to.bits), from.isSigned());
}

Value *Conversion::emit(Value *bits) const {
  IRBuilderBase &b = t.builder;
  if (!from.isFloat() && !to.isFloat())
    return betweenIntegers(bits);
  if (flushes && from == ptx::f32)
    bits = flushSubnormal(b, bits, from);
  Value *value = from.isFloat() ? decodeFloat(b, bits, from) : nullptr;
  bool isIntegral = value && rounding.ends_with("i");
  if (isIntegral)
    value = b.CreateUnaryIntrinsic(StringSwitch<Intrinsic::ID>(rounding)
                                       .Case("rni", Intrinsic::roundeven)
                                       .Case("rzi", Intrinsic::trunc)
                                       .Case("rmi", Intrinsic::floor)
                                       .Default(Intrinsic::ceil),
                                   value);
  if (!to.isFloat())
    return toInteger(value);

  // The way through an f32 must round only once.
  Type *type = to.bits == 64 ? b.getDoubleTy() : b.getFloatTy();
  bool isDirect = to.bits > 16 || (value ? from.bits <= 32 : to == ptx::f16);
  if (!isDirect || staysFinite || to == ptx::tf32 ||
      !(isIntegral || rounding.empty() || rounding == "rn"))
    bits = emitSlowly(bits);
  else
    bits = encodeFloat(b,
                       value             ? b.CreateFPCast(value, type)
                       : from.isSigned() ? b.CreateSIToFP(bits, type)
                                         : b.CreateUIToFP(bits, type),
                       to);
  if (saturates || isRelu)
    bits = encodeFloat(
        b, (saturates ? saturate : rectify)(b, decodeFloat(b, bits, to)), to);
  return flushes && to == ptx::f32 ? flushSubnormal(b, bits, to) : bits;
}

bool graft::sim::translateConversion(Translator &t) {
  if (t.name != "cvt")
    return false;
  ptx::Type to = t.getType(0), from = t.getType(1);
  Conversion conversion{
      t,
      {to.kind, to.bits},
      from,
      t.takeOneOf({"rn", "rna", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"}),
      t.take("ftz"),
      t.take("sat"),
      t.take("relu"),
      t.take("satfinite")};
  if (from.lanes != 1 || from == ptx::tf32 || std::max(to.bits, from.bits) > 64)
    return false;
  // Of two sources, the first goes to the upper half.
  Values lanes;
  for (unsigned position = to.lanes; position > 0; --position)
    lanes.push_back(conversion.emit(t.read(position, from)));
  t.write(t.getOperand(0), packLanes(t.builder, lanes), to.isSigned());
  return true;
}
