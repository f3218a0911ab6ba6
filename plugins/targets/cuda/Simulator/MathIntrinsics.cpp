// The arithmetic and the conversions that libdevice is written in. A name is an
// operation, its modifiers and a type, as in "fma.rz.ftz.f".

#include "Simulator/Intrinsics.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cfenv>
#include <cmath>

using namespace llvm;
using namespace graft;
using namespace graft::sim;

namespace {

struct Modifiers {
  RoundingMode rounding = RoundingMode::NearestTiesToEven;
  bool flushes = false;
  bool saturates = false;
  bool staysFinite = false;
  bool isRelu = false;
  bool isApproximate = false;
  bool isDouble = false;
};

} // namespace

/// Gives nothing if one of the dotted words is not known.
static std::optional<Modifiers> parseModifiers(StringRef words) {
  Modifiers result;
  for (StringRef word : split(words, '.')) {
    if (word == "rz")
      result.rounding = RoundingMode::TowardZero;
    else if (word == "rm")
      result.rounding = RoundingMode::TowardNegative;
    else if (word == "rp")
      result.rounding = RoundingMode::TowardPositive;
    else if (word == "rna")
      result.rounding = RoundingMode::NearestTiesToAway;
    else if (bool *flag = StringSwitch<bool *>(word)
                              .Case("ftz", &result.flushes)
                              .Case("sat", &result.saturates)
                              .Case("satfinite", &result.staysFinite)
                              .Case("relu", &result.isRelu)
                              .Case("approx", &result.isApproximate)
                              .Cases({"d", "f64"}, &result.isDouble)
                              .Default(nullptr))
      *flag = true;
    else if (!is_contained({"rn", "full", "f", "f32"}, word))
      return std::nullopt;
  }
  return result;
}

template <typename T>
static T saturate(T x) {
  return x > 0 ? std::min<T>(x, 1) : 0;
}

/// Like fmin, but orders the zeros.
template <typename T>
static T takeLesser(T a, T b) {
  return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b);
}

/// An approximate operation is as exact as the C library makes it.
template <typename T>
static auto findOperation(StringRef name) {
  return StringSwitch<T (*)(T, T, T)>(name)
      .Case("add", [](T a, T b, T) { return a + b; })
      .Case("sub", [](T a, T b, T) { return a - b; })
      .Case("mul", [](T a, T b, T) { return a * b; })
      .Case("div", [](T a, T b, T) { return a / b; })
      .Case("fma", [](T a, T b, T c) { return std::fma(a, b, c); })
      .Case("fmin", [](T a, T b, T) { return takeLesser(a, b); })
      .Case("fmax", [](T a, T b, T) { return -takeLesser(-a, -b); })
      .Case("fabs", [](T a, T, T) { return std::fabs(a); })
      .Case("rcp", [](T a, T, T) { return 1 / a; })
      .Case("sqrt", [](T a, T, T) { return std::sqrt(a); })
      .Case("rsqrt", [](T a, T, T) { return T(1 / std::sqrt(double(a))); })
      .Case("ex2", [](T a, T, T) { return std::exp2(a); })
      .Case("lg2", [](T a, T, T) { return std::log2(a); })
      .Case("sin", [](T a, T, T) { return std::sin(a); })
      .Case("cos", [](T a, T, T) { return std::cos(a); })
      .Case("tanh", [](T a, T, T) { return std::tanh(a); })
      .Case("ceil", [](T a, T, T) { return std::ceil(a); })
      .Case("floor", [](T a, T, T) { return std::floor(a); })
      .Case("trunc", [](T a, T, T) { return std::trunc(a); })
      // It is PTX's cvt.rni, whose ties go to even.
      .Case("round", [](T a, T, T) { return std::nearbyint(a); })
      .Case("saturate", [](T a, T, T) { return saturate(a); })
      .Default(nullptr);
}

template <typename T, typename Bits>
static Handler findArithmetic(StringRef name, Modifiers modifiers) {
  T (*operation)(T, T, T) = findOperation<T>(name);
  if (!operation)
    return nullptr;
  int mode = modifiers.rounding == RoundingMode::TowardZero ? FE_TOWARDZERO
             : modifiers.rounding == RoundingMode::TowardNegative ? FE_DOWNWARD
             : modifiers.rounding == RoundingMode::TowardPositive
                 ? FE_UPWARD
                 : FE_TONEAREST;
  // The coarse reciprocals of a double read and write only its upper half.
  Bits kept = ~Bits();
  if (modifiers.isDouble && modifiers.isApproximate && modifiers.flushes)
    kept = Bits(~0ULL << 32);
  return [=](Thread &thread) {
    auto flush = [&](T x) {
      return modifiers.flushes && !std::isnormal(x) && std::isfinite(x)
                 ? std::copysign(T(), x)
                 : x;
    };
    auto get = [&](unsigned i) {
      return flush(bit_cast<T>(Bits(thread.in(i)&kept)));
    };
    if (mode != FE_TONEAREST)
      std::fesetround(mode);
    T result = flush(operation(get(0), get(1), get(2)));
    if (mode != FE_TONEAREST)
      std::fesetround(FE_TONEAREST);
    thread.out() =
        bit_cast<Bits>(modifiers.saturates ? saturate(result) : result) & kept;
  };
}

static const fltSemantics *findFloat(StringRef name) {
  return StringSwitch<const fltSemantics *>(name)
      .Case("d", &APFloat::IEEEdouble())
      .Cases({"f", "ff"}, &APFloat::IEEEsingle())
      .Cases({"h", "f16x2"}, &APFloat::IEEEhalf())
      .Cases({"bf16", "bf16x2"}, &APFloat::BFloat())
      .Case("tf32", &APFloat::FloatTF32())
      .Default(nullptr);
}

/// A zero of the integer type, if `name` is one.
static std::optional<APSInt> findInteger(StringRef name) {
  bool isUnsigned = name.consume_front("u");
  if (name != "i" && name != "ll")
    return std::nullopt;
  return APSInt(name == "i" ? 32 : 64, isUnsigned);
}

static void flush(APFloat &value, const Modifiers &modifiers) {
  if (modifiers.flushes && value.isDenormal() &&
      &value.getSemantics() == &APFloat::IEEEsingle())
    value = APFloat::getZero(value.getSemantics(), value.isNegative());
}

static APFloat readFloat(uint64_t bits, const fltSemantics &type,
                         const Modifiers &modifiers) {
  APFloat value(type, APInt(APFloat::getSizeInBits(type), bits));
  flush(value, modifiers);
  return value;
}

static uint64_t roundTo(const fltSemantics &type, APFloat value,
                        const Modifiers &modifiers) {
  bool isInexact = false;
  value.convert(type, modifiers.rounding, &isInexact);
  flush(value, modifiers);
  if (modifiers.isRelu && value.isNegative() && !value.isNaN())
    value = APFloat::getZero(type);
  if (modifiers.staysFinite && value.isInfinity())
    value = APFloat::getLargest(type, value.isNegative());
  // A tf32 lies in a register like an f32.
  if (&type == &APFloat::FloatTF32())
    value.convert(APFloat::IEEEsingle(), modifiers.rounding, &isInexact);
  return value.bitcastToAPInt().getZExtValue();
}

/// Takes a name such as "d2ull", or "ff2f16x2", which converts a pair.
static Handler findConversion(StringRef name, Modifiers modifiers) {
  auto [source, target] = name.split('2');
  const fltSemantics *from = findFloat(source), *to = findFloat(target);
  if (from && to)
    return [=, isPair = source == "ff"](Thread &thread) {
      auto convert = [&](unsigned i) {
        return roundTo(*to, readFloat(thread.in(i), *from, modifiers),
                       modifiers);
      };
      thread.out() = isPair ? convert(0) << 16 | convert(1) : convert(0);
    };
  std::optional<APSInt> integer = findInteger(from ? target : source);
  if (!integer || (!from && !to))
    return nullptr;
  unsigned width = integer->getBitWidth();
  if (to)
    return [=](Thread &thread) {
      APFloat value(*to);
      value.convertFromAPInt(APInt(width, thread.in(0)), integer->isSigned(),
                             modifiers.rounding);
      thread.out() = value.bitcastToAPInt().getZExtValue();
    };
  // APFloat saturates as PTX does, but for a NaN with 64 bits on either side.
  bool isWide = width == 64 || source == "d";
  return [=](Thread &thread) {
    APFloat value = readFloat(thread.in(0), *from, modifiers);
    APSInt result = *integer;
    bool isExact = false;
    value.convertToInteger(result, modifiers.rounding, &isExact);
    thread.out() =
        value.isNaN() && isWide ? 1ULL << (width - 1) : result.getZExtValue();
  };
}

/// Each nibble of `selectors` picks one of eight bytes, or else its sign.
static uint64_t permuteBytes(uint64_t low, uint64_t high, uint64_t selectors) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    auto byte = int8_t((high << 32 | low) >> (selectors & 7) * 8);
    result |= uint64_t(uint8_t(selectors & 8 ? byte >> 7 : byte)) << 8 * i;
  }
  return result;
}

static Handler findIntegerOperation(StringRef name) {
  using U = uint64_t;
  static constexpr auto widen = SignExtend64<32>;
  auto operation =
      StringSwitch<U (*)(U, U, U)>(name)
          .Case("d2i.lo", [](U a, U, U) { return a; })
          .Case("d2i.hi", [](U a, U, U) { return a >> 32; })
          .Case("lohi.i2d", [](U a, U b, U) { return b << 32 | a; })
          .Case("mulhi.ui", [](U a, U b, U) { return a * b >> 32; })
          .Case("mulhi.i",
                [](U a, U b, U) -> U { return widen(a) * widen(b) >> 32; })
          .Case("mulhi.ull",
                [](U a, U b, U) -> U { return __uint128_t(a) * b >> 64; })
          .Case("mulhi.ll",
                [](U a, U b, U) -> U {
                  return __int128_t(int64_t(a)) * int64_t(b) >> 64;
                })
          .Case("mul24.ui",
                [](U a, U b, U) { return (a & 0xffffff) * (b & 0xffffff); })
          .Case("mul24.i",
                [](U a, U b, U) -> U {
                  return SignExtend64<24>(a) * SignExtend64<24>(b);
                })
          .Case("sad.ui",
                [](U a, U b, U c) { return AbsoluteDifference(a, b) + c; })
          .Case("sad.i",
                [](U a, U b, U c) { return std::abs(widen(a) - widen(b)) + c; })
          .Case("prmt", permuteBytes)
          .Default(nullptr);
  if (!operation)
    return nullptr;
  return [=](Thread &t) { t.out() = operation(t.in(0), t.in(1), t.in(2)); };
}

Builtin sim::findMathIntrinsic(StringRef name) {
  if (Handler handler = findIntegerOperation(name))
    return {handler};
  auto [operation, words] = name.split('.');
  std::optional<Modifiers> modifiers = parseModifiers(words);
  if (!modifiers)
    return {};
  if (Handler handler = findConversion(operation, *modifiers))
    return {handler};
  return {modifiers->isDouble
              ? findArithmetic<double, uint64_t>(operation, *modifiers)
              : findArithmetic<float, uint32_t>(operation, *modifiers)};
}
