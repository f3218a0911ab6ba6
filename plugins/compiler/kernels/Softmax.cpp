// Recognizing the arithmetic of an attention. Its ops are emitted for one point
// as one scratch block, so that it does not matter which op computes what.

#include "Attention.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

static Value skipWidening(Value value) {
  while (auto cast = value.getDefiningOp<arith::ExtFOp>())
    value = cast.getIn();
  return value;
}

static Value skipRounding(Value value) {
  while (isa_and_present<arith::ExtFOp, arith::TruncFOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// Whether two values are computed in the same way. `same` has those that are.
static bool isSame(Value a, Value b, DenseSet<std::pair<Value, Value>> &same) {
  if (a == b || same.contains({a, b}))
    return true;
  auto left = dyn_cast<OpResult>(a), right = dyn_cast<OpResult>(b);
  if (!left || !right || left.getResultNumber() != right.getResultNumber() ||
      !OperationEquivalence::isEquivalentTo(
          left.getOwner(), right.getOwner(),
          [&](Value x, Value y) { return success(isSame(x, y, same)); },
          [&](Value x, Value y) { same.insert({x, y}); },
          OperationEquivalence::IgnoreLocations))
    return false;
  same.insert({a, b});
  return true;
}

namespace {

/// With the logit x, the largest logit m, and the sum l of exp(x - m).
struct Softmax {
  using Test = bool (Softmax::*)(Value) const;

  template <typename Op>
  bool is(Value value, Test first, Test second = nullptr) const {
    Operation *op = skipRounding(value).getDefiningOp<Op>();
    auto matches = [&](unsigned a, unsigned b) {
      return (this->*first)(op->getOperand(a)) &&
             (!second || (this->*second)(op->getOperand(b)));
    };
    return op && (matches(0, 1) ||
                  (op->hasTrait<OpTrait::IsCommutative>() && matches(1, 0)));
  }

  bool isLogit(Value v) const {
    DenseSet<std::pair<Value, Value>> same;
    return isSame(skipWidening(v), skipWidening(logit), same);
  }
  bool isLargest(Value v) const { return skipWidening(v) == largest; }
  bool isTotal(Value v) const { return skipRounding(v) == total; }
  bool isOne(Value v) const { return matchPattern(v, m_OneFloat()); }
  bool isShifted(Value v) const {
    return is<arith::SubFOp>(v, &Softmax::isLogit, &Softmax::isLargest);
  }
  bool isPower(Value v) const {
    return is<math::ExpOp>(v, &Softmax::isShifted);
  }
  bool isInverse(Value v) const {
    return is<arith::DivFOp>(v, &Softmax::isOne, &Softmax::isTotal);
  }
  bool isLog(Value v) const { return is<math::LogOp>(v, &Softmax::isTotal); }
  bool isLogSumExp(Value v) const {
    return is<arith::AddFOp>(v, &Softmax::isLargest, &Softmax::isLog);
  }
  bool isLogSoftmax(Value v) const {
    return is<arith::SubFOp>(v, &Softmax::isLogit, &Softmax::isLogSumExp) ||
           is<arith::SubFOp>(v, &Softmax::isShifted, &Softmax::isLog);
  }
  bool isSoftmax(Value v) const {
    return is<arith::DivFOp>(v, &Softmax::isPower, &Softmax::isTotal) ||
           is<arith::MulFOp>(v, &Softmax::isPower, &Softmax::isInverse) ||
           is<math::ExpOp>(v, &Softmax::isLogSoftmax);
  }

  /// Whether `v` is `isnan(softmax) ? 0 : softmax`.
  bool isScreened(Value v) const {
    auto select = skipRounding(v).getDefiningOp<arith::SelectOp>();
    if (!select || !matchPattern(select.getTrueValue(), m_AnyZeroFloat()) ||
        !isSoftmax(select.getFalseValue()))
      return false;
    Value test = select.getCondition();
    auto compare = test.getDefiningOp<arith::CmpFOp>();
    return is<math::IsNaNOp>(test, &Softmax::isSoftmax) ||
           (compare && compare.getLhs() == compare.getRhs() &&
            isSoftmax(compare.getLhs()) &&
            (compare.getPredicate() == arith::CmpFPredicate::UNO ||
             compare.getPredicate() == arith::CmpFPredicate::UNE));
  }

  /// Whether `weight` depends on m and l only through the softmax.
  bool isFunctionOfSoftmax(Value weight, Block &block) const {
    DenseSet<Value> needed = {weight};
    for (Operation &op : llvm::reverse(block))
      if (llvm::any_of(op.getResults(), [&](Value result) {
            return needed.contains(result) && !isSoftmax(result);
          }))
        op.walk(
            [&](Operation *part) { needed.insert_range(part->getOperands()); });
    return !needed.contains(largest) && !needed.contains(total);
  }

  Value logit, largest, total;
};

} // namespace

/// Whether `combiner` is a maximum whose `start` is below every finite number.
static bool isMaximum(Operation *combiner, Value start) {
  APFloat number(0.0);
  if (!isa<arith::MaximumFOp, arith::MaxNumFOp>(combiner) ||
      !matchPattern(start, m_ConstantFloat(&number)))
    return false;
  if (number.isNaN())
    return isa<arith::MaxNumFOp>(combiner);
  return number.isNegative() && (number.isInfinity() || number.isLargest());
}

Outcome Attention::matchSoftmax(const Target &target) {
  Location loc = key.op.getLoc();
  Block scratch;
  OpBuilder builder(loc.getContext());
  builder.setInsertionPointToStart(&scratch);
  Values point;
  for ([[maybe_unused]] unsigned axis : llvm::seq_inclusive(0U, features))
    point.push_back(scratch.addArgument(builder.getIndexType(), loc));
  RowValues values(builder, softmax, point);
  auto setUnknown = [&](LinalgOp op) {
    Value init = op.getDpsInits()[0];
    values.set(init, scratch.addArgument(getElementTypeOrSelf(init), loc));
    return values.get(init);
  };
  SmallVector<Type> types = {setUnknown(key.op).getType()};

  Softmax form;
  for (const RowGroup::Member &member : softmax.members) {
    if (!member.hasColumns)
      values.run(member);
    if (!member.reduction)
      continue;
    Operation *combiner = member.reduction->combiners.front().op;
    Value start = values.get(LinalgOp(member.op).getDpsInits()[0]),
          term = values.emitTerms(member).front();
    if (form.total || member.reduction->combiners.size() != 1 ||
        (form.largest ? !isa<arith::AddFOp>(combiner) || !form.isPower(term) ||
                            !matchPattern(start, m_AnyZeroFloat())
                      : !isMaximum(combiner, start)))
      return target.refuse("expected a maximum, and then a sum of exponentials "
                           "of the differences from it");
    if (!form.largest)
      form.logit = term;
    (form.largest ? form.total : form.largest) = setUnknown(member.op);
    types.push_back(term.getType());
  }
  Value last = values.emit(weight.op, weight.loops, weight.value).front();
  if (!form.total || !form.isFunctionOfSoftmax(last, scratch))
    return target.refuse("expected weights that are computed from a softmax");
  types.push_back(last.getType());
  if (!llvm::all_of(
          types,
          llvm::IsaPred<Float16Type, BFloat16Type, Float32Type, Float64Type>))
    return target.refuse("expected f16, bf16, f32 or f64");
  type = llvm::any_of(types, llvm::IsaPred<Float64Type>) ? builder.getF64Type()
                                                         : builder.getF32Type();
  zeroesNaN = form.isScreened(last);
  isOnline = zeroesNaN || form.isSoftmax(last);
  weightType = cast<FloatType>(skipWidening(last).getType());
  return Outcome::success();
}
