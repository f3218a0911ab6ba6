#include "Scalars.h"

#include "graft/Types.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

// In a formula, $0 is the first operand, #0 is that with its sign, and @ is the
// suffix of libm's functions. `1u *` keeps C from promoting to a signed type.
// clang-format off
static const llvm::StringMap<StringRef> formulas = {
    {"arith.addi", "$0 + $1"},      {"arith.addf", "$0 + $1"},
    {"arith.subi", "$0 - $1"},      {"arith.subf", "$0 - $1"},
    {"arith.muli", "1u * $0 * $1"}, {"arith.mulf", "$0 * $1"},
    {"arith.divui", "$0 / $1"},     {"arith.divf", "$0 / $1"},
    {"arith.remui", "$0 % $1"},     {"arith.remf", "fmod@($0, $1)"},
    {"arith.divsi", "#0 / #1"},     {"arith.negf", "-$0"},
    {"arith.remsi", "#0 % #1"},     {"arith.maxnumf", "fmax@($0, $1)"},
    {"arith.andi", "$0 & $1"},      {"arith.minnumf", "fmin@($0, $1)"},
    {"arith.ori", "$0 | $1"},       {"arith.xori", "$0 ^ $1"},
    {"arith.extui", "$0"},          {"arith.extsi", "#0"},
    {"arith.index_castui", "$0"},   {"arith.index_cast", "#0"},
    {"arith.uitofp", "$0"},         {"arith.sitofp", "#0"},
    {"arith.fptoui", "(uint64_t)$0"}, {"arith.fptosi", "(int64_t)$0"},
    {"arith.trunci", "$0"}, {"arith.extf", "$0"}, {"arith.truncf", "$0"},
    {"arith.maxui", "$0 > $1 ? $0 : $1"}, {"arith.maxsi", "#0 > #1 ? $0 : $1"},
    {"arith.minui", "$0 < $1 ? $0 : $1"}, {"arith.minsi", "#0 < #1 ? $0 : $1"},
    {"arith.shli", "(uint64_t)$0 << ($1 & 63)"},
    {"arith.shrui", "(uint64_t)$0 >> ($1 & 63)"},
    {"arith.shrsi", "(int64_t)#0 >> ($1 & 63)"},
    {"arith.ceildivui", "$0 / $1 + ($0 % $1 != 0)"},
    {"arith.ceildivsi", "#0 / #1 + (#0 % #1 && (#0 < 0) == (#1 < 0))"},
    {"arith.floordivsi", "#0 / #1 - (#0 % #1 && (#0 < 0) != (#1 < 0))"},
    {"arith.maximumf", "isnan($0) || $0 > $1 || ($0 == $1 && signbit($1)) ? $0 : $1"},
    {"arith.minimumf", "isnan($0) || $0 < $1 || ($0 == $1 && signbit($0)) ? $0 : $1"},
    {"math.absi", "#0 < 0 ? -$0 : $0"},   {"math.absf", "fabs@($0)"},
    {"math.powf", "pow@($0, $1)"},        {"math.fpowi", "pow($0, #1)"},
    {"math.rsqrt", "1 / sqrt@($0)"},      {"math.roundeven", "nearbyint@($0)"},
    {"math.isnan", "isnan($0) != 0"},     {"math.isfinite", "isfinite($0) != 0"},
    {"math.atan2", "atan2@($0, $1)"},     {"math.fma", "fma@($0, $1, $2)"},
    {"math.copysign", "copysign@($0, $1)"}, {"ub.poison", "0"}};

// In the order of the predicates of arith.cmpi and arith.cmpf.
constexpr StringRef integerComparisons[] = {
    "$0 == $1", "$0 != $1", "#0 < #1", "#0 <= #1", "#0 > #1", "#0 >= #1",
    "$0 < $1", "$0 <= $1", "$0 > $1", "$0 >= $1"};
constexpr StringRef floatComparisons[] = {
    "0", "$0 == $1", "$0 > $1", "$0 >= $1", "$0 < $1", "$0 <= $1",
    "$0 < $1 || $0 > $1", "!isunordered($0, $1)", "!($0 < $1 || $0 > $1)",
    "!($0 <= $1)", "!($0 < $1)", "!($0 >= $1)", "!($0 > $1)", "$0 != $1",
    "isunordered($0, $1) != 0", "1"};

// The ops of `math` that have one operand, and their name in libm.
constexpr StringRef libmFunctions[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "ceil", "cos",
    "cosh", "erf", "erfc", "exp", "exp2", "expm1", "floor", "log", "log10",
    "log1p", "log2", "round", "sin", "sinh", "sqrt", "tan", "tanh", "trunc"};
// clang-format on

static std::string getFormula(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (name == "arith.cmpi" || name == "arith.cmpf") {
    int64_t predicate = op->getAttrOfType<IntegerAttr>("predicate").getInt();
    return (name == "arith.cmpi" ? integerComparisons
                                 : floatComparisons)[predicate]
        .str();
  }
  if (StringRef function = name; function.consume_front("math.") &&
                                 llvm::is_contained(libmFunctions, function))
    return function.str() + "@($0)";
  return op->hasAttr("roundingmode") ? "" : formulas.lookup(name).str();
}

/// The digits of the fraction of a float of 16 bits; 0 for any other type.
static int getHalfDigits(Type type) {
  return type.isF16() ? 10 : type.isBF16() ? 7 : 0;
}

/// The width of an integer that does not fill its C type; otherwise 0.
static unsigned getOddWidth(Type type) {
  unsigned width = type.isInteger() ? type.getIntOrFloatBitWidth() : 0;
  return width == 8 * graft::getElementBytes(type) ? 0 : width;
}

std::string cbackend::getScalarType(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  int64_t bits = 8 * graft::getElementBytes(type);
  if (getHalfDigits(type) || (type.isIntOrIndex() && bits <= 64))
    return formatv("uint{0}_t", bits);
  return "";
}

std::string cbackend::writeLiteral(Type type, const APInt &bits) {
  if (!type.isF32() && !type.isF64())
    return std::to_string(bits.getZExtValue()) +
           (bits.getBitWidth() > 32 ? "ull" : "u");
  APFloat number =
      abs(APFloat(cast<FloatType>(type).getFloatSemantics(), bits));
  char digits[32];
  number.convertToHexString(digits, 0, false, APFloat::rmNearestTiesToEven);
  std::string size = digits + std::string(type.isF32() ? "f" : "");
  if (!number.isFinite())
    size = number.isNaN() ? "NAN" : "INFINITY";
  return bits.isSignBitSet() ? "(-" + size + ")" : size;
}

std::string cbackend::truncate(Type type, const std::string &bits) {
  unsigned width = getOddWidth(type);
  return width ? formatv("({0}) & {1:x}", bits, llvm::maxUIntN(width)) : bits;
}

std::string cbackend::asSigned(Type type, const std::string &variable) {
  if (unsigned width = getOddWidth(type))
    return formatv("((int64_t)({0} ^ {1:x}) - {1:x})", variable,
                   uint64_t{1} << (width - 1));
  return formatv("({0}){1}", getScalarType(type).substr(1), variable);
}

std::string cbackend::writeExpression(Operation *op,
                                      ArrayRef<std::string> operands) {
  std::string formula = getFormula(op), text;
  if (formula.empty() || !op->getResult(0).getType().isIntOrIndexOrFloat())
    return "";
  Type result = op->getResult(0).getType();
  for (size_t i = 0; i < formula.size(); ++i) {
    char c = formula[i];
    if (c == '@') {
      text += result.isF32() ? "f" : "";
    } else if (c == '$' || c == '#') {
      size_t index = formula[++i] - '0';
      Type type = op->getOperand(index).getType();
      if (int digits = getHalfDigits(type))
        text += formatv("GRAFT_widen({0}, {1})", operands[index], digits);
      else
        text += c == '#' ? asSigned(type, operands[index]) : operands[index];
    } else {
      text += c;
    }
  }
  if (int digits = getHalfDigits(result))
    return formatv("GRAFT_narrow({0}, {1})", text, digits);
  return truncate(result, text);
}
