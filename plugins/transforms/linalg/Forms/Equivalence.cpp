#include "Forms/Equivalence.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using linalg::LinalgOp;

/// The operands of `op` that are indexed, with the inputs in either order.
static SmallVector<OpOperand *> getShapedOperands(LinalgOp op,
                                                  bool reversesInputs) {
  SmallVector<OpOperand *> operands =
      llvm::filter_to_vector(op.getDpsInputOperands(), [&](OpOperand *input) {
        return !op.isScalar(input);
      });
  if (reversesInputs)
    std::reverse(operands.begin(), operands.end());
  llvm::append_range(operands,
                     llvm::make_pointer_range(op.getDpsInitsMutable()));
  return operands;
}

/// The scalar operand that `value` stands for in the body, or else `value`.
static Value resolveScalar(LinalgOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() != op.getBlock())
    return value;
  OpOperand *operand = op.getMatchingOpOperand(argument);
  return op.isScalar(operand) ? operand->get() : value;
}

static SmallVector<NamedAttribute> getAttributesButFlags(Operation *op) {
  return llvm::filter_to_vector(
      op->getAttrDictionary().getValue(), [&](NamedAttribute attribute) {
        return llvm::is_contained(op->getName().getAttributeNames(),
                                  attribute.getName()) &&
               !isa<arith::FastMathFlagsAttr, arith::IntegerOverflowFlagsAttr>(
                   attribute.getValue());
      });
}

static bool commutes(Operation *op) {
  return op->hasTrait<OpTrait::IsCommutative>() ||
         isa<complex::AddOp, complex::MulOp>(op);
}

namespace {

/// Compares two ops under one pairing of their operands.
class Comparison {
public:
  Comparison(LinalgOp named, LinalgOp generic, bool reversesInputs)
      : named(named), generic(generic),
        namedOperands(getShapedOperands(named, reversesInputs)),
        genericOperands(getShapedOperands(generic, false)) {}

  bool holds() {
    return llvm::equal(namedOperands, genericOperands,
                       [](OpOperand *a, OpOperand *b) {
                         return a->get() == b->get();
                       }) &&
           indexAlike() &&
           areEqual(named.getBlock()->getTerminator()->getOperands(),
                    generic.getBlock()->getTerminator()->getOperands());
  }

private:
  bool indexAlike() {
    SmallVector<std::pair<AffineExpr, AffineExpr>> indices;
    for (auto [a, b] : llvm::zip_equal(namedOperands, genericOperands))
      for (auto [left, right] :
           llvm::zip_equal(named.getMatchingIndexingMap(a).getResults(),
                           generic.getMatchingIndexingMap(b).getResults()))
        indices.emplace_back(left, right);

    unsigned numLoops = named.getNumLoops();
    SmallVector<AffineExpr> loops(numLoops);
    for (auto [left, right] : indices)
      if (auto loop = dyn_cast<AffineDimExpr>(left))
        loops[loop.getPosition()] = right;
    if (llvm::is_contained(loops, AffineExpr()) ||
        !AffineMap::get(generic.getNumLoops(), 0, loops, named.getContext())
             .isPermutation())
      return false;
    return llvm::all_of(indices, [&](auto pair) {
      return simplifyAffineExpr(pair.first.replaceDims(loops) - pair.second,
                                numLoops, 0) == 0;
    });
  }

  template <typename Values>
  bool areEqual(ValueRange left, Values right) {
    return llvm::equal(left, right,
                       [&](Value a, Value b) { return isEqual(a, b); });
  }

  bool isEqual(Value left, Value right) {
    left = resolveScalar(named, left);
    right = resolveScalar(generic, right);
    if (left.getParentBlock() != named.getBlock())
      return left == right;
    if (right.getParentBlock() != generic.getBlock())
      return false;
    Operation *a = left.getDefiningOp(), *b = right.getDefiningOp();
    if (!a || !b)
      return !a && !b &&
             areMatchingArguments(cast<BlockArgument>(left),
                                  cast<BlockArgument>(right));
    if (a->getName() != b->getName() || left.getType() != right.getType() ||
        getAttributesButFlags(a) != getAttributesButFlags(b))
      return false;
    SmallVector<Value> reversed(llvm::reverse(b->getOperands()));
    return areEqual(a->getOperands(), b->getOperands()) ||
           (commutes(a) && areEqual(a->getOperands(), reversed));
  }

  bool areMatchingArguments(BlockArgument left, BlockArgument right) {
    auto *place = llvm::find(namedOperands, named.getMatchingOpOperand(left));
    return genericOperands[place - namedOperands.begin()] ==
           generic.getMatchingOpOperand(right);
  }

  LinalgOp named, generic;
  SmallVector<OpOperand *> namedOperands, genericOperands;
};

} // namespace

bool graft::computeAlike(LinalgOp named, LinalgOp generic) {
  return llvm::all_of(generic.getBlock()->without_terminator(),
                      [](Operation &op) { return isMemoryEffectFree(&op); }) &&
         (Comparison(named, generic, /*reversesInputs=*/false).holds() ||
          Comparison(named, generic, /*reversesInputs=*/true).holds());
}
