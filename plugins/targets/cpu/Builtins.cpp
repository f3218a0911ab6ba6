#include "Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace graft;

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
  // Only the machine code will use them.
  auto add = [&](RuntimePart part) {
    for (Function *function : linkRuntime(module, part))
      appendToCompilerUsed(module, function);
  };
  if (types.contains(Type::getHalfTy(module.getContext())))
    add(RuntimePart::Half);
  if (types.contains(Type::getBFloatTy(module.getContext())))
    add(RuntimePart::BFloat);
  if (hasWideArithmetic)
    add(RuntimePart::Int128);
  if (hasPower)
    add(RuntimePart::Power);
}
