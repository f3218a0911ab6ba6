// Arithmetic and comparisons of integers.

#include "Simulator/Instructions/Arithmetic.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace graft::sim;

void graft::sim::writePredicates(Translator &t, Values results) {
  IRBuilderBase &b = t.builder;
  if (results.size() == 1 && t.getParts(0).size() == 2)
    results.push_back(b.CreateNot(results.front()));
  StringRef op = t.takeOneOf({"and", "or", "xor"});
  Value *other = op.empty() ? nullptr : t.read(3, ptx::pred);
  for (auto [target, result] : zip(t.getParts(0), results))
    t.write(target, !other        ? result
                    : op == "and" ? b.CreateAnd(result, other)
                    : op == "or"  ? b.CreateOr(result, other)
                                  : b.CreateXor(result, other));
}

static void compareIntegers(Translator &t, ptx::Type type) {
  using P = CmpInst::Predicate;
  P predicate = StringSwitch<P>(t.takeOneOf({"eq", "ne", "lt", "le", "gt", "ge",
                                             "lo", "ls", "hi", "hs"}))
                    .Case("eq", P::ICMP_EQ)
                    .Case("ne", P::ICMP_NE)
                    .Cases({"lt", "lo"}, P::ICMP_ULT)
                    .Cases({"le", "ls"}, P::ICMP_ULE)
                    .Cases({"gt", "hi"}, P::ICMP_UGT)
                    .Cases({"ge", "hs"}, P::ICMP_UGE)
                    .Default(P::BAD_ICMP_PREDICATE);
  if (predicate == P::BAD_ICMP_PREDICATE)
    return t.refuse();
  if (type.isSigned())
    predicate = ICmpInst::getSignedPredicate(predicate);
  writePredicates(
      t, {t.builder.CreateICmp(predicate, t.read(1, type), t.read(2, type))});
}

/// The sum or the difference, which may take the carry flag, and may set it.
static Value *addCarrying(Translator &t, Value *x, Value *y, bool subtracts) {
  IRBuilderBase &b = t.builder;
  auto op = subtracts ? Instruction::Sub : Instruction::Add;
  bool takesCarry = t.name.ends_with("c"), setsCarry = t.take("cc");
  if (!takesCarry && !setsCarry)
    return b.CreateBinOp(op, x, y);
  unsigned width = x->getType()->getIntegerBitWidth();
  Type *wide = b.getIntNTy(2 * width);
  Value *sum = b.CreateBinOp(op, b.CreateZExt(x, wide), b.CreateZExt(y, wide));
  if (takesCarry)
    sum = b.CreateBinOp(
        op, sum, b.CreateZExt(b.CreateLoad(b.getInt1Ty(), t.getCarry()), wide));
  if (setsCarry)
    b.CreateStore(b.CreateIsNotNull(b.CreateLShr(sum, width)), t.getCarry());
  return b.CreateTrunc(sum, x->getType());
}

/// `mul` and `mad`, and their forms for factors of 24 bits.
static void translateProduct(Translator &t, ptx::Type type) {
  IRBuilderBase &b = t.builder;
  StringRef part = t.takeOneOf({"lo", "hi", "wide"});
  bool isShort = t.name.ends_with("24");
  if (part.empty() || type.bits > 64 || (isShort && type.bits != 32))
    return t.refuse();
  Type *full = b.getIntNTy(part == "lo" ? type.bits : 2 * type.bits);
  auto readFactor = [&](unsigned position) {
    Value *factor = t.read(position, isShort ? ptx::Type{{}, 24} : type);
    return b.CreateIntCast(factor, full, type.isSigned());
  };
  Value *product = b.CreateMul(readFactor(1), readFactor(2));
  if (part == "hi")
    product = b.CreateTrunc(b.CreateLShr(product, isShort ? 16 : type.bits),
                            b.getIntNTy(type.bits));
  if (t.name.starts_with("mad"))
    product = addCarrying(
        t, product, t.read(3, {{}, product->getType()->getIntegerBitWidth()}),
        /*subtracts=*/false);
  t.write(product);
}

/// A GPU does not trap. What a division by zero gives is left open, and here
/// has all bits set.
static Value *divide(Translator &t, ptx::Type type, Value *x, Value *y) {
  IRBuilderBase &b = t.builder;
  Value *ones = Constant::getAllOnesValue(y->getType());
  Value *isZero = b.CreateIsNull(y), *isUnsafe = isZero;
  if (type.isSigned())
    isUnsafe = b.CreateOr(
        isZero, b.CreateAnd(b.CreateICmpEQ(y, ones),
                            b.CreateICmpEQ(
                                x, b.getInt(APInt::getSignMask(type.bits)))));
  y = b.CreateSelect(isUnsafe, t.getConstant(1, type.bits), y);
  auto op = t.name == "div"
                ? (type.isSigned() ? Instruction::SDiv : Instruction::UDiv)
                : (type.isSigned() ? Instruction::SRem : Instruction::URem);
  return b.CreateSelect(isZero, ones, b.CreateBinOp(op, x, y));
}

/// `dp4a` and `dp2a`, whose second factor has four bytes.
static void translateDotProduct(Translator &t) {
  IRBuilderBase &b = t.builder;
  unsigned count = t.name == "dp4a" ? 4 : 2;
  unsigned first = count == 2 && t.takeOneOf({"lo", "hi"}) == "hi" ? 2 : 0;
  Value *x = t.read(1, ptx::b32), *y = t.read(2, ptx::b32);
  Value *sum = t.read(3, ptx::b32);
  for (unsigned i = 0; i < count; ++i)
    sum = b.CreateAdd(
        sum,
        b.CreateMul(b.CreateIntCast(extractLane(b, x, i, 32 / count),
                                    b.getInt32Ty(), t.getType(0).isSigned()),
                    b.CreateIntCast(extractLane(b, y, first + i, 8),
                                    b.getInt32Ty(), t.getType(1).isSigned())));
  t.write(sum);
}

static Value *pick(IRBuilderBase &b, bool wantsLess, bool isSigned, Value *x,
                   Value *y) {
  Value *isLess = isSigned ? b.CreateICmpSLT(x, y) : b.CreateICmpULT(x, y);
  return b.CreateSelect(isLess, wantsLess ? x : y, wantsLess ? y : x);
}

bool graft::sim::translateInteger(Translator &t) {
  IRBuilderBase &b = t.builder;
  StringRef name = t.name;
  using Sources = ArrayRef<Value *>;
  if (name == "setp") {
    compareIntegers(t, t.getType());
  } else if (name == "selp") {
    t.write(b.CreateSelect(t.read(3, ptx::pred), t.read(1, t.getType()),
                           t.read(2, t.getType())));
  } else if (is_contained({"add", "addc", "sub", "subc"}, name)) {
    bool subtracts = name.starts_with("sub"), saturates = t.take("sat");
    mapLanes(t, t.getType(), 2, [&](Sources x) {
      return saturates
                 ? b.CreateBinaryIntrinsic(subtracts ? Intrinsic::ssub_sat
                                                     : Intrinsic::sadd_sat,
                                           x[0], x[1])
                 : addCarrying(t, x[0], x[1], subtracts);
    });
  } else if (is_contained({"mul", "mad", "madc", "mul24", "mad24"}, name)) {
    translateProduct(t, t.getType());
  } else if (name == "div" || name == "rem") {
    mapLanes(t, t.getType(), 2,
             [&](Sources x) { return divide(t, t.getType(), x[0], x[1]); });
  } else if (name == "min" || name == "max") {
    bool isRelu = t.take("relu");
    mapLanes(t, t.getType(), 2, [&](Sources x) {
      Value *result =
          pick(b, name == "min", t.getType().isSigned(), x[0], x[1]);
      return isRelu ? pick(b, false, true, result,
                           Constant::getNullValue(result->getType()))
                    : result;
    });
  } else if (name == "neg" || name == "abs") {
    mapLanes(t, t.getType(), 1, [&](Sources x) {
      Value *negated = b.CreateNeg(x[0]);
      return name == "neg" ? negated : pick(b, false, true, x[0], negated);
    });
  } else if (name == "sad") {
    mapLanes(t, t.getType(), 3, [&](Sources x) {
      bool isSigned = t.getType().isSigned();
      return b.CreateAdd(x[2],
                         b.CreateSub(pick(b, false, isSigned, x[0], x[1]),
                                     pick(b, true, isSigned, x[0], x[1])));
    });
  } else if (name == "dp4a" || name == "dp2a") {
    translateDotProduct(t);
  } else {
    return false;
  }
  return true;
}
