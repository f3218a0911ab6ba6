// A bf16 is the upper half of an f32. An f32 has more than twice its digits, so
// rounding a sum, product or quotient first to f32 changes no result.

#include "Reference/Builders.h"
#include "Reference/Reference.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCEBFLOAT
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

static Value getWord(LocBuilder &b, int64_t bits) {
  return arith::ConstantIntOp::create(b, bits, 32);
}

static Value widen(LocBuilder &b, Value narrow) {
  Value bits = arith::ExtUIOp::create(
      b, b.getI32Type(), arith::BitcastOp::create(b, b.getI16Type(), narrow));
  return arith::BitcastOp::create(
      b, b.getF32Type(), arith::ShLIOp::create(b, bits, getWord(b, 16)));
}

/// To the nearest, and ties to even.
static Value narrow(LocBuilder &b, Value wide) {
  Value bits = arith::BitcastOp::create(b, b.getI32Type(), wide);
  Value half = getWord(b, 16);
  Value upper = arith::ShRUIOp::create(b, bits, half);
  Value isOdd = arith::AndIOp::create(b, upper, getWord(b, 1));
  Value bias = arith::AddIOp::create(b, isOdd, getWord(b, 0x7fff));
  Value rounded =
      arith::ShRUIOp::create(b, arith::AddIOp::create(b, bits, bias), half);
  Value quiet = arith::OrIOp::create(b, upper, getWord(b, 0x40));
  Value isNan = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, wide, wide);
  Value chosen = arith::SelectOp::create(b, isNan, quiet, rounded);
  return arith::BitcastOp::create(
      b, b.getBF16Type(), arith::TruncIOp::create(b, b.getI16Type(), chosen));
}

static void expand(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return;
  LocBuilder b(op->getLoc(), op);
  Value operand = op->getOperand(0);
  Type from = operand.getType(), to = op->getResult(0).getType();
  if (isa<arith::ExtFOp>(op) && from.isBF16() && to.isF32())
    return replace(op, widen(b, operand));
  if (auto truncation = dyn_cast<arith::TruncFOp>(op);
      truncation && from.isF32() && to.isBF16() &&
      !truncation.getRoundingmode())
    return replace(op, narrow(b, operand));
  if (!to.isBF16() ||
      !isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(op))
    return;
  Values operands = {widen(b, operand), widen(b, op->getOperand(1))};
  Operation *wide = b.clone(*op);
  wide->setOperands(operands);
  wide->getResult(0).setType(b.getF32Type());
  replace(op, narrow(b, wide->getResult(0)));
}

namespace {

struct Bfloat : reference::impl::GraftReferenceBfloatBase<Bfloat> {
  void runOnOperation() override { getOperation().walk(expand); }
};

} // namespace
