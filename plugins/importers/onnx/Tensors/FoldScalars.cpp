// The meaning of the ops on scalars that formulas become.

#include "Tensors/Folder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;

namespace graft::onnx {

using Result = std::optional<Element>;

static unsigned getBits(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static APFloat toApFloat(Element element, Type type) {
  APFloat value(toReal(element));
  bool losesInfo = false;
  value.convert(cast<FloatType>(type).getFloatSemantics(),
                APFloat::rmNearestTiesToEven, &losesInfo);
  return value;
}

static APInt toApInt(Element element, Type type) {
  return APInt(64, element.getStatic()).trunc(getBits(type));
}

Element narrow(Element element, Type type) {
  if (type.isF32())
    return fromReal(static_cast<float>(toReal(element)));
  if (isa<FloatType>(type))
    return type.isF64() ? element
                        : fromReal(toApFloat(element, type).convertToDouble());
  if (!element.isStatic())
    return element;
  return type.isInteger(1)
             ? element.getStatic() & 1
             : llvm::SignExtend64(element.getStatic(), getBits(type));
}

TypedAttr toAttribute(Element element, Type type) {
  if (isa<FloatType>(type))
    return FloatAttr::get(type, toApFloat(element, type));
  return IntegerAttr::get(type, toApInt(element, type));
}

static ScalarFunction getRealFunction(StringRef name) {
  using Function = double (*)(double, double);
#define UNARY(NAME, FUNCTION)                                                  \
  {                                                                            \
    "math." NAME, [](double a, double) { return FUNCTION(a); }                 \
  }
  static const llvm::StringMap<Function> functions = {
      {"arith.addf", [](double a, double b) { return a + b; }},
      {"arith.subf", [](double a, double b) { return a - b; }},
      {"arith.mulf", [](double a, double b) { return a * b; }},
      {"arith.divf", [](double a, double b) { return a / b; }},
      {"arith.remf", [](double a, double b) { return std::fmod(a, b); }},
      {"arith.negf", [](double a, double) { return -a; }},
      {"arith.extf", [](double a, double) { return a; }},
      {"arith.truncf", [](double a, double) { return a; }},
      {"arith.minimumf",
       [](double a, double b) {
         return llvm::minimum(APFloat(a), APFloat(b)).convertToDouble();
       }},
      {"arith.maximumf",
       [](double a, double b) {
         return llvm::maximum(APFloat(a), APFloat(b)).convertToDouble();
       }},
      {"math.powf", [](double a, double b) { return std::pow(a, b); }},
      UNARY("absf", std::abs),
      UNARY("ceil", std::ceil),
      UNARY("cos", std::cos),
      UNARY("erf", std::erf),
      UNARY("exp", std::exp),
      UNARY("floor", std::floor),
      UNARY("log", std::log),
      UNARY("roundeven", std::nearbyint),
      UNARY("rsqrt", 1 / std::sqrt),
      UNARY("sin", std::sin),
      UNARY("sqrt", std::sqrt),
      UNARY("tanh", std::tanh),
  };
#undef UNARY
  Function function = functions.lookup(name);
  if (!function)
    return nullptr;
  return [=](ArrayRef<Element> x) -> Result {
    return fromReal(function(toReal(x.front()), toReal(x.back())));
  };
}

/// Those that hold for symbolic operands too. A narrower integer could wrap.
static ScalarFunction getExtentFunction(StringRef name, Type from, Type to) {
  using Function = Extent (*)(Extent, Extent);
  static const llvm::StringMap<Function> onIntegers = {
      {"addi", [](Extent a, Extent b) { return a + b; }},
      {"subi", [](Extent a, Extent b) { return a - b; }},
      {"muli", [](Extent a, Extent b) { return a * b; }},
      {"divsi", [](Extent a, Extent b) { return a / b; }},
      {"remsi", [](Extent a, Extent b) { return a - a / b * b; }},
      {"minsi", [](Extent a, Extent b) { return min(a, b); }},
      {"maxsi", [](Extent a, Extent b) { return max(a, b); }},
      {"extsi", [](Extent a, Extent) { return a; }},
      {"trunci", [](Extent a, Extent) { return a; }},
      {"index_cast", [](Extent a, Extent) { return a; }},
  };
  static const llvm::StringMap<Function> onBools = {
      {"andi", [](Extent a, Extent b) { return select(a, b, 0); }},
      {"minui", [](Extent a, Extent b) { return select(a, b, 0); }},
      {"ori", [](Extent a, Extent b) { return select(a, 1, b); }},
      {"maxui", [](Extent a, Extent b) { return select(a, 1, b); }},
      {"xori", [](Extent a, Extent b) { return isEqual(isEqual(a, b), 0); }},
      {"extui", [](Extent a, Extent) { return a; }},
  };
  Function function = (from.isInteger(1) ? onBools : onIntegers).lookup(name);
  if (!function)
    return nullptr;
  bool divides = name == "divsi" || name == "remsi";
  bool mayWrap = !from.isInteger(1) && getBits(to) < 32;
  return [=](ArrayRef<Element> x) -> Result {
    if ((divides && x.back() == 0) || (mayWrap && !isStatic(x)))
      return std::nullopt;
    return function(x.front(), x.back());
  };
}

static ScalarFunction getBitsFunction(StringRef name, Type from) {
  using Bits = const APInt &;
  using Function = APInt (*)(Bits, Bits);
  static const llvm::StringMap<Function> functions = {
      {"andi", [](Bits a, Bits b) { return a & b; }},
      {"ori", [](Bits a, Bits b) { return a | b; }},
      {"xori", [](Bits a, Bits b) { return a ^ b; }},
      {"shli", [](Bits a, Bits b) { return a.shl(b); }},
      {"shrsi", [](Bits a, Bits b) { return a.ashr(b); }},
      {"shrui", [](Bits a, Bits b) { return a.lshr(b); }},
      {"minui", [](Bits a, Bits b) { return a.ult(b) ? a : b; }},
      {"maxui", [](Bits a, Bits b) { return a.ult(b) ? b : a; }},
      {"divui", [](Bits a, Bits b) { return b.isZero() ? b : a.udiv(b); }},
      {"remui", [](Bits a, Bits b) { return b.isZero() ? b : a.urem(b); }},
      {"extui", [](Bits a, Bits) { return a; }},
      {"index_castui", [](Bits a, Bits) { return a; }},
  };
  Function function = functions.lookup(name);
  if (!function)
    return nullptr;
  return [=](ArrayRef<Element> x) -> Result {
    if (!isStatic(x))
      return std::nullopt;
    return function(toApInt(x.front(), from), toApInt(x.back(), from))
        .getZExtValue();
  };
}

static Result compare(arith::CmpIPredicate predicate, Element a, Element b,
                      Type type) {
  if (a.isStatic() && b.isStatic())
    return arith::applyCmpPredicate(predicate, toApInt(a, type),
                                    toApInt(b, type));
  switch (predicate) {
  case arith::CmpIPredicate::eq:
    return isEqual(a, b);
  case arith::CmpIPredicate::ne:
    return isEqual(isEqual(a, b), 0);
  case arith::CmpIPredicate::slt:
    return isLess(a, b);
  case arith::CmpIPredicate::sle:
    return isEqual(isLess(b, a), 0);
  default:
    return std::nullopt;
  }
}

static Result convert(Operation *op, Element x, Type from, Type to) {
  if (!x.isStatic())
    return std::nullopt;
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    APFloat value(cast<FloatType>(to).getFloatSemantics());
    value.convertFromAPInt(toApInt(x, from), isa<arith::SIToFPOp>(op),
                           APFloat::rmNearestTiesToEven);
    return fromReal(value.convertToDouble());
  }
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    APSInt value(getBits(to), isa<arith::FPToUIOp>(op));
    bool isExact = false;
    if (APFloat(toReal(x)).convertToInteger(value, APFloat::rmTowardZero,
                                            &isExact) == APFloat::opInvalidOp)
      return std::nullopt;
    return value.getZExtValue();
  }
  APInt bits = isa<FloatType>(from) ? toApFloat(x, from).bitcastToAPInt()
                                    : toApInt(x, from);
  if (auto real = dyn_cast<FloatType>(to))
    return fromReal(APFloat(real.getFloatSemantics(), bits).convertToDouble());
  return bits.getZExtValue();
}

ScalarFunction getScalarFunction(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return nullptr;
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (isa<arith::SelectOp>(op))
    return [=](ArrayRef<Element> x) -> Result {
      if (!x[0].isStatic() && isa<FloatType>(to))
        return std::nullopt;
      return select(x[0], x[1], x[2]);
    };
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return [=, predicate = comparison.getPredicate()](ArrayRef<Element> x) {
      return compare(predicate, x[0], x[1], from);
    };
  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    return [predicate = comparison.getPredicate()](ArrayRef<Element> x) {
      return Result(arith::applyCmpPredicate(predicate, APFloat(toReal(x[0])),
                                             APFloat(toReal(x[1]))));
    };
  if (isa<arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp,
          arith::BitcastOp>(op))
    return [=](ArrayRef<Element> x) { return convert(op, x[0], from, to); };
  if (isa<FloatType>(from))
    return getRealFunction(op->getName().getStringRef());
  if (!from.isIntOrIndex() || !to.isIntOrIndex())
    return nullptr;
  StringRef name = op->getName().stripDialect();
  if (ScalarFunction function = getExtentFunction(name, from, to))
    return function;
  return getBitsFunction(name, from);
}

} // namespace graft::onnx
