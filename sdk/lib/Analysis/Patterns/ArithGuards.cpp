#include "Guards.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace graft;

static unsigned getWidth(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

/// A cast and its inverse cancel, even if the first one drops bits.
static bool undoesLosslessCast(Operation *op) {
  Value middle = op->getOperand(0);
  Operation *first = middle.getDefiningOp();
  return !first || first->getName() != op->getName() ||
         getWidth(middle) >= getWidth(first->getOperand(0));
}

/// Converting an integer straight to the narrow type rounds once, not twice.
static bool roundsOnce(arith::TruncFOp op) {
  Operation *first = op.getIn().getDefiningOp();
  return !isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(first) ||
         getWidth(first->getOperand(0)) <=
             cast<FloatType>(getElementTypeOrSelf(op.getIn()))
                 .getFPMantissaWidth();
}

/// `(a - b) - a` becomes `0 - b`, but no constant has a dynamic shape.
static bool canBeConstant(arith::SubIOp op) {
  auto type = dyn_cast<ShapedType>(op.getType());
  return !type || type.hasStaticShape();
}

ArrayRef<Guard> graft::getArithGuards() {
  static constexpr Guard guards[] = {
      {"IndexCastOfIndexCast", undoesLosslessCast},
      {"IndexCastUIOfIndexCastUI", undoesLosslessCast},
      {"TruncFSIToFPToSIToFP", on<arith::TruncFOp, roundsOnce>},
      {"TruncFUIToFPToUIToFP", on<arith::TruncFOp, roundsOnce>},
      {"SubISubILHSRHSLHS", on<arith::SubIOp, canBeConstant>},
  };
  return guards;
}
