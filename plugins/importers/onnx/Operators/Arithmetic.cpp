// Arithmetic, comparisons, logic and casts, element by element.

#include "Operators/Common.h"

#include <cfloat>
#include <cmath>

namespace graft::onnx {

template <auto Formula>
static Tensor unary(Node &node) {
  Tensor x = node.input(0);
  return map(x, [&] { return Formula(x.read()); });
}

/// The op of `math` that is named.
template <size_t Length>
struct MathOp {
  constexpr MathOp(const char (&given)[Length]) {
    std::ranges::copy(given, name);
  }
  char name[Length];
};

template <MathOp Op>
static Tensor math(Node &node) {
  Tensor x = node.input(0);
  return map(x,
             [&] { return call(Op.name, x.read().widen()).to(x.getType()); });
}

/// Before opset 7, the second operand may start at any axis of the first.
static Tensor getSecond(Node &node) {
  Tensor a = node.input(0), b = node.input(1);
  if (!node.getFlag("broadcast") || !node.has("axis"))
    return b;
  int64_t rest = a.getRank() - node.getAxis(a, {}) - b.getRank();
  return reshape(b, join(b.getShape(), Shape(std::max<int64_t>(rest, 0), 1)));
}

template <auto Formula>
static Tensor binary(Node &node) {
  Tensor a = node.input(0), b = getSecond(node);
  return map({a, b}, [&] {
    Scalar left = a.read();
    return Formula(left, b.read());
  });
}

template <auto Formula>
static Tensor variadic(Node &node) {
  Tensor total = node.input(0);
  for (Tensor x : node.getInputs().drop_front())
    total = map({total, x}, [&] {
      Scalar left = total.read();
      return Formula(left, x.read());
    });
  return total;
}

constexpr auto add = [](Scalar a, Scalar b) { return a + b; };
constexpr auto both = [](Scalar a, Scalar b) { return a & b; };
constexpr auto either = [](Scalar a, Scalar b) { return a | b; };
constexpr auto justOne = [](Scalar a, Scalar b) { return a ^ b; };
constexpr auto invert = [](Scalar x) { return ~x; };

/// Narrow floats are rounded once, after `finish`.
static Tensor addInputs(Node &node, function_ref<Scalar(Scalar)> finish) {
  Tensor total = node.input(0);
  DataType type = total.getType();
  for (Tensor x : node.getInputs().drop_front()) {
    node.check(x.getType() == type, "expected operands of one type, got " +
                                        getName(type) + " and " +
                                        getName(x.getType()));
    total = map({total, x}, [&] {
      Scalar left = total.read().widen();
      return left + x.read().widen();
    });
  }
  return map(total, [&] { return finish(total.read()).to(type); });
}

static Tensor convertSum(Node &node) {
  Tensor first = node.input(0);
  bool isNarrow = getComputeType(first.getType()) != first.getType();
  return node.getInputs().size() <= 2 || !isNarrow
             ? variadic<add>(node)
             : addInputs(node, [](Scalar sum) { return sum; });
}

static Tensor convertMean(Node &node) {
  return addInputs(node,
                   [&](Scalar sum) { return sum / node.getInputs().size(); });
}

static Tensor convertMod(Node &node) {
  Tensor a = node.input(0), b = node.input(1);
  return map({a, b}, [&] {
    Scalar left = a.read().widen(), right = b.read().widen();
    return (node.getFlag("fmod") ? left % right : floorMod(left, right))
        .to(a.getType());
  });
}

/// By squaring. Past an exponent of 63, only 0, 1 and -1 do not overflow.
static Scalar raiseInteger(Scalar base, Scalar exponent) {
  Scalar power = base, result = select((exponent & 1) != 0, base, 1);
  for (int bit = 1; bit < 6; ++bit) {
    power = power * power;
    result = select((exponent & (1 << bit)) != 0, result * power, result);
  }
  Scalar isUnit = abs(base) == 1;
  return select(isUnit | ((exponent >= 0) & (exponent < 64)), result, 0);
}

static Tensor convertPow(Node &node) {
  Tensor a = node.input(0), b = getSecond(node);
  DataType type = a.getType();
  double small = b.getSplat().value_or(0);
  return map({a, b}, [&] {
    Scalar base = a.read().widen(), exponent = b.read();
    if (small == 1 || small == 2 || small == 3 || small == 4) {
      Scalar result = base;
      for (int i = 1; i < small; ++i)
        result = result * base;
      return result.to(type);
    }
    // A float would round a large integer, and lose whether it is odd.
    bool isExact =
        isFloat(b.getType()) || (b.getSplat() && std::abs(small) < 1e6);
    if (isFloat(type) && isExact)
      return pow(base, exponent.to(base.getType())).to(type);
    if (!isFloat(type) && isInteger(b.getType()))
      return raiseInteger(base, exponent.to(DataType::Int64));
    return pow(base.to(DataType::Double), exponent.to(DataType::Double))
        .to(type);
  });
}

static Tensor convertBitShift(Node &node) {
  Tensor a = node.input(0), b = node.input(1);
  node.getString("direction");
  bool isLeft = node.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return map({a, b}, [&] {
    Scalar x = a.read(), count = b.read();
    unsigned last = describe(a.getType()).bits - 1;
    Scalar safe = count & last;
    return select(count == safe, isLeft ? x << safe : x >> safe, 0);
  });
}

static Tensor convertClip(Node &node) {
  Tensor x = node.input(0);
  return map(x, [&] {
    Scalar y = x.read();
    if (node.getOpset() < 11)
      return clamp(y, node.getFloat("min", -FLT_MAX),
                   node.getFloat("max", FLT_MAX));
    if (node.input(1))
      y = max(y, node.input(1).item());
    return node.input(2) ? min(y, node.input(2).item()) : y;
  });
}

static Tensor convertIsInf(Node &node) {
  Tensor x = node.input(0);
  bool positive = node.getFlag("detect_positive", true);
  bool negative = node.getFlag("detect_negative", true);
  return map(x, [&] {
    if (!positive && !negative)
      return constant(node, DataType::Bool, 0);
    Scalar value = x.read();
    return (positive ? (negative ? abs(value) : value) : -value) == HUGE_VAL;
  });
}

static Tensor convertWhere(Node &node) {
  return map(node.getInputs(), [&] {
    Scalar condition = node.input(0).read(), a = node.input(1).read();
    return select(condition, a, node.input(2).read());
  });
}

static Tensor castTo(Node &node, DataType type) {
  Tensor x = node.input(0);
  if (x.getType() == type)
    return x;
  return map(x,
             [&] { return x.read().to(type, node.getFlag("saturate", true)); });
}

static Tensor convertBitCast(Node &node) {
  Tensor x = node.input(0);
  DataType type = node.getType("to");
  auto asByte = [](DataType of) {
    return of == DataType::Bool ? DataType::UInt8 : of;
  };
  return map(x, [&] {
    return x.read().to(asByte(x.getType())).bitcast(asByte(type)).to(type);
  });
}

static Scalar sign(Scalar x) { return select(x > 0, 1, select(x < 0, -1, x)); }

Family getArithmetic() {
  using S = Scalar;
  constexpr llvm::StringLiteral old = "axis broadcast";
  // clang-format off
  static constexpr Operator table[] = {
      {"Abs", 1, 1, 1, "", unary<[](S x) { return abs(x); }>},
      {"Acos", 7, 1, 1, "", math<"acos">},
      {"Acosh", 9, 1, 1, "", math<"acosh">},
      {"Add", 1, 2, 2, old, binary<add>},
      {"And", 1, 2, 2, old, binary<both>},
      {"Asin", 7, 1, 1, "", math<"asin">},
      {"Asinh", 9, 1, 1, "", math<"asinh">},
      {"Atan", 7, 1, 1, "", math<"atan">},
      {"Atanh", 9, 1, 1, "", math<"atanh">},
      {"BitCast", 26, 1, 1, "to", convertBitCast},
      {"BitShift", 11, 2, 2, "direction", convertBitShift},
      {"BitwiseAnd", 18, 2, 2, "", binary<both>},
      {"BitwiseNot", 18, 1, 1, "", unary<invert>},
      {"BitwiseOr", 18, 2, 2, "", binary<either>},
      {"BitwiseXor", 18, 2, 2, "", binary<justOne>},
      {"Cast", 1, 1, 1, "to saturate round_mode", [](Node &n) { return castTo(n, n.getType("to")); },
       "Not to `float8e8m0`."},
      {"CastLike", 15, 2, 2, "saturate round_mode", [](Node &n) { return castTo(n, n.input(1).getType()); },
       "Not to `float8e8m0`."},
      {"Ceil", 1, 1, 1, "", math<"ceil">},
      {"Clip", 1, 1, 3, "min max", convertClip},
      {"Cos", 7, 1, 1, "", math<"cos">},
      {"Cosh", 9, 1, 1, "", math<"cosh">},
      {"Div", 1, 2, 2, old, binary<[](S a, S b) { return a / b; }>},
      {"Equal", 1, 2, 2, old, binary<[](S a, S b) { return a == b; }>},
      {"Erf", 9, 1, 1, "", math<"erf">},
      {"Exp", 1, 1, 1, "", math<"exp">},
      {"Floor", 1, 1, 1, "", math<"floor">},
      {"Greater", 1, 2, 2, old, binary<[](S a, S b) { return a > b; }>},
      {"GreaterOrEqual", 12, 2, 2, "", binary<[](S a, S b) { return a >= b; }>},
      {"IsInf", 10, 1, 1, "detect_negative detect_positive", convertIsInf},
      {"IsNaN", 9, 1, 1, "", unary<[](S x) { return isNaN(x); }>},
      {"Less", 1, 2, 2, old, binary<[](S a, S b) { return a < b; }>},
      {"LessOrEqual", 12, 2, 2, "", binary<[](S a, S b) { return a <= b; }>},
      {"Log", 1, 1, 1, "", math<"log">},
      {"Max", 1, 1, many, "", variadic<[](S a, S b) { return max(a, b); }>},
      {"Mean", 1, 1, many, "", convertMean},
      {"Min", 1, 1, many, "", variadic<[](S a, S b) { return min(a, b); }>},
      {"Mod", 10, 2, 2, "fmod", convertMod},
      {"Mul", 1, 2, 2, old, binary<[](S a, S b) { return a * b; }>},
      {"Neg", 1, 1, 1, "", unary<[](S x) { return -x; }>},
      {"Not", 1, 1, 1, "", unary<invert>},
      {"Or", 1, 2, 2, old, binary<either>},
      {"Pow", 1, 2, 2, old, convertPow},
      {"Reciprocal", 1, 1, 1, "", unary<[](S x) { return 1 / x; }>},
      {"Round", 11, 1, 1, "", math<"roundeven">},
      {"Sign", 9, 1, 1, "", unary<sign>},
      {"Sin", 7, 1, 1, "", math<"sin">},
      {"Sinh", 9, 1, 1, "", math<"sinh">},
      {"Sqrt", 1, 1, 1, "", math<"sqrt">},
      {"Sub", 1, 2, 2, old, binary<[](S a, S b) { return a - b; }>},
      {"Sum", 1, 1, many, "", convertSum},
      {"Tan", 7, 1, 1, "", math<"tan">},
      {"Tanh", 1, 1, 1, "", math<"tanh">},
      {"Where", 9, 3, 3, "", convertWhere},
      {"Xor", 1, 2, 2, old, binary<justOne>},
  };
  // clang-format on
  return {"Arithmetic, logic and casts", table};
}

} // namespace graft::onnx
