#include "Rewriting/Neutrals.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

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

bool graft::isUnchanged(Value value, Value accumulator) {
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

SmallVector<SmallVector<Attribute>> graft::listPaddingCandidates(LinalgOp op) {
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
  return candidates;
}
