#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

namespace {

/// A family of updates to an accumulator, any two of which commute.
enum class Update {
  None,
  Sum,
  Product,
  And,
  Or,
  Xor,
  SignedMax,
  SignedMin,
  UnsignedMax,
  UnsignedMin,
  Maximum,
  Minimum,
  MaxNumber,
  MinNumber,
  Unknown
};

/// The values of a body that depend on an accumulator.
using Carried = llvm::SmallDenseSet<Value, 8>;

} // namespace

static Carried findCarried(linalg::LinalgOp op) {
  Carried carried(llvm::from_range, op.getRegionOutputArgs());
  for (Operation &step : *op.getBlock()) {
    WalkResult search = step.walk([&](Operation *nested) {
      bool reads = llvm::any_of(nested->getOperands(), [&](Value operand) {
        return carried.contains(operand);
      });
      return reads ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (search.wasInterrupted())
      carried.insert_range(step.getResults());
  }
  return carried;
}

static Value getYielded(linalg::LinalgOp op, unsigned index) {
  return op.getBlock()->getTerminator()->getOperand(index);
}

/// The family of an associative and commutative `op`.
static Update getSymmetricUpdate(Operation *op) {
  auto is = [](Update update) { return [=](Operation *) { return update; }; };
  return TypeSwitch<Operation *, Update>(op)
      .Case<arith::AddIOp, arith::AddFOp, complex::AddOp>(is(Update::Sum))
      .Case<arith::MulIOp, arith::MulFOp, complex::MulOp>(is(Update::Product))
      .Case<arith::AndIOp>(is(Update::And))
      .Case<arith::OrIOp>(is(Update::Or))
      .Case<arith::XOrIOp>(is(Update::Xor))
      .Case<arith::MaxSIOp>(is(Update::SignedMax))
      .Case<arith::MinSIOp>(is(Update::SignedMin))
      .Case<arith::MaxUIOp>(is(Update::UnsignedMax))
      .Case<arith::MinUIOp>(is(Update::UnsignedMin))
      .Case<arith::MaximumFOp>(is(Update::Maximum))
      .Case<arith::MinimumFOp>(is(Update::Minimum))
      .Case<arith::MaxNumFOp>(is(Update::MaxNumber))
      .Case<arith::MinNumFOp>(is(Update::MinNumber))
      .Default(is(Update::Unknown));
}

/// The family of the update that the owner of `accumulator` makes to it.
static Update getUpdate(OpOperand &accumulator) {
  Operation *op = accumulator.getOwner();
  unsigned position = accumulator.getOperandNumber();
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return Update::None;
  if (isa<arith::SubIOp, arith::SubFOp, complex::SubOp>(op) && position == 0)
    return Update::Sum;
  if (isa<arith::DivFOp, complex::DivOp>(op) && position == 0)
    return Update::Product;
  if (isa<math::FmaOp>(op) && position == 2)
    return Update::Sum;
  return getSymmetricUpdate(op);
}

/// The family of `select(compare(a, b), a, b)`, with the arms in either order.
static Update getExtremumUpdate(arith::SelectOp select) {
  Operation *compare = select.getCondition().getDefiningOp();
  if (!isa_and_present<arith::CmpIOp, arith::CmpFOp>(compare))
    return Update::Unknown;
  OperandRange arms = select->getOperands().drop_front();
  bool inOrder = llvm::equal(compare->getOperands(), arms);
  if (!inOrder && !llvm::equal(compare->getOperands(), llvm::reverse(arms)))
    return Update::Unknown;

  auto floats = dyn_cast<arith::CmpFOp>(compare);
  StringRef predicate =
      floats ? stringifyEnum(floats.getPredicate())
             : stringifyEnum(cast<arith::CmpIOp>(compare).getPredicate());
  // The orderings are spelt with one letter, and then gt, ge, lt or le.
  if (predicate.size() != 3 || !StringRef("gl").contains(predicate[1]))
    return Update::Unknown;
  bool isMax = (predicate[1] == 'g') == inOrder;
  if (floats)
    return isMax ? Update::Maximum : Update::Minimum;
  if (predicate[0] == 's')
    return isMax ? Update::SignedMax : Update::SignedMin;
  return isMax ? Update::UnsignedMax : Update::UnsignedMin;
}

static Update join(Update left, Update right) {
  if (left == Update::None || right == Update::None)
    return std::max(left, right);
  return left == right ? left : Update::Unknown;
}

/// The family of the update that `op` makes, given the families of the values
/// that lead from the accumulator to it.
static Update extend(Operation *op, const Carried &carried,
                     const DenseMap<Value, Update> &updates) {
  auto updateOf = [&](Value value) {
    return updates.lookup_or(value, Update::Unknown);
  };
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    Value first = select.getTrueValue(), second = select.getFalseValue();
    if (!carried.contains(select.getCondition()))
      return join(updateOf(first), updateOf(second));
    if (carried.contains(first) == carried.contains(second))
      return Update::Unknown;
    return join(getExtremumUpdate(select),
                updateOf(carried.contains(first) ? first : second));
  }
  auto sources =
      llvm::make_filter_range(op->getOpOperands(), [&](OpOperand &operand) {
        return carried.contains(operand.get());
      });
  if (!llvm::hasSingleElement(sources))
    return Update::Unknown;
  return join(getUpdate(*sources.begin()), updateOf(sources.begin()->get()));
}

bool graft::isOrderIndependent(linalg::LinalgOp op, unsigned index) {
  Carried carried = findCarried(op);
  DenseMap<Value, Update> updates;
  updates[op.getRegionOutputArgs()[index]] = Update::None;
  for (Operation &step : *op.getBlock())
    if (step.getNumResults() == 1)
      updates.try_emplace(step.getResult(0), extend(&step, carried, updates));
  return updates.lookup_or(getYielded(op, index), Update::Unknown) !=
         Update::Unknown;
}

bool graft::readsAccumulator(linalg::LinalgOp op, unsigned index) {
  return findCarried(op).contains(getYielded(op, index));
}

std::optional<Combiner> graft::findCombiner(linalg::LinalgOp op,
                                            unsigned index) {
  Value accumulator = op.getRegionOutputArgs()[index];
  Value yielded = getYielded(op, index);
  if (!accumulator.hasOneUse() || !yielded.hasOneUse())
    return std::nullopt;
  OpOperand &use = *accumulator.use_begin();
  Operation *combiner = use.getOwner();
  if (combiner != yielded.getDefiningOp() || combiner->getNumOperands() != 2 ||
      combiner->getNumResults() != 1)
    return std::nullopt;
  OpOperand &contribution = combiner->getOpOperand(1 - use.getOperandNumber());
  if (findCarried(op).contains(contribution.get()))
    return std::nullopt;
  return Combiner{combiner, &contribution};
}

static APInt getNeutralInteger(Update update, unsigned width) {
  switch (update) {
  case Update::Product:
    return APInt(width, 1);
  case Update::And:
  case Update::UnsignedMin:
    return APInt::getAllOnes(width);
  case Update::SignedMax:
    return APInt::getSignedMinValue(width);
  case Update::SignedMin:
    return APInt::getSignedMaxValue(width);
  default:
    return APInt::getZero(width);
  }
}

static Attribute getNeutralReal(Operation *combiner, Update update,
                                FloatType type) {
  // The narrowest formats lack the zero, infinity or NaN that it would be.
  const llvm::fltSemantics &format = type.getFloatSemantics();
  bool isArithmetic = update == Update::Sum || update == Update::Product;
  if (!(isArithmetic ? APFloat::semanticsHasZero(format)
                     : APFloat::semanticsHasInf(format)))
    return nullptr;

  // MLIR offers NaN for these, even if their flags make it poison.
  arith::FastMathFlags flags = cast<arith::ArithFastMathInterface>(combiner)
                                   .getFastMathFlagsAttr()
                                   .getValue();
  bool isMax = update == Update::MaxNumber;
  if ((isMax || update == Update::MinNumber) &&
      bitEnumContainsAny(flags, arith::FastMathFlags::nnan))
    return FloatAttr::get(type,
                          bitEnumContainsAny(flags, arith::FastMathFlags::ninf)
                              ? APFloat::getLargest(format, isMax)
                              : APFloat::getInf(format, isMax));
  return arith::getNeutralElement(combiner).value_or(nullptr);
}

Attribute graft::getNeutralElement(Operation *combiner) {
  Update update = getSymmetricUpdate(combiner);
  if (update == Update::Unknown)
    return nullptr;
  Type type = combiner->getResult(0).getType();
  if (type.isIntOrIndex()) {
    unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                    : type.getIntOrFloatBitWidth();
    return IntegerAttr::get(type, getNeutralInteger(update, width));
  }
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    return ArrayAttr::get(type.getContext(),
                          {FloatAttr::get(part, update == Update::Sum ? 0 : 1),
                           FloatAttr::get(part, 0)});
  }
  auto real = dyn_cast<FloatType>(type);
  return real ? getNeutralReal(combiner, update, real) : nullptr;
}

Value graft::createNeutralElement(OpBuilder &builder, Location loc,
                                  Operation *combiner) {
  Attribute neutral = getNeutralElement(combiner);
  if (auto parts = dyn_cast<ArrayAttr>(neutral))
    return complex::ConstantOp::create(builder, loc,
                                       combiner->getResult(0).getType(), parts);
  return arith::ConstantOp::create(builder, loc, cast<TypedAttr>(neutral));
}

Result<Combiner> graft::requireAssociativeCombiner(linalg::LinalgOp op,
                                                   unsigned index,
                                                   const Target &target) {
  std::optional<Combiner> combiner = findCombiner(op, index);
  if (!combiner)
    return target.refuse("expected the body to combine init #" + Twine(index) +
                         " with one value in one op, got another use of it");
  if (!getNeutralElement(combiner->op))
    return target.refuse("expected an associative and commutative combiner "
                         "with a neutral element, got '")
           << combiner->op->getName() << "' on "
           << combiner->op->getResult(0).getType();
  return *combiner;
}

bool graft::isElementUsed(OpOperand *operand) {
  auto op = cast<linalg::LinalgOp>(operand->getOwner());
  return !op.getMatchingBlockArgument(operand).use_empty();
}

Operation *graft::exposeInitRead(RewriterBase &rewriter, Operation *op) {
  auto map = dyn_cast<linalg::MapOp>(op);
  if (!map || !isElementUsed(&map.getInitMutable()))
    return op;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  FailureOr<linalg::GenericOp> generic =
      linalg::generalizeNamedOp(rewriter, map);
  return succeeded(generic) ? generic->getOperation() : op;
}
