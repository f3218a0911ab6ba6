// Arithmetic and comparisons of floats. What rounds to the nearest is this
// CPU's own instruction, and the rest calls a handler.

#include "Simulator/Instructions/Arithmetic.h"

#include "llvm/ADT/StringSwitch.h"

#include <cfenv>
#include <cmath>

using namespace llvm;
using namespace graft::sim;
using Sources = ArrayRef<Value *>;

Value *graft::sim::decodeFloat(IRBuilderBase &b, Value *bits, ptx::Type type) {
  if (type.kind == ptx::Type::BFloat)
    bits = b.CreateShl(b.CreateZExt(bits, b.getInt32Ty()), 16);
  else if (type.bits == 16)
    return b.CreateFPExt(b.CreateBitCast(bits, b.getHalfTy()), b.getFloatTy());
  return b.CreateBitCast(bits,
                         type.bits == 64 ? b.getDoubleTy() : b.getFloatTy());
}

Value *graft::sim::encodeFloat(IRBuilderBase &b, Value *value, ptx::Type type) {
  if (type.kind != ptx::Type::BFloat)
    return b.CreateBitCast(
        type.bits == 16 ? b.CreateFPTrunc(value, b.getHalfTy()) : value,
        b.getIntNTy(type.bits));
  Value *bits = b.CreateBitCast(value, b.getInt32Ty());
  Value *bias =
      b.CreateAdd(b.CreateAnd(b.CreateLShr(bits, 16), 1), b.getInt32(0x7fff));
  return b.CreateSelect(b.CreateFCmpUNO(value, value), b.getInt16(0x7fff),
                        extractLane(b, b.CreateAdd(bits, bias), 1, 16));
}

Value *graft::sim::flushSubnormal(IRBuilderBase &b, Value *bits,
                                  ptx::Type type) {
  uint64_t exponent = type.kind == ptx::Type::BFloat ? 0x7f80
                      : type.bits == 16              ? 0x7c00
                      : type.bits == 32              ? 0x7f800000
                                                     : 0x7ffULL << 52;
  return b.CreateSelect(b.CreateIsNull(b.CreateAnd(bits, exponent)),
                        b.CreateAnd(bits, APInt::getSignMask(type.bits)), bits);
}

Value *graft::sim::saturate(IRBuilderBase &b, Value *value) {
  Value *zero = ConstantFP::get(value->getType(), 0);
  Value *one = ConstantFP::get(value->getType(), 1);
  return b.CreateSelect(b.CreateFCmpOGT(value, zero),
                        b.CreateSelect(b.CreateFCmpOLT(value, one), value, one),
                        zero);
}

Value *graft::sim::rectify(IRBuilderBase &b, Value *value) {
  Value *zero = ConstantFP::get(value->getType(), 0);
  return b.CreateSelect(b.CreateFCmpOLE(value, zero), zero, value);
}

template <typename T>
static auto findFunction(StringRef name) {
  return StringSwitch<T (*)(T, T, T)>(name)
      .Case("add", [](T a, T b, T) { return a + b; })
      .Case("sub", [](T a, T b, T) { return a - b; })
      .Case("mul", [](T a, T b, T) { return a * b; })
      .Case("div", [](T a, T b, T) { return a / b; })
      .Cases({"fma", "mad"}, [](T a, T b, T c) { return std::fma(a, b, c); })
      .Case("rcp", [](T a, T, T) { return 1 / a; })
      .Case("sqrt", [](T a, T, T) { return std::sqrt(a); })
      .Case("rsqrt", [](T a, T, T) { return T(1 / std::sqrt(double(a))); })
      .Case("ex2", [](T a, T, T) { return std::exp2(a); })
      .Case("lg2", [](T a, T, T) { return std::log2(a); })
      .Case("sin", [](T a, T, T) { return std::sin(a); })
      .Case("cos", [](T a, T, T) { return std::cos(a); })
      .Case("tanh", [](T a, T, T) { return std::tanh(a); })
      .Default(nullptr);
}

/// An approximate function is as exact as the C library makes it. A quotient or
/// a root is rounded toward zero, so that it cannot pass for the exact one.
template <typename T, typename Bits>
static Handler makeHandler(StringRef name, StringRef rounding) {
  T (*function)(T, T, T) = findFunction<T>(name);
  int mode = rounding == "rz"   ? FE_TOWARDZERO
             : rounding == "rm" ? FE_DOWNWARD
             : rounding == "rp" ? FE_UPWARD
                                : FE_TONEAREST;
  bool isCoarse = mode == FE_TONEAREST && (name == "div" || name == "sqrt");
  return [=](Thread &thread) {
    auto compute = [&](int mode) {
      auto get = [&](unsigned i) { return bit_cast<T>(Bits(thread[i])); };
      if (mode != FE_TONEAREST)
        std::fesetround(mode);
      T result = function(get(0), get(1), get(2));
      if (mode != FE_TONEAREST)
        std::fesetround(FE_TONEAREST);
      return result;
    };
    T result = compute(mode);
    if (isCoarse && std::isfinite(result))
      result = compute(FE_TOWARDZERO);
    thread[0] = bit_cast<Bits>(result);
  };
}

/// Of three f32 that came from 16 bits. It rounds to odd, so that the rounding
/// back to 16 bits is the only one to count.
static void fuseNarrow(Thread &thread) {
  auto get = [&](unsigned i) -> double {
    return bit_cast<float>(uint32_t(thread[i]));
  };
  double product = get(0) * get(1), sum = product + get(2);
  double part = sum - product;
  auto rounded = float(sum);
  double error = (sum - rounded) + ((product - (sum - part)) + (get(2) - part));
  if (std::isfinite(rounded) && error != 0 &&
      !(bit_cast<uint32_t>(rounded) & 1))
    rounded = std::nextafter(rounded, error < 0 ? -INFINITY : INFINITY);
  thread[0] = bit_cast<uint32_t>(rounded);
}

static Value *callOnFloats(Translator &t, Handler handler, Sources x) {
  IRBuilderBase &b = t.builder;
  Type *type = x.front()->getType();
  unsigned bits = type->getScalarSizeInBits();
  Values words(3, b.getIntN(bits, 0));
  for (auto [word, value] : zip(words, x))
    word = b.CreateBitCast(value, word->getType());
  t.call(std::move(handler), words);
  return b.CreateBitCast(t.getResult(0, bits), type);
}

static Value *compute(Translator &t, ptx::Type type, StringRef rounding,
                      Sources x) {
  IRBuilderBase &b = t.builder;
  StringRef name = t.name;
  if (rounding.empty() || rounding == "rn") {
    if (name == "add")
      return b.CreateFAdd(x[0], x[1]);
    if (name == "sub")
      return b.CreateFSub(x[0], x[1]);
    if (name == "mul")
      return b.CreateFMul(x[0], x[1]);
    if (name == "div")
      return b.CreateFDiv(x[0], x[1]);
    if (name == "rcp")
      return b.CreateFDiv(ConstantFP::get(x[0]->getType(), 1), x[0]);
    if (name == "sqrt")
      return b.CreateUnaryIntrinsic(Intrinsic::sqrt, x[0]);
    if (name == "fma" || name == "mad")
      return type.bits == 16 ? callOnFloats(t, fuseNarrow, x)
                             : b.CreateFMA(x[0], x[1], x[2]);
  }
  return callOnFloats(t,
                      type.bits == 64
                          ? makeHandler<double, uint64_t>(name, rounding)
                          : makeHandler<float, uint32_t>(name, rounding),
                      x);
}

/// Takes bits, and gives numbers.
static Values decodeAll(IRBuilderBase &b, Sources sources, ptx::Type type,
                        bool flushes) {
  return map_to_vector<6>(sources, [&](Value *bits) {
    return decodeFloat(b, flushes ? flushSubnormal(b, bits, type) : bits, type);
  });
}

static void translateRounded(Translator &t, ptx::Type type, unsigned count) {
  IRBuilderBase &b = t.builder;
  StringRef rounding = t.takeOneOf({"rn", "rz", "rm", "rp", "approx", "full"});
  bool flushes = t.take("ftz"), saturates = t.take("sat"),
       isRelu = t.take("relu");
  // The coarse reciprocals of a double read and write only its upper half.
  bool isHalved = type.bits == 64 && rounding == "approx" && flushes;
  if (type.bits == 16 && !is_contained({"", "rn", "approx"}, rounding))
    return t.refuse();
  mapLanes(t, type, count, [&](Sources sources) {
    Values own(sources);
    if (isHalved)
      own[0] = b.CreateAnd(own[0], ~0ULL << 32);
    Value *result =
        compute(t, type, rounding, decodeAll(b, own, type, flushes));
    result = saturates ? saturate(b, result)
             : isRelu  ? rectify(b, result)
                       : result;
    result = encodeFloat(b, result, type);
    if (isHalved)
      result = b.CreateAnd(result, ~0ULL << 32);
    return flushes ? flushSubnormal(b, result, type) : result;
  });
}

/// -0 is less than 0. A NaN gives way to a number, unless the instruction says
/// `.NaN`.
static void translateExtremum(Translator &t, ptx::Type type) {
  IRBuilderBase &b = t.builder;
  bool flushes = t.take("ftz"), keepsNan = t.take("NaN");
  Intrinsic::ID id =
      t.name == "min" ? (keepsNan ? Intrinsic::minimum : Intrinsic::minimumnum)
                      : (keepsNan ? Intrinsic::maximum : Intrinsic::maximumnum);
  mapLanes(t, type, t.getNumOperands() == 4 ? 3 : 2, [&](Sources sources) {
    Values x = decodeAll(b, sources, type, flushes);
    for (Value *other : drop_begin(x))
      x[0] = b.CreateBinaryIntrinsic(id, x[0], other);
    return encodeFloat(b, x[0], type);
  });
}

static void compareFloats(Translator &t, ptx::Type type) {
  // In the order of LLVM's predicates, from 1 on.
  static const StringRef names[] = {"eq",  "gt",  "ge",  "lt",  "le",
                                    "ne",  "num", "nan", "equ", "gtu",
                                    "geu", "ltu", "leu", "neu"};
  const StringRef *found = find(names, t.takeOneOf(names));
  if (found == std::end(names))
    return t.refuse();
  IRBuilderBase &b = t.builder;
  bool flushes = t.take("ftz");
  Value *left = t.read(1, type), *right = t.read(2, type);
  Values results;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    Values x = decodeAll(b,
                         {extractLane(b, left, lane, type.bits),
                          extractLane(b, right, lane, type.bits)},
                         type, flushes);
    results.push_back(
        b.CreateFCmp(CmpInst::Predicate(found - names + 1), x[0], x[1]));
  }
  writePredicates(t, results);
}

static void translateTest(Translator &t, ptx::Type type) {
  FPClassTest test = StringSwitch<FPClassTest>(
                         t.takeOneOf({"finite", "infinite", "number",
                                      "notanumber", "normal", "subnormal"}))
                         .Case("finite", fcFinite)
                         .Case("infinite", fcInf)
                         .Case("number", ~fcNan)
                         .Case("notanumber", fcNan)
                         .Case("normal", fcNormal | fcZero)
                         .Default(fcSubnormal);
  t.write(t.builder.createIsFPClass(
      decodeFloat(t.builder, t.read(1, type), type), test));
}

bool graft::sim::translateFloat(Translator &t) {
  IRBuilderBase &b = t.builder;
  StringRef name = t.name;
  bool isRounded = findFunction<float>(name) != nullptr;
  if (!isRounded &&
      !is_contained({"min", "max", "abs", "neg", "copysign", "setp", "testp"},
                    name))
    return false;
  ptx::Type type = t.getType();
  if (!type.isFloat())
    return false;

  APInt sign = APInt::getSignMask(type.bits);
  if (isRounded) {
    translateRounded(t, type,
                     name == "fma" || name == "mad"                     ? 3
                     : is_contained({"add", "sub", "mul", "div"}, name) ? 2
                                                                        : 1);
  } else if (name == "min" || name == "max") {
    translateExtremum(t, type);
  } else if (name == "setp") {
    compareFloats(t, type);
  } else if (name == "testp") {
    translateTest(t, type);
  } else if (name == "copysign") {
    mapLanes(t, type, 2, [&](Sources x) {
      return b.CreateOr(b.CreateAnd(x[0], sign), b.CreateAnd(x[1], ~sign));
    });
  } else {
    bool flushes = t.take("ftz");
    mapLanes(t, type, 1, [&](Sources x) {
      Value *bits = flushes ? flushSubnormal(b, x[0], type) : x[0];
      return name == "abs" ? b.CreateAnd(bits, ~sign) : b.CreateXor(bits, sign);
    });
  }
  return true;
}
