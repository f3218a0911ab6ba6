#include "Rewriting/ExtraIterations.h"

#include "Tiling/IndexFacts.h"
#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/IndexingMaps.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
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

Attribute graft::getZeroElement(Type type) {
  Builder builder(type.getContext());
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return builder.getZeroAttr(type);
  Attribute part = builder.getZeroAttr(complex.getElementType());
  return builder.getArrayAttr({part, part});
}

Value graft::createElement(OpBuilder &builder, Location loc, Type type,
                           Attribute value) {
  if (isa<ub::PoisonAttr>(value))
    return ub::PoisonOp::create(builder, loc, type);
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return complex::ConstantOp::create(builder, loc, type, parts);
  return arith::ConstantOp::create(builder, loc, cast<TypedAttr>(value));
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

/// Zero, one, the lowest value, the highest value and all ones, of `type`.
static std::array<Attribute, 5> getCommonNeutrals(Type type) {
  Attribute zero = getZeroElement(type);
  if (auto integer = dyn_cast_if_present<IntegerAttr>(zero)) {
    unsigned width = integer.getValue().getBitWidth();
    auto get = [&](const APInt &bits) { return IntegerAttr::get(type, bits); };
    return {zero, get(APInt(width, 1)), get(APInt::getSignedMinValue(width)),
            get(APInt::getSignedMaxValue(width)),
            get(APInt::getAllOnes(width))};
  }
  auto real = dyn_cast<FloatType>(type);
  if (!real || !APFloat::semanticsHasInf(real.getFloatSemantics()))
    return {zero, zero, zero, zero, zero};
  auto get = [&](double number) { return FloatAttr::get(type, number); };
  return {zero, get(1), get(-HUGE_VAL), get(HUGE_VAL), zero};
}

static bool isComplexZero(Value value) {
  if (auto product = value.getDefiningOp<complex::MulOp>())
    return llvm::all_of(product->getOperands(), isComplexZero);
  auto constant = value.getDefiningOp<complex::ConstantOp>();
  return constant && constant.getValue() == getZeroElement(value.getType());
}

/// Whether `combiner` gives back its other operand, but for the sign of a zero
/// and for a NaN in place of an infinity.
static bool isNeutralFor(Operation *combiner, Value value) {
  if (isa<complex::AddOp>(combiner))
    return isComplexZero(value);
  if (isa<arith::AddFOp>(combiner))
    return matchPattern(value, m_AnyZeroFloat());
  if (isa<arith::MaxNumFOp>(combiner) && matchPattern(value, m_NegInfFloat()))
    return true;
  if (isa<arith::MinNumFOp>(combiner) && matchPattern(value, m_PosInfFloat()))
    return true;
  Attribute constant;
  return matchPattern(value, m_Constant(&constant)) &&
         constant == getNeutralElement(combiner);
}

/// What `compare` gives for two constants.
static bool evaluate(Operation *compare, Attribute left, Attribute right) {
  if (auto floats = dyn_cast<arith::CmpFOp>(compare))
    return arith::applyCmpPredicate(floats.getPredicate(),
                                    cast<FloatAttr>(left).getValue(),
                                    cast<FloatAttr>(right).getValue());
  return arith::applyCmpPredicate(cast<arith::CmpIOp>(compare).getPredicate(),
                                  cast<IntegerAttr>(left).getValue(),
                                  cast<IntegerAttr>(right).getValue());
}

/// Whether `select` compares `kept`, one of its arms, with the other, a
/// constant, and gives the constant only where the two are equal. The values
/// that lose a comparison form a range, so it is enough to try the ends.
static bool alwaysKeeps(arith::SelectOp select, Value kept) {
  bool keepsIfTrue = kept == select.getTrueValue();
  Value other = keepsIfTrue ? select.getFalseValue() : select.getTrueValue();
  Operation *compare = select.getCondition().getDefiningOp();
  Attribute constant;
  if (!isa_and_present<arith::CmpIOp, arith::CmpFOp>(compare) ||
      !matchPattern(other, m_Constant(&constant)) ||
      !isa<IntegerAttr, FloatAttr>(constant))
    return false;
  bool isLeft = compare->getOperand(0) == kept;
  Attribute compared;
  if (compare->getOperand(isLeft ? 0 : 1) != kept ||
      !matchPattern(compare->getOperand(isLeft ? 1 : 0),
                    m_Constant(&compared)) ||
      compared != constant)
    return false;

  auto ends = llvm::to_vector(getCommonNeutrals(kept.getType()));
  if (auto floats = dyn_cast<arith::CmpFOp>(compare)) {
    const llvm::fltSemantics &format =
        cast<FloatType>(kept.getType()).getFloatSemantics();
    if (!APFloat::semanticsHasInf(format))
      return false;
    if (!bitEnumContainsAny(floats.getFastmath(), arith::FastMathFlags::nnan))
      ends.push_back(FloatAttr::get(kept.getType(), APFloat::getNaN(format)));
  }
  return llvm::all_of(ends, [&](Attribute end) {
    return end == constant ||
           keepsIfTrue == (isLeft ? evaluate(compare, end, constant)
                                  : evaluate(compare, constant, end));
  });
}

static bool isUnchanged(Value value, Value accumulator) {
  if (value == accumulator)
    return true;
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return llvm::any_of(select->getOperands().drop_front(), [&](Value arm) {
      return alwaysKeeps(select, arm) && isUnchanged(arm, accumulator);
    });
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumOperands() != 2 || op->getNumResults() != 1)
    return false;
  return llvm::any_of(llvm::seq(2), [&](int side) {
    return isNeutralFor(op, op->getOperand(side)) &&
           isUnchanged(op->getOperand(1 - side), accumulator);
  });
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

/// Takes the place of the infinity `number` where that would change a result of
/// `op`: it is poison under `ninf`, and replaces a NaN in `maxnumf`.
static FloatAttr avoidInfinity(FloatAttr number, LinalgOp op) {
  const llvm::fltSemantics &format = number.getValue().getSemantics();
  arith::FastMathFlags flags = arith::FastMathFlags::none;
  bool ignoresNaN = false;
  for (auto step : op.getBlock()->getOps<arith::ArithFastMathInterface>()) {
    if (arith::FastMathFlagsAttr own = step.getFastMathFlagsAttr())
      flags = flags | own.getValue();
    ignoresNaN |= isa<arith::MaxNumFOp, arith::MinNumFOp>(*step);
  }
  if (ignoresNaN && !bitEnumContainsAny(flags, arith::FastMathFlags::nnan))
    return FloatAttr::get(number.getType(), APFloat::getNaN(format));
  if (!bitEnumContainsAny(flags, arith::FastMathFlags::ninf))
    return number;
  return FloatAttr::get(
      number.getType(),
      APFloat::getLargest(format, number.getValue().isNegative()));
}

std::optional<SmallVector<Attribute>>
graft::findNeutralPadding(LinalgOp op, const PaddedLoops &loops,
                          const Target &target) {
  std::array<SmallVector<Attribute>, 5> common;
  for (Value operand : op->getOperands())
    for (auto [values, value] : llvm::zip_equal(
             common, getCommonNeutrals(getElementTypeOrSelf(operand))))
      values.push_back(value);
  SmallVector<SmallVector<Attribute>> candidates;
  for (const SmallVector<Attribute> &values : common) {
    for (Attribute &value : candidates.emplace_back(values))
      if (auto real = dyn_cast_if_present<FloatAttr>(value);
          real && real.getValue().isInfinity())
        value = avoidInfinity(real, op);
    if (candidates.back() != values)
      candidates.push_back(values);
  }
  for (SmallVector<Attribute> &values : candidates)
    if (isNeutralPadding(op, loops, values, target))
      return values;
  return std::nullopt;
}
