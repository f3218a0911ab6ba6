#include "Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace graft;

using Body = function_ref<Value *(IRBuilder<> &, Function *)>;

static void define(Module &module, const Twine &name, Type *result,
                   ArrayRef<Type *> parameters, Body body) {
  if (module.getNamedValue(name.str()))
    return;
  Function *function = Function::Create(
      FunctionType::get(result, parameters, /*isVarArg=*/false),
      GlobalValue::InternalLinkage, name, module);
  function->setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
  builder.CreateRet(body(builder, function));
  appendToCompilerUsed(module, function);
}

/// Rounds a float or a double to the nearest half or bfloat, ties to even.
static Value *narrow(IRBuilder<> &b, Value *value, Type *target) {
  const fltSemantics &to = target->getFltSemantics();
  uint64_t kept = APFloat::semanticsPrecision(to) - 1;
  uint64_t bias = APFloat::semanticsMaxExponent(to);
  constexpr uint64_t wideKept = 52;
  constexpr uint64_t wideBias = 1023;
  uint64_t dropped = wideKept - kept;
  uint64_t infinity = (2 * bias + 1) << kept;

  value = b.CreateFPExt(value, b.getDoubleTy());
  Value *magnitude = b.CreateUnaryIntrinsic(Intrinsic::fabs, value);
  Value *bits = b.CreateBitCast(magnitude, b.getInt64Ty());

  // Just under half of the last place, and one more if that place is odd.
  Value *rounded =
      b.CreateAdd(bits, b.CreateAnd(b.CreateLShr(bits, dropped), 1));
  rounded = b.CreateAdd(rounded, b.getInt64((1ULL << (dropped - 1)) - 1));
  Value *normal = b.CreateSub(b.CreateLShr(rounded, dropped),
                              b.getInt64((wideBias - bias) << kept));
  normal =
      b.CreateBinaryIntrinsic(Intrinsic::umin, normal, b.getInt64(infinity));

  // Adding a number whose last place is the least subnormal does the rounding.
  Value *pivot = b.getInt64((wideBias + 1 - bias + dropped) << wideKept);
  Value *sum = b.CreateFAdd(magnitude, b.CreateBitCast(pivot, b.getDoubleTy()));
  Value *subnormal = b.CreateSub(b.CreateBitCast(sum, b.getInt64Ty()), pivot);

  Value *result = b.CreateSelect(
      b.CreateICmpULT(bits, b.getInt64((wideBias + 1 - bias) << wideKept)),
      subnormal, normal);
  result = b.CreateSelect(b.CreateFCmpUNO(value, value),
                          b.getInt64(infinity | (1ULL << (kept - 1))), result);
  Value *sign = b.CreateAnd(
      b.CreateLShr(b.CreateBitCast(value, b.getInt64Ty()), 48), 0x8000);
  return b.CreateBitCast(
      b.CreateTrunc(b.CreateOr(result, sign), b.getInt16Ty()), target);
}

/// Moves the fields of a half into a float's, and multiplies to mend the bias.
static Value *widenHalf(IRBuilder<> &b, Function *function) {
  Value *bits = b.CreateZExt(
      b.CreateBitCast(function->getArg(0), b.getInt16Ty()), b.getInt32Ty());
  Value *magnitude = b.CreateAnd(bits, 0x7fff);
  Value *moved = b.CreateShl(magnitude, 13);
  Value *finite =
      b.CreateBitCast(b.CreateFMul(b.CreateBitCast(moved, b.getFloatTy()),
                                   ConstantFP::get(b.getFloatTy(), 0x1p112)),
                      b.getInt32Ty());
  Value *special = b.CreateOr(moved, 0x7f800000);
  Value *result = b.CreateSelect(b.CreateICmpULT(magnitude, b.getInt32(0x7c00)),
                                 finite, special);
  return b.CreateBitCast(
      b.CreateOr(result, b.CreateShl(b.CreateAnd(bits, 0x8000), 16)),
      b.getFloatTy());
}

static void addNarrowFloat(Module &module, Type *type, StringRef suffix) {
  IRBuilder<> types(module.getContext());
  for (Type *wide : {types.getFloatTy(), types.getDoubleTy()})
    define(module,
           Twine("__trunc") + (wide->isFloatTy() ? "sf" : "df") + suffix + "2",
           type, wide, [&](IRBuilder<> &b, Function *function) {
             return narrow(b, function->getArg(0), type);
           });
  if (type->isHalfTy())
    define(module, "__extendhfsf2", types.getFloatTy(), type, widenHalf);
}

/// LLVM calls a library for these at 128 bits, but expands them at more.
static void addWideIntegers(Module &module) {
  IRBuilder<> types(module.getContext());
  Type *integer = types.getInt128Ty();
  Type *wider = types.getIntNTy(129);
  for (bool isSigned : {true, false}) {
    for (bool isQuotient : {true, false})
      define(
          module,
          Twine(isSigned ? "__" : "__u") + (isQuotient ? "div" : "mod") + "ti3",
          integer, {integer, integer}, [&](IRBuilder<> &b, Function *f) {
            Value *x = b.CreateIntCast(f->getArg(0), wider, isSigned);
            Value *y = b.CreateIntCast(f->getArg(1), wider, isSigned);
            return b.CreateTrunc(
                isQuotient ? b.CreateSDiv(x, y) : b.CreateSRem(x, y), integer);
          });
    for (Type *real : {types.getFloatTy(), types.getDoubleTy()}) {
      StringRef name = real->isFloatTy() ? "sf" : "df";
      define(module, (isSigned ? "__floatti" : "__floatunti") + name, real,
             integer, [&](IRBuilder<> &b, Function *f) {
               return b.CreateSIToFP(
                   b.CreateIntCast(f->getArg(0), wider, isSigned), real);
             });
      define(module, (isSigned ? "__fix" : "__fixuns") + name + "ti", integer,
             real, [&](IRBuilder<> &b, Function *f) {
               return b.CreateTrunc(b.CreateFPToSI(f->getArg(0), wider),
                                    integer);
             });
    }
  }
}

static void addPower(Module &module, Type *real) {
  IRBuilder<> types(module.getContext());
  define(module, real->isFloatTy() ? "__powisf2" : "__powidf2", real,
         {real, types.getInt32Ty()}, [&](IRBuilder<> &b, Function *f) {
           Value *base = b.CreateFPExt(f->getArg(0), b.getDoubleTy());
           Value *exponent = b.CreateSIToFP(f->getArg(1), b.getDoubleTy());
           return b.CreateFPTrunc(
               b.CreateBinaryIntrinsic(Intrinsic::pow, base, exponent), real);
         });
}

void graft::addBuiltins(Module &module) {
  SetVector<Type *> types;
  bool hasPower = false;
  bool hasWideArithmetic = false;
  for (Function &function : module) {
    hasPower |= function.getIntrinsicID() == Intrinsic::powi;
    for (Instruction &op : instructions(function)) {
      bool mayCall = op.isIntDivRem() ||
                     isa<FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst>(op);
      auto note = [&](Value *value) {
        Type *type = value->getType()->getScalarType();
        types.insert(type);
        hasWideArithmetic |=
            mayCall && type->isIntegerTy() && type->getIntegerBitWidth() > 64;
      };
      note(&op);
      for_each(op.operands(), note);
    }
  }
  IRBuilder<> builder(module.getContext());
  if (types.contains(builder.getHalfTy()))
    addNarrowFloat(module, builder.getHalfTy(), "hf");
  if (types.contains(builder.getBFloatTy()))
    addNarrowFloat(module, builder.getBFloatTy(), "bf");
  if (hasWideArithmetic)
    addWideIntegers(module);
  if (hasPower) {
    addPower(module, builder.getFloatTy());
    addPower(module, builder.getDoubleTy());
  }
}
