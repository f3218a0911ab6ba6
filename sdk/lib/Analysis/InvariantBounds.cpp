#include "graft/Analysis/InvariantBounds.h"
#include "graft/Analysis/Hoisting.h"

#include "graft/Types.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace graft;

namespace {

/// A null map stands for a size that is an attribute.
struct Bound {
  AffineMap map;
  ValueDimList operands;
};

} // namespace

static Result<SmallVector<Value>> getCounters(int64_t numLoops,
                                              const Target &target) {
  SmallVector<Value> counters;
  Operation *op = target.getOp();
  while (int64_t(counters.size()) < numLoops) {
    op = op->getParentOfType<scf::ForOp>();
    if (!op)
      return target.refuse("expected " + Twine(numLoops) +
                           " 'scf.for' around the op, got " +
                           Twine(counters.size()));
    counters.push_back(cast<scf::ForOp>(op).getInductionVar());
  }
  return counters;
}

/// MLIR may express a bound in values from within a branch that gave the size.
static bool isInScope(const Bound &bound, Operation *op) {
  return llvm::all_of(llvm::make_first_range(bound.operands), [&](Value value) {
    return value.getParentRegion()->isAncestor(op->getParentRegion());
  });
}

/// MLIR gives one bound of a tile `min(s, n - i)`, and that may be `n`. This
/// lowers a dynamic `bound` to the invariant terms of the minimum.
static OpFoldResult tighten(OpBuilder &builder, OpFoldResult bound, Value size,
                            Operation *outermost) {
  auto least = size.getDefiningOp<affine::AffineMinOp>();
  if (!least || isa<Attribute>(bound))
    return bound;
  AffineMap map = least.getMap();
  SmallVector<Value> operands(least.getOperands());
  auto isInvariant = [&](AffineExpr expr) {
    return llvm::none_of(llvm::seq(map.getNumInputs()), [&](unsigned input) {
      return isDefinedIn(outermost, operands[input]) &&
             (input < map.getNumDims()
                  ? expr.isFunctionOfDim(input)
                  : expr.isFunctionOfSymbol(input - map.getNumDims()));
    });
  };
  SmallVector<AffineExpr> results =
      llvm::filter_to_vector(map.getResults(), isInvariant);
  if (results.empty())
    return bound;
  results.push_back(builder.getAffineSymbolExpr(map.getNumSymbols()));
  operands.push_back(cast<Value>(bound));
  map = AffineMap::get(map.getNumDims(), map.getNumSymbols() + 1, results,
                       builder.getContext());
  affine::canonicalizeMapAndOperands(&map, &operands);
  return affine::AffineMinOp::create(builder, least.getLoc(), map, operands)
      .getResult();
}

Result<Target::Sizes> graft::buildInvariantBounds(OpBuilder &builder,
                                                  ArrayRef<OpFoldResult> sizes,
                                                  int64_t numLoops,
                                                  const Target &target) {
  GRAFT_TRY(SmallVector<Value> counters, getCounters(numLoops, target));
  SmallVector<Bound> bounds(sizes.size());
  for (auto [size, bound] : llvm::zip(sizes, bounds)) {
    auto value = dyn_cast<Value>(size);
    if (!value || (succeeded(ValueBoundsConstraintSet::computeIndependentBound(
                       bound.map, bound.operands, presburger::BoundType::UB,
                       value, counters, /*closedUB=*/true)) &&
                   isInScope(bound, target.getOp())))
      continue;
    Outcome refusal = target.refuse("expected sizes with an upper bound that "
                                    "holds in all iterations, got one without");
    refusal.attachNote(value.getLoc()) << "the size";
    return refusal;
  }

  Target::Sizes built(sizes);
  for (auto [size, bound] : llvm::zip(built, bounds)) {
    if (!bound.map)
      continue;
    auto exact = cast<Value>(size);
    size = affine::materializeComputedBound(builder, target.getOp()->getLoc(),
                                            bound.map, bound.operands);
    if (!counters.empty() && size != OpFoldResult(exact))
      size = tighten(builder, size, exact,
                     counters.back().getParentBlock()->getParentOp());
    // The bound is negative only in a loop that never reaches the target.
    if (isa<Attribute>(size) && getConstantIntValue(size) < 0)
      size = builder.getIndexAttr(0);
  }
  return built;
}

Outcome graft::requireCountableSize(ArrayRef<int64_t> shape, Type element,
                                    const Target &target) {
  int64_t bytes = getElementBytes(element);
  for (int64_t extent : shape)
    if (ShapedType::isStatic(extent) &&
        (extent < 0 || llvm::MulOverflow(bytes, extent, bytes)))
      return target.refuse(
          "expected a size that fits in 64 bits, got a larger upper bound");
  return Outcome::success();
}
