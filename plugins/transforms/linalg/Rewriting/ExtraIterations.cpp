#include "Rewriting/ExtraIterations.h"

#include "Tiling/IndexFacts.h"
#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/IndexingMaps.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

bool PaddedLoops::isGrown(AffineExpr index) const {
  return llvm::any_of(
      grown, [&](unsigned loop) { return index.isFunctionOfDim(loop); });
}

Result<int64_t> graft::getExtentNeededFor(AffineExpr index,
                                          const PaddedLoops &loops,
                                          const Target &target) {
  auto refuse = [&](StringRef expected) {
    return target.refuse("expected an index with a padded loop to " + expected)
           << ", got "
           << AffineMapAttr::get(
                  AffineMap::get(loops.extents.size(), 0, index));
  };
  if (!isIncreasingLinear(index))
    return refuse("be a sum of loops with positive factors");
  SmallVector<AffineExpr> last;
  for (auto [loop, extent] : llvm::enumerate(loops.extents)) {
    bool isDynamic = ShapedType::isDynamic(extent);
    if (isDynamic && index.isFunctionOfDim(loop))
      return refuse("have loops of static extents only");
    last.push_back(
        getAffineConstantExpr(isDynamic ? 0 : extent - 1, index.getContext()));
  }
  auto end = dyn_cast<AffineConstantExpr>(index.replaceDims(last) + 1);
  if (!end)
    return refuse("fit in 64 bits");
  return end.getValue();
}

namespace {

/// The body of an op, folded for an iteration past the extent of one loop. The
/// other loops may be anywhere, so this covers the corners too.
class ExtraIteration {
public:
  /// With `mayBeOnly`, the op may have had no real iteration.
  ExtraIteration(LinalgOp op, unsigned loop, ArrayRef<Attribute> values,
                 bool mayBeOnly)
      : op(op), loop(loop), mayBeOnly(mayBeOnly), builder(op.getContext()) {
    builder.setInsertionPointToEnd(&scratch);
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      BlockArgument argument = op.getMatchingBlockArgument(operand);
      Attribute value = values[operand->getOperandNumber()];
      if (op.isScalar(operand))
        folded.map(argument, operand->get());
      if (!op.getMatchingIndexingMap(operand).isFunctionOfDim(loop))
        continue;
      unusual.insert(argument);
      if (isa_and_present<ub::PoisonAttr>(value))
        readsPoison |= op.isDpsInput(operand) && !argument.use_empty();
      else if (value && isInPadding(*operand))
        folded.map(argument, createElement(builder, op.getLoc(),
                                           argument.getType(), value));
    }
  }

  /// Folds the body up to the first op that is unsafe to run, and returns that.
  Operation *run() {
    for (Operation &step : op.getBlock()->without_terminator()) {
      Operation *hazard = nullptr;
      step.walk([&](Operation *nested) {
        if (isUnusual(nested))
          unusual.insert_range(nested->getResults());
        if (!hazard && isHazard(nested))
          hazard = nested;
      });
      if (hazard)
        return hazard;
      if (step.getNumRegions() == 0 && !isa<linalg::IndexOp>(step))
        fold(step);
    }
    return nullptr;
  }

  /// Whether the real elements of the init at `index` stay as they are.
  bool preserves(unsigned index) {
    Value yielded = op.getBlock()->getTerminator()->getOperand(index);
    return isInPadding(*op.getDpsInitOperand(index)) ||
           (!readsPoison && isUnchanged(folded.lookupOrDefault(yielded),
                                        op.getRegionOutputArgs()[index]));
  }

private:
  bool isInPadding(OpOperand &operand) {
    return llvm::is_contained(op.getMatchingIndexingMap(&operand).getResults(),
                              builder.getAffineDimExpr(loop));
  }

  bool isUnusual(Value value) const {
    // What a nested region binds is not followed.
    auto argument = dyn_cast<BlockArgument>(value);
    return mayBeOnly || unusual.contains(value) ||
           (argument &&
            op->isProperAncestor(argument.getOwner()->getParentOp()));
  }

  bool isUnusual(Operation *step) const {
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      return index.getDim() == loop;
    return step->getNumRegions() != 0 ||
           llvm::any_of(step->getOperands(),
                        [&](Value operand) { return isUnusual(operand); });
  }

  /// Whether `step`, apart from the ops in it, may trap on its unusual
  /// operands. The ranges that they have in real iterations must not count.
  bool mayTrapItself(Operation *step) {
    IRMapping operands;
    for (Value operand : llvm::make_filter_range(
             step->getOperands(), [&](Value v) { return isUnusual(v); })) {
      Value known = folded.lookupOrDefault(operand);
      if (!matchPattern(known, m_Constant()) &&
          !isa<ShapedType>(known.getType()))
        known = UnrealizedConversionCastOp::create(
                    builder, op.getLoc(), known.getType(), ValueRange())
                    .getResult(0);
      operands.map(operand, known);
    }
    return llvm::any_of(step->getRegions(),
                        [](Region &region) {
                          return llvm::hasNItemsOrMore(region, 2);
                        }) ||
           (!step->hasTrait<OpTrait::IsTerminator>() &&
            mayTrap(builder.cloneWithoutRegions(*step, operands)));
  }

  bool isHazard(Operation *step) {
    if (OpOperand *divisor = getTrappingOperand(step))
      return isUnusual(divisor->get()) &&
             !isSafeDivisor(folded.lookupOrDefault(divisor->get()));
    if (auto extract = dyn_cast<tensor::ExtractOp>(step))
      return llvm::any_of(extract.getIndices(),
                          [&](Value index) {
                            return isUnusual(index) &&
                                   !matchPattern(folded.lookupOrDefault(index),
                                                 m_Zero());
                          }) &&
             mayTrapItself(step);
    if (step->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
        isMemoryEffectFree(step))
      return !isa<linalg::IndexOp>(step) && isUnusual(step) &&
             mayTrapItself(step);
    return isUnusual(step) || !hasSingleEffect<MemoryEffects::Read>(step);
  }

  void fold(Operation &step) {
    SmallVector<Value> results;
    if (succeeded(builder.tryFold(builder.clone(step, folded), results)))
      folded.map(ValueRange(step.getResults()).take_front(results.size()),
                 results);
  }

  LinalgOp op;
  unsigned loop;
  bool mayBeOnly;
  Block scratch;
  OpBuilder builder;
  /// From the body to `scratch`. A value that is missing stands for itself.
  IRMapping folded;
  /// The values of the body that may be unlike those of any real iteration.
  DenseSet<Value> unusual;
  bool readsPoison = false;
};

} // namespace

Outcome graft::requireNeutralPadding(LinalgOp op, const PaddedLoops &loops,
                                     ArrayRef<Attribute> values,
                                     const Target &target) {
  if (!target.checksMeaning())
    return Outcome::success();
  for (unsigned loop : loops.grown) {
    ExtraIteration iteration(
        op, loop, values,
        (loops.fillsEmptyLoops || ShapedType::isStatic(loops.extents[loop])) &&
            mayBeEmpty(op, loop));
    if (Operation *hazard = iteration.run())
      return target.refuse("expected a body that is safe to run on the "
                           "padding of loop ")
             << loop << ", got one with '" << hazard->getName() << "'";
    for (unsigned index : llvm::seq(op.getNumDpsInits()))
      if (!iteration.preserves(index))
        return target.refuse("expected padding that is neutral along loop ")
               << loop << ", got values that may change init #" << index;
  }
  return Outcome::success();
}

bool graft::isNeutralPadding(LinalgOp op, const PaddedLoops &loops,
                             ArrayRef<Attribute> values, const Target &target) {
  Outcome outcome = requireNeutralPadding(op, loops, values, target);
  bool succeeded = outcome.succeeded();
  (void)outcome.silence();
  return succeeded;
}

std::optional<SmallVector<Attribute>>
graft::findNeutralPadding(LinalgOp op, const PaddedLoops &loops,
                          const Target &target) {
  for (SmallVector<Attribute> &values : listPaddingCandidates(op))
    if (isNeutralPadding(op, loops, values, target))
      return values;
  return std::nullopt;
}
