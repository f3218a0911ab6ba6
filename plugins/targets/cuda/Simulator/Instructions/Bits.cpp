// Logic, shifts, and fields of bits.

#include "Simulator/Instructions/Arithmetic.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace graft::sim;

/// Unlike LLVM's, PTX's shifts are defined for every amount.
static Value *shift(IRBuilderBase &b, Instruction::BinaryOps op, Value *value,
                    Value *amount) {
  unsigned width = value->getType()->getIntegerBitWidth();
  Value *fits = b.CreateICmpULT(amount, b.getInt32(width));
  Value *shifted = b.CreateBinOp(
      op, value,
      b.CreateZExtOrTrunc(b.CreateSelect(fits, amount, b.getInt32(width - 1)),
                          value->getType()));
  if (op == Instruction::AShr || fits == b.getTrue())
    return shifted;
  return b.CreateSelect(fits, shifted, b.getIntN(width, 0));
}

/// The lowest `count` bits, or all of them.
static Value *makeMask(IRBuilderBase &b, Type *type, Value *count) {
  return b.CreateNot(
      shift(b, Instruction::Shl, Constant::getAllOnesValue(type), count));
}

static Value *extractField(IRBuilderBase &b, Value *value, Value *first,
                           Value *count, bool isSigned) {
  Value *mask = makeMask(b, value->getType(), count);
  value =
      shift(b, isSigned ? Instruction::AShr : Instruction::LShr, value, first);
  value = b.CreateAnd(value, mask);
  if (!isSigned)
    return value;
  Value *sign = b.CreateXor(mask, b.CreateLShr(mask, 1));
  return b.CreateSub(b.CreateXor(value, sign), sign);
}

/// Reads an amount of bits that is wrapped or clamped to a word.
static Value *readAmount(Translator &t, unsigned position, bool wraps) {
  IRBuilderBase &b = t.builder;
  Value *amount = t.read(position, ptx::b32);
  return wraps ? b.CreateAnd(amount, 31)
               : b.CreateSelect(b.CreateICmpULT(amount, b.getInt32(32)), amount,
                                b.getInt32(32));
}

/// Each nibble of a selector picks one of eight bytes, or else its sign. A mode
/// has four selectors of its own, of which the operand picks one.
static void translatePermute(Translator &t) {
  IRBuilderBase &b = t.builder;
  ptx::Type type = t.getType();
  uint64_t table = StringSwitch<uint64_t>(
                       t.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}))
                       .Case("f4e", 0x6543'5432'4321'3210)
                       .Case("b4e", 0x0123'7012'6701'5670)
                       .Case("rc8", 0x3333'2222'1111'0000)
                       .Case("ecl", 0x3333'3222'3211'3210)
                       .Case("ecr", 0x3210'2210'1110'0000)
                       .Case("rc16", 0x3232'1010'3232'1010)
                       .Default(0);
  Value *bytes = packLanes(b, {t.read(1, ptx::b32), t.read(2, ptx::b32)});
  Value *selector = b.CreateZExt(t.read(3, type), b.getInt64Ty());
  if (table != 0)
    selector = b.CreateLShr(b.getInt64(table),
                            b.CreateShl(b.CreateAnd(selector, 3), 4));
  Values results;
  for (int i = 0; i < 4; ++i, selector = b.CreateLShr(selector, 4)) {
    Value *byte = b.CreateTrunc(
        b.CreateLShr(bytes, b.CreateShl(b.CreateAnd(selector, 7), 3)),
        b.getInt8Ty());
    Value *wantsSign = b.CreateIsNotNull(b.CreateAnd(selector, 8));
    results.push_back(
        wantsSign == b.getFalse()
            ? byte
            : b.CreateSelect(wantsSign, b.CreateAShr(byte, 7), byte));
  }
  t.write(packLanes(b, results));
}

/// The position of the highest bit that is not a sign, or all bits set.
static Value *findBit(Translator &t, ptx::Type type) {
  IRBuilderBase &b = t.builder;
  Value *value = t.read(1, type);
  if (type.isSigned())
    value = b.CreateXor(value, b.CreateAShr(value, type.bits - 1));
  Value *zeros = b.CreateZExtOrTrunc(
      b.CreateBinaryIntrinsic(Intrinsic::ctlz, value, b.getFalse()),
      b.getInt32Ty());
  return b.CreateSelect(b.CreateIsNull(value), b.getInt32(~0U),
                        t.take("shiftamt")
                            ? zeros
                            : b.CreateSub(b.getInt32(type.bits - 1), zeros));
}

/// Bit `4 x + 2 y + z` of the table is the result for those three bits.
static Value *lookUpLogic(Translator &t, ptx::Type type) {
  IRBuilderBase &b = t.builder;
  Value *result = t.getConstant(0, type.bits);
  Values sources = {t.read(3, type), t.read(2, type), t.read(1, type)};
  for (unsigned row = 0, table = t.getImmediate(4); row < 8; ++row) {
    if (!(table >> row & 1))
      continue;
    Values terms;
    for (auto [i, source] : enumerate(sources))
      terms.push_back(row >> i & 1 ? source : b.CreateNot(source));
    result = b.CreateOr(result, b.CreateAnd(terms));
  }
  return result;
}

static Value *computeField(Translator &t) {
  IRBuilderBase &b = t.builder;
  ptx::Type type = t.getType();
  auto readByte = [&](unsigned position) {
    return b.CreateAnd(t.read(position, ptx::b32), 0xff);
  };
  if (t.name == "bfe")
    return extractField(b, t.read(1, type), readByte(2), readByte(3),
                        type.isSigned());
  if (t.name == "bfi") {
    Value *field = t.read(1, type), *first = readByte(3);
    Value *mask = shift(b, Instruction::Shl,
                        makeMask(b, field->getType(), readByte(4)), first);
    return b.CreateOr(
        b.CreateAnd(shift(b, Instruction::Shl, field, first), mask),
        b.CreateAnd(t.read(2, type), b.CreateNot(mask)));
  }
  bool wraps = t.takeOneOf({"wrap", "clamp"}) == "wrap";
  if (t.name == "szext")
    return extractField(b, t.read(1, type), b.getInt32(0),
                        readAmount(t, 2, wraps), type.isSigned());
  if (t.name == "bmsk")
    return shift(b, Instruction::Shl,
                 makeMask(b, b.getInt32Ty(), readAmount(t, 2, wraps)),
                 readAmount(t, 1, wraps));
  Value *pair = packLanes(b, {t.read(1, ptx::b32), t.read(2, ptx::b32)});
  Value *amount = b.CreateZExt(readAmount(t, 3, wraps), b.getInt64Ty());
  return t.takeOneOf({"l", "r"}) == "l"
             ? extractLane(b, b.CreateShl(pair, amount), 1, 32)
             : extractLane(b, b.CreateLShr(pair, amount), 0, 32);
}

bool graft::sim::translateBits(Translator &t) {
  IRBuilderBase &b = t.builder;
  StringRef name = t.name;
  auto read = [&](unsigned position) { return t.read(position, t.getType()); };
  if (name == "and")
    t.write(b.CreateAnd(read(1), read(2)));
  else if (name == "or")
    t.write(b.CreateOr(read(1), read(2)));
  else if (name == "xor")
    t.write(b.CreateXor(read(1), read(2)));
  else if (name == "not")
    t.write(b.CreateNot(read(1)));
  else if (name == "cnot")
    t.write(b.CreateIsNull(read(1)));
  else if (name == "lop3")
    t.write(lookUpLogic(t, t.getType()));
  else if (name == "shl" || name == "shr")
    t.write(shift(b,
                  name == "shl"            ? Instruction::Shl
                  : t.getType().isSigned() ? Instruction::AShr
                                           : Instruction::LShr,
                  read(1), t.read(2, ptx::b32)));
  else if (name == "popc")
    t.write(b.CreateUnaryIntrinsic(Intrinsic::ctpop, read(1)));
  else if (name == "brev")
    t.write(b.CreateUnaryIntrinsic(Intrinsic::bitreverse, read(1)));
  else if (name == "clz")
    t.write(b.CreateBinaryIntrinsic(Intrinsic::ctlz, read(1), b.getFalse()));
  else if (name == "bfind")
    t.write(findBit(t, t.getType()));
  else if (is_contained({"bfe", "bfi", "szext", "bmsk", "shf"}, name))
    t.write(computeField(t));
  else if (name == "prmt")
    translatePermute(t);
  else
    return false;
  return true;
}
