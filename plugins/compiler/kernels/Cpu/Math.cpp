// exp, log, tanh and erf on vectors, for which LLVM would call libm in each
// lane. Subnormals, infinities, NaN and the sign of zero come out as in libm.

#include "Cpu/Lanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using Compare = arith::CmpFPredicate;

namespace {

/// For one type of vectors, of f32 or f64.
class Functions {
public:
  Functions(Emitter &e, VectorType type)
      : e(e), type(type), isDouble(type.getElementType().isF64()),
        bitsType(type.clone(e.builder.getIntegerType(isDouble ? 64 : 32))),
        fractionBits(isDouble ? 52 : 23), bias(isDouble ? 1023 : 127) {}

  Value exp(Value x) {
    // An underflow takes some CPUs a hundred cycles, so zeros are not computed.
    Value isZero = is(Compare::OLT, x, isDouble ? -746 : -104);
    x = select(isZero, get(0), atMost(x, isDouble ? 710 : 89));
    auto [n, excess] = splitExp(x);
    // In two factors, since 2^n itself may be out of range. Their exponent
    // fields add up to n and twice the bias.
    Value both = e.create<arith::AddIOp>(n, getBits(2 * bias));
    Value first = toExponent(e.create<arith::ShRUIOp>(both, getBits(1)));
    Value second = fromBits(e.create<arith::SubIOp>(toExponent(both), first));
    return select(isZero, get(0),
                  mul(fma(excess, fromBits(first), fromBits(first)), second));
  }

  /// For x of at most 0, or NaN. What would be subnormal is 0.
  Value decay(Value x) {
    auto [n, excess] = splitExp(x);
    Value power = getPower(n);
    return select(is(Compare::OLT, x, isDouble ? -707 : -86), get(0),
                  fma(excess, power, power));
  }

  /// t / (t + 2) with t = exp(2|x|) - 1, which is found without cancellation.
  Value tanh(Value x) {
    Value size = atMost(e.create<math::AbsFOp>(x), isDouble ? 20 : 10);
    auto [n, excess] = splitExp(add(size, size));
    Value power = getPower(n);
    Value t = fma(power, excess, add(power, get(-1)));
    return e.create<math::CopySignOp>(
        e.create<arith::DivFOp>(t, add(t, get(2))), x);
  }

  /// With x = 2^n (1 + f) and s = f / (2 + f), it is n log 2 + 2 atanh(s).
  Value log(Value x) {
    Value isTiny = is(Compare::OLT, x, std::ldexp(1.0, 1 - bias));
    Value bits =
        toBits(select(isTiny, mul(x, get(std::ldexp(1.0, fractionBits))), x));
    Value n = e.create<arith::ShRSIOp>(
        e.create<arith::SubIOp>(bits, toBits(get(std::numbers::sqrt2 / 2))),
        getBits(fractionBits));
    Value f =
        add(fromBits(e.create<arith::SubIOp>(bits, toExponent(n))), get(-1));
    Value count = add(e.create<arith::SIToFPOp>(type, n),
                      select(isTiny, get(-fractionBits), get(0)));
    Value s = e.create<arith::DivFOp>(f, add(f, get(2))), square = mul(s, s);
    SmallVector<double> series;
    for (int term : llvm::seq(isDouble ? 10 : 4))
      series.push_back(2.0 / (2 * term + 3));
    Value rest =
        fma(square, evaluate(series, square), e.create<arith::NegFOp>(f));
    Value result = fma(count, get(log2High),
                       add(f, fma(s, rest, mul(count, get(log2Low)))));
    result = select(is(Compare::UEQ, x, INFINITY), x, result);
    result = select(is(Compare::OEQ, x, 0), get(-INFINITY), result);
    return select(is(Compare::OLT, x, 0), get(NAN), result);
  }

  /// For f32. The polynomials are least-squares fits, within 3e-9 of erf: of
  /// erf(x) / x - 1 in x^2 up to 1, and of log(erfc(x)) in x - 1 from 1 to 4.
  Value erf(Value x) {
    Value size = atMost(e.create<math::AbsFOp>(x), 4);
    Value small =
        evaluate({0.128379166, -0.376126269, 0.112835975, -0.0268543303,
                  0.00518931368, -0.000801886301, 7.88250371e-05},
                 mul(size, size));
    auto [n, excess] = splitExp(
        evaluate({-1.84960552, -2.63896621, -0.843126747, -0.0414619635,
                  0.00981661504, -0.00176506039, 0.000167899359},
                 add(size, get(-1))));
    Value large =
        fma(add(excess, get(1)), e.create<arith::NegFOp>(getPower(n)), get(1));
    return e.create<math::CopySignOp>(
        select(is(Compare::ULT, size, 1), fma(size, small, size), large), x);
  }

private:
  /// log 2 in two parts. The first is short, so its multiples are exact.
  static constexpr double log2High = 0x1.62e4p-1;
  static constexpr double log2Low = 1.4286068203094173e-06;

  Value get(double number) {
    return e.create<arith::ConstantOp>(DenseElementsAttr::get(
        type, Attribute(FloatAttr::get(type.getElementType(), number))));
  }
  Value getBits(int64_t number) {
    return e.create<arith::ConstantOp>(DenseElementsAttr::get(
        bitsType,
        Attribute(IntegerAttr::get(bitsType.getElementType(), number))));
  }
  Value toBits(Value x) { return e.create<arith::BitcastOp>(bitsType, x); }
  Value fromBits(Value bits) { return e.create<arith::BitcastOp>(type, bits); }
  Value toExponent(Value n) {
    return e.create<arith::ShLIOp>(n, getBits(fractionBits));
  }
  /// 2^n.
  Value getPower(Value n) {
    return fromBits(toExponent(e.create<arith::AddIOp>(n, getBits(bias))));
  }

  Value add(Value a, Value b) { return e.create<arith::AddFOp>(a, b); }
  Value mul(Value a, Value b) { return e.create<arith::MulFOp>(a, b); }
  /// Rounded once where the CPU can, and else twice.
  Value fma(Value a, Value b, Value c) {
    constexpr auto contract = arith::FastMathFlags::contract;
    return e.create<arith::AddFOp>(e.create<arith::MulFOp>(a, b, contract), c,
                                   contract);
  }
  Value is(Compare relation, Value x, double number) {
    return e.create<arith::CmpFOp>(relation, x, get(number));
  }
  Value select(Value condition, Value a, Value b) {
    return e.create<arith::SelectOp>(condition, a, b);
  }
  /// Keeps NaN.
  Value atMost(Value x, double limit) {
    return select(is(Compare::OGT, x, limit), get(limit), x);
  }

  /// The polynomial whose coefficients are given from the constant one.
  Value evaluate(ArrayRef<double> coefficients, Value x) {
    Value sum = get(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, x, get(coefficient));
    return sum;
  }

  /// The integer n and the small q for which exp(x) = 2^n (1 + q).
  std::pair<Value, Value> splitExp(Value x) {
    // Adding this leaves the nearest integer in the lowest bits.
    double shifter = std::ldexp(1.5, fractionBits);
    Value shifted = fma(x, get(std::numbers::log2e), get(shifter));
    Value count = add(shifted, get(-shifter));
    Value r = fma(count, get(-log2Low), fma(count, get(-log2High), x));
    // The even and the odd powers are two chains, each half as long.
    std::array<SmallVector<double>, 2> series;
    double term = 1;
    for (int power : llvm::seq_inclusive(2, isDouble ? 13 : 7))
      series[power % 2].push_back(term /= power);
    Value square = mul(r, r), odd = evaluate(series[1], square);
    Value rest = fma(odd, r, evaluate(series[0], square));
    return {e.create<arith::SubIOp>(toBits(shifted), toBits(get(shifter))),
            fma(square, rest, r)};
  }

  Emitter &e;
  VectorType type;
  bool isDouble;
  VectorType bitsType;
  int fractionBits, bias;
};

} // namespace

Value cpu::approximate(Emitter &e, Operation *op, Value vector) {
  auto type = cast<VectorType>(vector.getType());
  if (!isa<math::ExpOp, math::LogOp, math::TanhOp, math::ErfOp>(op) ||
      (isa<math::ErfOp>(op) && type.getElementType().isF64()))
    return nullptr;
  if (type.getElementTypeBitWidth() < 32) {
    Value wide =
        e.create<arith::ExtFOp>(type.clone(e.builder.getF32Type()), vector);
    return e.create<arith::TruncFOp>(type, approximate(e, op, wide));
  }
  Functions functions(e, type);
  if (isa<math::ExpOp>(op))
    return functions.exp(vector);
  if (isa<math::LogOp>(op))
    return functions.log(vector);
  return isa<math::TanhOp>(op) ? functions.tanh(vector) : functions.erf(vector);
}

Value cpu::emitDecay(Emitter &e, Value vector) {
  return Functions(e, cast<VectorType>(vector.getType())).decay(vector);
}
