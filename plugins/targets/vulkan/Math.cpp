// libm's functions, on f32 and f64. GLSL.std.450 has none for f64, and those
// for f32 are coarse, or undefined on a part of their domain.

#include "Numbers.h"

#include "llvm/ADT/StringSwitch.h"

#include <numbers>

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;
using enum spirv::Opcode;
using std::numbers::pi;

namespace {
/// An unevaluated sum, which has twice the precision of a float.
struct Pair {
  Scalar high, low;
};
} // namespace

/// The first for f32, and the second for f64.
template <typename T>
static T pick(Scalar x, T single, T twice) {
  return x.kind == Kind::F32 ? single : twice;
}
static int getFractionBits(Scalar x) { return pick(x, 23, 52); }
static int getBias(Scalar x) { return pick(x, 127, 1023); }
static uint64_t getSignBit(Scalar x) { return 1ULL << (getWidth(x.kind) - 1); }

Scalar vulkan::isNan(Scalar x) { return x.convert(OpIsNan, Kind::Bool); }

Scalar vulkan::absolute(Scalar x) {
  return (x.bitcast() & (getSignBit(x) - 1)).bitcast();
}

Scalar vulkan::hasSign(Scalar x) {
  return (isFloat(x.kind) ? x.bitcast() : x) > getSignBit(x) - 1;
}

Scalar vulkan::copySign(Scalar magnitude, Scalar sign) {
  return ((magnitude.bitcast() & (getSignBit(sign) - 1)) |
          (sign.bitcast() & getSignBit(sign)))
      .bitcast();
}

/// Both keep a NaN.
static Scalar atMost(Scalar x, double limit) {
  return (x > limit).select(x.like(limit), x);
}
static Scalar clamp(Scalar x, double limit) {
  return (x < -limit).select(x.like(-limit), atMost(x, limit));
}

// Roundings are built on Floor. Without AVX-512, lavapipe's Trunc and RoundEven
// are wrong for an f64 past 2^24, and the second also on ties.
static Scalar isWhole(Scalar x) { return x.call(Glsl::Floor) == x; }
static Scalar isOdd(Scalar x) { return isWhole(x) & !isWhole(x * 0.5); }

static Scalar roundToNearest(Scalar x, bool tiesToEven) {
  Scalar a = absolute(x), down = a.call(Glsl::Floor), rest = a - down;
  Scalar goesUp =
      tiesToEven ? (rest > 0.5) | ((rest == 0.5) & isOdd(down)) : !(rest < 0.5);
  return copySign(goesUp.select(down + 1, down), x);
}

static Scalar squareRoot(Scalar x) {
  return (x < 0).select(x.like(NAN), x.call(Glsl::Sqrt));
}

/// The sum of coefficient(n) * x^n, for n below `terms`.
static Scalar series(Scalar x, int terms,
                     function_ref<double(int)> coefficient) {
  Scalar sum = x.like(coefficient(terms - 1));
  for (int n = terms - 1; n-- > 0;)
    sum = sum * x + coefficient(n);
  return sum;
}

static double factorial(int n) { return n ? n * factorial(n - 1) : 1; }

static Pair addExactly(Scalar a, Scalar b) {
  Scalar sum = a + b, part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

/// By halves, since a device need not fuse its Fma.
static Pair multiplyExactly(Scalar a, Scalar b) {
  uint64_t mask = ~0ULL << pick(a, 12, 27);
  Scalar a1 = (a.bitcast() & mask).bitcast(), a0 = a - a1;
  Scalar b1 = (b.bitcast() & mask).bitcast(), b0 = b - b1, product = a * b;
  return {product, a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0};
}

/// x * 2^n, for a whole n within twice the range of exponents.
static Scalar scale(Scalar x, Scalar n) {
  Scalar half = (n * 0.5).call(Glsl::Floor);
  for (Scalar part : {half, n - half})
    x = x * ((part + getBias(x))
                 .convert(OpConvertFToS, Kind::U32)
                 .resize(pick(x, Kind::U32, Kind::U64))
             << getFractionBits(x))
                .bitcast();
  return x;
}

/// A positive x as m * 2^e, with m in [1, 2).
static std::pair<Scalar, Scalar> decompose(Scalar x) {
  int fraction = getFractionBits(x);
  Scalar isSubnormal = x < std::ldexp(1, 1 - getBias(x));
  Scalar bits = isSubnormal.select(x * 0x1p60, x).bitcast();
  Scalar e =
      (bits >> fraction).resize(Kind::U32).convert(OpConvertSToF, x.kind);
  return {((bits & llvm::maxUIntN(fraction)) | x.like(1).bitcast()).bitcast(),
          e - isSubnormal.select(x.like(getBias(x) + 60), x.like(getBias(x)))};
}

/// log(2), with a high part that any exponent multiplies exactly.
static Pair getLog2(Scalar x) {
  return {
      x.like(pick(x, 0x1.62e4p-1, 0x1.62e42feep-1)),
      x.like(pick(x, std::numbers::ln2 - 0x1.62e4p-1, 0x1.a39ef35793c76p-33))};
}

/// exp(r) - 1 - r, for |r| up to 0.35.
static Scalar expTail(Scalar r) {
  return r * r *
         series(r, pick(r, 7, 13), [](int n) { return 1 / factorial(n + 2); });
}

/// exp(x) * 2^shift.
static Scalar exponential(Pair x, int shift = 0) {
  Scalar high = clamp(x.high, pick(x.high, 110, 760));
  Scalar low = (high == x.high).select(x.low, high.like(0));
  Scalar n = (high * std::numbers::log2e).call(Glsl::RoundEven);
  Pair log2 = getLog2(n);
  Pair r = addExactly(high - n * log2.high, low - n * log2.low);
  Pair sum = addExactly(n.like(1), r.high);
  return scale(sum.high + (sum.low + r.low * sum.high + expTail(r.high)),
               n + shift);
}
static Scalar exponential(Scalar x, int shift = 0) {
  return exponential({x, x.like(0)}, shift);
}

static Scalar expMinusOne(Scalar x) {
  return copySign(
      (absolute(x) < 0.35).select(x + expTail(x), exponential(x) - 1), x);
}

static Scalar powerOfTwo(Scalar x) {
  x = clamp(x, pick(x, 160, 1100));
  Scalar n = x.call(Glsl::RoundEven), r = (x - n) * std::numbers::ln2;
  return scale(r + expTail(r) + 1, n);
}

/// Of a positive, finite x, by log(m) = 2 atanh((m - 1) / (m + 1)).
static Pair logExactly(Scalar x) {
  auto [m, e] = decompose(x);
  Scalar isLarge = m > std::numbers::sqrt2;
  Scalar f = isLarge.select(m * 0.5, m) - 1, s = f / (f + 2), square = s * s;
  e = isLarge.select(e + 1, e);
  Pair product = multiplyExactly(s, f), log2 = getLog2(x);
  Scalar error = (f - s * 2 - product.high - product.low) / (f + 2);
  Scalar tail = s * square * series(square, pick(x, 5, 11), [](int n) {
                  return 2.0 / (2 * n + 3);
                });
  Pair sum = addExactly(e * log2.high, s * 2);
  return addExactly(sum.high,
                    sum.low + e * log2.low + error * (square * 2 + 2) + tail);
}

/// log(x) times the sum of `factor` and `rest`.
static Scalar logarithm(Scalar x, double factor = 1, double rest = 0) {
  Pair log = logExactly(x);
  Scalar result = log.high;
  if (factor != 1) {
    rest += pick(x, factor - static_cast<float>(factor), 0.0);
    Pair product = multiplyExactly(log.high, x.like(factor));
    result = product.high + (product.low + log.low * factor + log.high * rest);
  }
  result = (x > 0).select((x == INFINITY).select(x, result), x.like(NAN));
  return (x == 0).select(x.like(-INFINITY), result);
}

static Scalar logOnePlus(Scalar x) {
  Scalar sum = x + 1, log = logarithm(sum);
  log = ((sum > 0) & (sum < 0x1p60)).select(log + (x - (sum - 1)) / sum, log);
  return (sum == 1).select(x, log);
}

static Scalar power(Scalar x, Scalar y) {
  Scalar a = absolute(x), one = x.like(1), bounded = clamp(y, 0x1p100);
  Pair log = logExactly(a), product = multiplyExactly(log.high, bounded);
  Scalar result = exponential({product.high, product.low + log.low * bounded});
  Scalar isExtreme = (a == 0) | (a == INFINITY);
  result = isExtreme.select(
      ((a > 1) ^ (y > 0)).select(x.like(0), x.like(INFINITY)), result);
  result = isOdd(y).select(copySign(result, x), result);
  result = (isNan(x) | isNan(y) | ((x < 0) & !(isWhole(y) | isExtreme)))
               .select(x.like(NAN), result);
  return ((x == 1) | (y == 0)).select(one, result);
}

static Scalar cubeRoot(Scalar x) {
  Scalar a = absolute(x), y = exponential(logExactly(a).high / 3);
  y = y - (y - a / (y * y)) / 3;
  return ((a > 0) & (a < INFINITY)).select(copySign(y, x), x);
}

/// Bits of 2 / pi, from the first after the point, by Machin's formula.
static APInt computeTwoOverPi(unsigned bits) {
  unsigned point = bits + 32, width = 2 * point + 2;
  APInt sum(width, 0);
  for (auto [factor, base] : {std::pair(16, 5), {-4, 239}}) {
    APInt term = (APInt(width, factor, /*isSigned=*/true) << point).sdiv(base);
    for (int n = 1; !term.isZero(); n += 2, term = term.sdiv(-base * base))
      sum += term.sdiv(n);
  }
  return (APInt(width, 2) << (point + bits)).udiv(sum).trunc(bits);
}

/// A positive x as (quadrant + 4k) * pi / 2 + r, with |r| up to pi / 4. As
/// Payne and Hanek showed, three words of 2 / pi matter, whatever x is.
static std::pair<Scalar, Scalar> reduceAngle(Scalar x) {
  static const APInt table = computeTwoOverPi(1280).zext(1280 + 128);
  int width = getWidth(x.kind), fraction = getFractionBits(x);
  Scalar bits = x.bitcast(), zero = bits.like(0);
  Scalar m = (bits & llvm::maxUIntN(fraction)) | (1ULL << fraction);
  // Counts bits from two words before the point.
  Scalar start = (bits >> fraction) - (getBias(x) + fraction + 2 - 2 * width);
  Scalar first = start >> llvm::Log2_32(width), shift = start & (width - 1);
  std::array<Scalar, 4> window = {zero, zero, zero, zero};
  for (int i = 0; i * width <= getBias(x) - fraction + 2 * width; ++i) {
    Scalar isHere = first == i;
    for (auto [j, word] : llvm::enumerate(window))
      word = isHere.select(zero.like(table.extractBitsAsZExtValue(
                               width, 1280 - (i + j - 1) * width)),
                           word);
  }
  for (int j = 0; j < 3; ++j)
    window[j] =
        (window[j] << shift) | (window[j + 1] >> 1 >> (shift ^ (width - 1)));
  Scalar partial = m * window[1], low = partial + multiplyHigh(m, window[2]);
  Scalar high = m * window[0] + multiplyHigh(m, window[1]) +
                (low < partial).resize(m.kind);
  Scalar quadrant = (high + (1ULL << (width - 3))) >> (width - 2);
  high = high - (quadrant << (width - 2));
  Scalar isNegative = hasSign(high);
  auto toFloat = [&](Scalar word) {
    return isNegative.select(~word, word).convert(OpConvertUToF, x.kind);
  };
  Scalar r = (toFloat(high) + toFloat(low) * std::ldexp(1, -width)) *
             std::ldexp(pi, 1 - width);
  Scalar isSmall = x < pi / 4;
  r = (x < INFINITY).select(isNegative.select(-r, r), x.like(NAN));
  return {isSmall.select(zero, quadrant), isSmall.select(x, r)};
}

static std::pair<Scalar, Scalar> sineAndCosine(Scalar x) {
  auto [quadrant, r] = reduceAngle(absolute(x));
  Scalar z = -(r * r);
  int terms = pick(x, 6, 10);
  Scalar s =
      r * series(z, terms, [](int n) { return 1 / factorial(2 * n + 1); });
  Scalar c = series(z, terms, [](int n) { return 1 / factorial(2 * n); });
  Scalar isOdd = quadrant.resize(Kind::Bool), isLate = quadrant > 1;
  Scalar sine = isOdd.select(c, s), cosine = isOdd.select(s, c);
  return {(isLate ^ hasSign(x)).select(-sine, sine),
          (isLate ^ isOdd).select(-cosine, cosine)};
}

static Scalar arcTangent(Scalar y, Scalar x) {
  Scalar a = absolute(y), b = absolute(x), isSteep = a > b;
  Scalar t = isSteep.select(b, a) / isSteep.select(a, b);
  t = (a == b).select((a == 0).select(a, a.like(1)), t);
  Scalar isLarge = t > std::numbers::sqrt2 - 1;
  t = isLarge.select((t - 1) / (t + 1), t);
  Scalar angle = t * series(-(t * t), pick(x, 10, 22),
                            [](int n) { return 1.0 / (2 * n + 1); });
  angle = isLarge.select(angle + pi / 4, angle);
  angle = isSteep.select(-angle + pi / 2, angle);
  return copySign(hasSign(x).select(-angle + pi, angle), y);
}

/// erf(x) and erfc(x): near 0 by Taylor's series, and elsewhere by the
/// trapezoidal rule on erfc's integral over the real line, less its pole.
static std::pair<Scalar, Scalar> errorFunctions(Scalar x) {
  Scalar a = atMost(absolute(x), 30), one = x.like(1);
  Pair square = multiplyExactly(a, a);
  Scalar near =
      x * series(-square.high, pick(x, 9, 16), [](int n) {
        return 2 * std::numbers::inv_sqrtpi / factorial(n) / (2 * n + 1);
      });
  double step = pick(x, 0.6875, 0.5);
  Scalar sum = x.like(0);
  for (int k = pick(x, 6, 12); k >= 0; --k) {
    double node = k * step * k * step;
    sum = sum + x.like(k ? std::exp(-node) : 0.5) / (square.high + node);
  }
  Scalar far =
      sum * a * (2 * step / pi) * exponential({-square.high, -square.low});
  far = (a < pi / step)
            .select(far + x.like(2) / (one - exponential(a * (2 * pi / step))),
                    far);
  Scalar isNear = a < 0.625;
  return {isNear.select(near, copySign(one - far, x)),
          isNear.select(one - near, (x < 0).select(-far + 2, far))};
}

/// fmod, exactly, by long division.
static Scalar modulo(Scalar x, Scalar y) {
  Scalar a = absolute(x), b = absolute(y), m = decompose(b).first;
  Scalar isDefined = (a < INFINITY) & (b > 0);
  Variable rest(a);
  x.builder->emitWhile([&] { return isDefined & !(rest.get() < b); },
                       [&] {
                         auto [top, e] = decompose(rest.get());
                         rest.set(rest.get() -
                                  scale(m, (top < m).select(e - 1, e)));
                       });
  return isDefined.select(copySign(rest.get(), x), x.like(NAN));
}

/// minimumf, maximumf, minnumf or maxnumf.
static Scalar extreme(StringRef name, Scalar x, Scalar y) {
  Scalar isLess = (x < y) | ((x == y) & hasSign(x));
  Scalar result =
      name.starts_with("min") ? isLess.select(x, y) : isLess.select(y, x);
  if (name.ends_with("numf"))
    return isNan(x).select(y, isNan(y).select(x, result));
  return isNan(x).select(x, isNan(y).select(y, result));
}

static std::optional<Scalar> computeHyperbolic(StringRef name, Scalar x) {
  Scalar a = absolute(x);
  if (name == "sinh" || name == "cosh") {
    Scalar half = exponential(a, -1), other = x.like(0.25) / half;
    if (name == "cosh")
      return half + other;
    Scalar e = expMinusOne(a);
    return copySign((a < 1).select((e + e / (e + 1)) * 0.5, half - other), x);
  }
  if (name == "tanh") {
    Scalar e = expMinusOne(atMost(a, 20) * 2);
    return (a > pick(x, 10, 19))
        .select(copySign(x.like(1), x), copySign(e / (e + 2), x));
  }
  if (name == "atanh")
    return copySign(logOnePlus(a * 2 / (-a + 1)) * 0.5, x);
  if (name != "asinh" && name != "acosh")
    return std::nullopt;
  Scalar isHuge = a > 0x1p28, t = a - 1;
  Scalar sum = name == "asinh" ? a + a * a / (squareRoot(a * a + 1) + 1)
                               : t + squareRoot(t * (a + 1));
  Scalar log = logOnePlus(isHuge.select(t, sum));
  log = isHuge.select(log + std::numbers::ln2, log);
  return name == "asinh" ? copySign(log, x) : (x < 1).select(x.like(NAN), log);
}

std::optional<Scalar> vulkan::computeFloat(StringRef name,
                                           ArrayRef<Scalar> operands) {
  Scalar x = operands.front(), y = operands.back();
  auto whole = [&](Glsl function) { return copySign(x.call(function), x); };
  auto otherLeg = [&] { return squareRoot((-x + 1) * (x + 1)); };
  // Each lambda lives until the end of the statement that calls it.
  using Method = function_ref<std::optional<Scalar>()>;
  return StringSwitch<Method>(name)
      .Case("addf", [&] { return x + y; })
      .Case("subf", [&] { return x - y; })
      .Case("mulf", [&] { return x * y; })
      .Case("divf", [&] { return x / y; })
      .Case("remf", [&] { return modulo(x, y); })
      .Case("negf", [&] { return (x.bitcast() ^ getSignBit(x)).bitcast(); })
      .Case("fma", [&] { return x.builder->call(Glsl::Fma, operands); })
      .Cases({"minimumf", "maximumf", "minnumf", "maxnumf"},
             [&] { return extreme(name, x, y); })
      .Case("clampf",
            [&] {
              return extreme("maximumf", extreme("minimumf", x, y),
                             operands[1]);
            })
      .Case("absf", [&] { return absolute(x); })
      .Case("copysign", [&] { return copySign(x, y); })
      .Case("isnan", [&] { return isNan(x); })
      .Case("isinf", [&] { return absolute(x) == INFINITY; })
      .Case("isfinite", [&] { return absolute(x) < INFINITY; })
      .Case("floor", [&] { return whole(Glsl::Floor); })
      .Case("ceil", [&] { return whole(Glsl::Ceil); })
      .Case("trunc", [&] { return copySign(absolute(x).call(Glsl::Floor), x); })
      .Cases({"round", "roundeven"},
             [&] { return roundToNearest(x, name == "roundeven"); })
      .Case("sqrt", [&] { return squareRoot(x); })
      .Case("rsqrt", [&] { return x.like(1) / squareRoot(x); })
      .Case("cbrt", [&] { return cubeRoot(x); })
      .Case("exp", [&] { return exponential(x); })
      .Case("exp2", [&] { return powerOfTwo(x); })
      .Case("expm1", [&] { return expMinusOne(x); })
      .Case("log", [&] { return logarithm(x); })
      .Case("log2",
            [&] {
              return logarithm(x, std::numbers::log2e, 2.0355273740931033e-17);
            })
      .Case("log10",
            [&] {
              return logarithm(x, std::numbers::log10e, 1.098319650216765e-17);
            })
      .Case("log1p", [&] { return logOnePlus(x); })
      .Case("powf", [&] { return power(x, y); })
      .Case("sin", [&] { return sineAndCosine(x).first; })
      .Case("cos", [&] { return sineAndCosine(x).second; })
      .Case("tan",
            [&] {
              auto [sine, cosine] = sineAndCosine(x);
              return sine / cosine;
            })
      .Case("asin", [&] { return arcTangent(x, otherLeg()); })
      .Case("acos", [&] { return arcTangent(otherLeg(), x); })
      .Case("atan", [&] { return arcTangent(x, x.like(1)); })
      .Case("atan2", [&] { return arcTangent(x, y); })
      .Case("erf", [&] { return errorFunctions(x).first; })
      .Case("erfc", [&] { return errorFunctions(x).second; })
      .Default([&] { return computeHyperbolic(name, x); })();
}
