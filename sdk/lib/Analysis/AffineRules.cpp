#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;
using namespace graft;

bool graft::isParsable(AffineMap map) {
  bool parses = true;
  map.walkExprs([&](AffineExpr expr) {
    if (auto binary = dyn_cast<AffineBinaryOpExpr>(expr))
      parses &= expr.getKind() == AffineExprKind::Add ||
                binary.getRHS().isSymbolicOrConstant() ||
                (expr.getKind() == AffineExprKind::Mul &&
                 binary.getLHS().isSymbolicOrConstant());
  });
  return parses;
}

Value graft::legalizeAffineApply(RewriterBase &rewriter, Value index) {
  auto apply = index.getDefiningOp<affine::AffineApplyOp>();
  if (!apply)
    return index;
  auto isDimension = [](Value operand) {
    return affine::isValidDim(operand) && !affine::isValidSymbol(operand);
  };
  AffineMap map = apply.getMap();
  ValueRange dims = apply.getOperands().take_front(map.getNumDims()),
             symbols = apply.getOperands().drop_front(map.getNumDims());
  if (isParsable(map) && llvm::none_of(symbols, isDimension))
    return index;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(apply);
  Value same = affine::expandAffineExpr(rewriter, apply.getLoc(),
                                        map.getResult(0), dims, symbols);
  if (!same)
    return index;
  rewriter.replaceOp(apply, same);
  return same;
}

/// Whether `use` must be an affine dimension or symbol.
static bool isAffineOperand(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<affine::AffineForOp>(user))
    return number < loop.getNumControlOperands();
  if (isa<affine::AffineWriteOpInterface>(user))
    return number != 0;
  return isa<affine::AffineMapAccessInterface, affine::AffineIfOp,
             affine::AffineParallelOp>(user);
}

Outcome graft::requireNoAffineUser(ValueRange values, const Target &target) {
  SetVector<Value> indices;
  // Whatever stands at the top of a function is a symbol.
  auto add = [&](ValueRange more) {
    for (Value value : more)
      if (value.getType().isIndex() && !affine::isTopLevelValue(value))
        indices.insert(value);
  };
  add(values);
  for (size_t next = 0; next < indices.size(); ++next) {
    for (OpOperand &use : indices[next].getUses()) {
      if (isAffineOperand(use)) {
        Outcome refusal = target.refuse(
            "expected results that need not stay affine symbols, got one that "
            "an affine op depends on");
        refusal.attachNote(use.getOwner()->getLoc()) << "the affine op";
        return refusal;
      }
      if (isPure(use.getOwner()))
        add(use.getOwner()->getResults());
    }
  }
  return Outcome::success();
}
