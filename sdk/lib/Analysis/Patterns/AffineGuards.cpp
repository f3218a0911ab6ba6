// MLIR's simplifier files each semi-affine term of a sum under its two operands
// alone. So of `d0 floordiv s0` and `d0 mod s0`, one takes the other's place.

#include "Guards.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace graft;
using affine::AffineApplyOp;

/// The value that `leaf` stands for, behind any ops that only pass it on. Null
/// if it is no dimension or symbol.
static Value resolveLeaf(AffineExpr leaf, AffineMap map, ValueRange operands) {
  Value value;
  if (auto dim = dyn_cast<AffineDimExpr>(leaf))
    value = operands[dim.getPosition()];
  else if (auto symbol = dyn_cast<AffineSymbolExpr>(leaf))
    value = operands[map.getNumDims() + symbol.getPosition()];
  auto apply = value ? value.getDefiningOp<AffineApplyOp>() : nullptr;
  Value earlier = apply ? resolveLeaf(apply.getMap().getResult(0),
                                      apply.getMap(), apply.getOperands())
                        : nullptr;
  return earlier ? earlier : value;
}

bool graft::hasDistinctTerms(Operation *op) {
  DenseMap<std::pair<Value, Value>, AffineExprKind> kinds;
  bool areDistinct = true;
  SetVector<Operation *> composed;
  composed.insert(op);
  for (size_t next = 0; next < composed.size(); ++next) {
    Operation *each = composed[next];
    for (Value operand : each->getOperands())
      if (auto apply = operand.getDefiningOp<AffineApplyOp>())
        composed.insert(apply);
    auto attribute = each->getAttrOfType<AffineMapAttr>("map");
    if (!attribute)
      continue;
    AffineMap map = attribute.getValue();
    ValueRange operands = each->getOperands().take_back(map.getNumInputs());
    map.walkExprs([&](AffineExpr expr) {
      auto term = dyn_cast<AffineBinaryOpExpr>(expr);
      if (!term || term.getKind() == AffineExprKind::Add)
        return;
      Value left = resolveLeaf(term.getLHS(), map, operands),
            right = resolveLeaf(term.getRHS(), map, operands);
      if (left && right)
        for (auto key : {std::pair(left, right), {right, left}})
          areDistinct &= kinds.try_emplace(key, term.getKind()).first->second ==
                         term.getKind();
    });
  }
  return areDistinct;
}

ArrayRef<Guard> graft::getAffineGuards() {
  static constexpr Guard guards[] = {{"SimplifyAffineOp", hasDistinctTerms}};
  return guards;
}
