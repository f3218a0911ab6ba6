// Makes undefined behavior show, so that a check never compares its outcome.

#include "Reference/Builders.h"
#include "Reference/Reference.h"
#include "Reference/Views.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <random>

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCEGUARD
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;
using arith::CmpIPredicate;

/// Of the integers or indices in `value`.
static unsigned getWidth(Value value) {
  Type type = getElementTypeOrSelf(value);
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

namespace {

/// Builds the assertions in front of one op.
struct Assertions {
  explicit Assertions(Operation *op) : b(op->getLoc(), op), op(op) {}

  Value compare(CmpIPredicate predicate, Value left, Value right) {
    return arith::CmpIOp::create(b, predicate, left, right);
  }
  /// An integer or an index, or a vector of them.
  Value constant(Value like, const APInt &number) {
    TypedAttr value = b.getIntegerAttr(getElementTypeOrSelf(like), number);
    if (auto lanes = dyn_cast<VectorType>(like.getType()))
      value = DenseElementsAttr::get(lanes, Attribute(value));
    return arith::ConstantOp::create(b, value);
  }

  /// `condition` may be a vector, all of whose lanes must hold.
  Operation *require(Value condition, StringRef otherwise) {
    if (auto lanes = dyn_cast<VectorType>(condition.getType()))
      condition = vector::ReductionOp::create(
          b, vector::CombiningKind::AND,
          vector::ShapeCastOp::create(
              b, VectorType::get(lanes.getNumElements(), b.getI1Type()),
              condition));
    return cf::AssertOp::create(b, condition,
                                ("undefined behavior: '" +
                                 op->getName().getStringRef() + "' " +
                                 otherwise)
                                    .str());
  }

  LocBuilder b;
  Operation *op;
};

struct Bounds : Assertions {
  using Assertions::Assertions;

  void requireFit(Value condition, StringRef otherwise) {
    require(condition, otherwise)->setAttr(extentsAttrName, b.getUnitAttr());
  }
  void requireExtent(Value shaped, int64_t dim, Value extent) {
    requireFit(compare(CmpIPredicate::eq, getExtent(b, shaped, dim), extent),
               "has extents that disagree");
  }
  void requireInside(Value shaped, ValueRange indices, Value unless = {});
  Value hasZero(ValueRange extents);

  void checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole);
  void checkLoops(linalg::LinalgOp structured);
  void checkSameShape(Value shaped, Value other);
  void check();
};

} // namespace

void Bounds::requireInside(Value shaped, ValueRange indices, Value unless) {
  if (indices.empty())
    return;
  Value isInside = arith::ConstantIntOp::create(b, 1, 1);
  for (auto [index, extent] : llvm::zip(indices, getExtents(b, shaped)))
    isInside = arith::AndIOp::create(
        b, isInside, compare(CmpIPredicate::ult, index, extent));
  requireFit(unless ? arith::OrIOp::create(b, unless, isInside) : isInside,
             "has an index out of bounds");
}

Value Bounds::hasZero(ValueRange extents) {
  Value found = arith::ConstantIntOp::create(b, 0, 1);
  for (Value extent : extents)
    found = arith::OrIOp::create(
        b, found, compare(CmpIPredicate::eq, extent, getIndex(b, 0)));
  return found;
}

void Bounds::checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole) {
  Values first = getIndices(b, slice.getMixedOffsets());
  Values sizes = getIndices(b, slice.getMixedSizes());
  Values last;
  for (auto [start, size, stride] :
       llvm::zip(first, sizes, getIndices(b, slice.getMixedStrides()))) {
    Value steps = arith::SubIOp::create(b, size, getIndex(b, 1));
    last.push_back(arith::AddIOp::create(
        b, start, arith::MulIOp::create(b, steps, stride)));
  }
  Value isEmpty = hasZero(sizes);
  requireInside(whole, first, isEmpty);
  requireInside(whole, last, isEmpty);

  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  if (!insert)
    return;
  int64_t dim = 0;
  llvm::SmallBitVector dropped = insert.getDroppedDims();
  for (auto [index, size] : llvm::enumerate(sizes))
    if (!dropped[index])
      requireExtent(insert.getSource(), dim++, size);
}

/// The verifier has checked static extents. A window is checked in the first
/// and the last iteration.
void Bounds::checkLoops(linalg::LinalgOp structured) {
  if (!structured.hasDynamicShape())
    return;
  SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
  Values ranges, last;
  for (auto [operand, dim] : findLoopRanges(op->getOperands(), maps)) {
    ranges.push_back(getExtent(b, operand, dim));
    last.push_back(arith::SubIOp::create(b, ranges.back(), getIndex(b, 1)));
  }
  for (auto [operand, map] : llvm::zip(op->getOperands(), maps)) {
    for (auto [dim, index] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        requireExtent(operand, dim, ranges[loop.getPosition()]);
    if (map.isProjectedPermutation())
      continue;
    Value isEmpty = hasZero(ranges);
    for (const Values &corner : {Values(last.size(), getIndex(b, 0)), last})
      requireInside(operand, evaluate(b, map, corner), isEmpty);
  }
}

/// `other` may be a result of the op, of which only the type is known yet.
void Bounds::checkSameShape(Value shaped, Value other) {
  auto type = cast<ShapedType>(shaped.getType());
  auto otherType = cast<ShapedType>(other.getType());
  if (!type.hasRank() || !otherType.hasRank())
    return;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (otherType.isDynamicDim(dim) ? other.getDefiningOp() != op
                                    : type.isDynamicDim(dim))
      requireExtent(shaped, dim, getExtent(b, other, dim));
}

void Bounds::check() {
  llvm::TypeSwitch<Operation *>(op)
      .Case<tensor::ExtractOp, memref::LoadOp>([&](auto read) {
        requireInside(op->getOperand(0), read.getIndices());
      })
      .Case<tensor::InsertOp, memref::StoreOp, memref::AtomicRMWOp>(
          [&](auto write) {
            requireInside(op->getOperand(1), write.getIndices());
          })
      .Case<affine::AffineLoadOp, affine::AffineStoreOp>([&](auto access) {
        requireInside(access.getMemRef(), evaluate(b, access.getAffineMap(),
                                                   access.getMapOperands()));
      })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp>(
          [&](auto slice) { checkSlice(slice, slice.getSource()); })
      .Case([&](tensor::InsertSliceOp slice) {
        checkSlice(slice, slice.getDest());
      })
      .Case([&](linalg::LinalgOp structured) { checkLoops(structured); })
      .Case<tensor::CastOp, memref::CastOp>(
          [&](auto cast) { checkSameShape(cast.getSource(), cast.getDest()); })
      .Case([&](memref::CopyOp copy) {
        checkSameShape(copy.getSource(), copy.getTarget());
      })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>([&](auto expand) {
        Values products =
            multiplyGroups(b, getIndices(b, expand.getMixedOutputShape()),
                           expand.getReassociationIndices());
        for (auto [dim, product] : llvm::enumerate(products))
          requireExtent(expand.getSrc(), dim, product);
      });
}

namespace {

struct Arithmetic : Assertions {
  /// `poison` is as the pass's option `undefined`.
  Arithmetic(Operation *op, StringRef poison, std::mt19937_64 &random)
      : Assertions(op), poison(poison), random(random) {}

  void checkDivision(bool isSigned);
  void checkConversion(bool isSigned);
  void poisonUnless(Value isDefined, StringRef otherwise);
  void check();

  StringRef poison;
  std::mt19937_64 &random;
};

} // namespace

void Arithmetic::checkDivision(bool isSigned) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  unsigned width = getWidth(divisor);
  auto differs = [&](Value value, const APInt &number) {
    return compare(CmpIPredicate::ne, value, constant(value, number));
  };
  require(differs(divisor, APInt::getZero(width)), "divides by zero");
  if (!isSigned)
    return;
  Value isNotLeast = differs(dividend, APInt::getSignedMinValue(width));
  require(arith::OrIOp::create(b, isNotLeast,
                               differs(divisor, APInt::getAllOnes(width))),
          "overflows, as it divides the least integer by -1");
}

void Arithmetic::checkConversion(bool isSigned) {
  Value real = op->getOperand(0);
  if (getWidth(real) > 64)
    return;
  if (auto lanes = dyn_cast<VectorType>(real.getType()); getWidth(real) < 64)
    real = arith::ExtFOp::create(
        b, lanes ? Type(lanes.clone(b.getF64Type())) : b.getF64Type(), real);
  auto is = [&](arith::CmpFPredicate predicate, double bound) -> Value {
    return arith::CmpFOp::create(b, predicate, real,
                                 createScalarOrSplatConstant(b, b.getLoc(),
                                                             real.getType(),
                                                             APFloat(bound)));
  };
  double end = std::ldexp(1, static_cast<int>(getWidth(op->getResult(0))) -
                                 (isSigned ? 1 : 0));
  double least = isSigned ? -end : 0;
  // The fraction is dropped. Past 2^53, there is none, nor a `least - 1`.
  Value isAbove = least - 1 < least ? is(arith::CmpFPredicate::OGT, least - 1)
                                    : is(arith::CmpFPredicate::OGE, least);
  poisonUnless(
      arith::AndIOp::create(b, isAbove, is(arith::CmpFPredicate::OLT, end)),
      "converts a float that its integer cannot hold");
}

void Arithmetic::poisonUnless(Value isDefined, StringRef otherwise) {
  if (poison == "stop") {
    require(isDefined, otherwise);
    return;
  }
  // Each op has a number of its own, or two of them might cancel.
  Value result = op->getResult(0);
  APInt number = APInt(64, poison == "zero" ? 0 : random() | 1)
                     .zextOrTrunc(getWidth(result));
  number.setBitVal(getWidth(result) - 1, poison == "negative");
  b.setInsertionPointAfter(op);
  auto chosen =
      arith::SelectOp::create(b, isDefined, result, constant(result, number));
  result.replaceAllUsesExcept(chosen, chosen);
}

void Arithmetic::check() {
  if (hasTensors(op))
    return;
  if (isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
          arith::FloorDivSIOp, index::DivSOp, index::RemSOp, index::CeilDivSOp,
          index::FloorDivSOp>(op))
    return checkDivision(/*isSigned=*/true);
  if (isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp, index::DivUOp,
          index::RemUOp, index::CeilDivUOp>(op))
    return checkDivision(/*isSigned=*/false);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return checkConversion(isa<arith::FPToSIOp>(op));
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, index::ShlOp,
          index::ShrSOp, index::ShrUOp>(op)) {
    Value amount = op->getOperand(1);
    unsigned width = getWidth(amount);
    return poisonUnless(compare(CmpIPredicate::ult, amount,
                                constant(amount, APInt(width, width))),
                        "shifts by " + std::to_string(width) +
                            " bits or more, or by a negative amount");
  }
  // An assertion must not branch on the padding of a vector.
  if (auto padding = dyn_cast<ub::PoisonOp>(op))
    if (TypedAttr one = b.getOneAttr(padding.getType()))
      replace(op, arith::ConstantOp::create(b, one).getResult());
}

namespace {

struct Guard : reference::impl::GraftReferenceGuardBase<Guard> {
  using Base::Base;

  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> onError) override {
    if (failed(Pass::initializeOptions(options, onError)))
      return failure();
    if (llvm::is_contained<StringRef>(
            {"ignore", "stop", "zero", "negative", "positive"},
            undefined.getValue()))
      return success();
    return onError("expected 'undefined' to be ignore, stop, zero, negative or "
                   "positive, got '" +
                   undefined + "'");
  }

  void runOnOperation() override {
    bool isStrict = undefined != "ignore";
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) { ops.push_back(op); });
    std::mt19937_64 random(ops.size());
    for (Operation *op : llvm::drop_end(ops)) {
      if (bounds && (isStrict || hasTensors(op)))
        Bounds(op).check();
      if (isStrict)
        Arithmetic(op, undefined, random).check();
    }
  }
};

} // namespace
