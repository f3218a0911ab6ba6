#include "graft/Analysis/Bounds.h"

#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace graft;
using presburger::BoundType;

/// Whether the facts about `value` may say that its region runs: the range of a
/// counter does, and so does a size, which is not negative.
static bool mayConstrainOthers(Value value) {
  Operation *op = value.getDefiningOp();
  if (value.getType().isIndex())
    return !op;
  return op && !isa<DestinationStyleOpInterface, LoopLikeOpInterface,
                    CastOpInterface>(op);
}

namespace {

class Facts : public Bounds {
public:
  explicit Facts(MLIRContext *context)
      : Bounds(context, [this](Value value, std::optional<int64_t>, Bounds &) {
          return stopsAt(value);
        }) {}

  /// Takes the regions around the values of `variable` to run.
  void reach(const Variable &variable) {
    for (Value value : llvm::make_first_range(variable.getOperands()))
      for (Region *region = value.getParentRegion(); region;
           region = region->getParentRegion())
        reached.insert(region);
  }

  std::optional<int64_t> findBound(BoundType kind, const Variable &variable) {
    // The variable takes the first column.
    isAnswered = [=, this] {
      return cstr.getConstantBound64(kind, 0).has_value();
    };
    return cstr.getConstantBound64(
        kind, populateConstraints(variable.getMap(), variable.getOperands()));
  }

private:
  static constexpr size_t maxValues = 256;

  bool stopsAt(Value value) const {
    return positionToValueDim.size() > maxValues ||
           (!reached.contains(value.getParentRegion()) &&
            mayConstrainOthers(value)) ||
           (isAnswered && isAnswered());
  }

  llvm::SmallPtrSet<Region *, 8> reached;
  std::function<bool()> isAnswered;
};

} // namespace

bool graft::isProvable(const Bounds::Variable &left,
                       Bounds::ComparisonOperator relation,
                       const Bounds::Variable &right) {
  Facts facts(left.getContext());
  facts.reach(left);
  facts.reach(right);
  return facts.populateAndCompare(left, relation, right);
}

std::optional<int64_t>
graft::findConstantBound(BoundType kind, const Bounds::Variable &variable) {
  Facts facts(variable.getContext());
  facts.reach(variable);
  return facts.findBound(kind, variable);
}

std::optional<int64_t> graft::findDifference(Value a, Value b) {
  if (a == b)
    return 0;
  std::optional left = getConstantIntValue(a), right = getConstantIntValue(b);
  if (left && right)
    return llvm::checkedSub(*left, *right);
  AffineExpr x, y;
  bindDims(a.getContext(), x, y);
  return findConstantBound(BoundType::EQ,
                           {AffineMap::get(2, 0, x - y), ValueRange{a, b}});
}
