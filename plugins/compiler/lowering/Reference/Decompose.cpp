#include "Reference/Decompose.h"

#include "Reference/Reference.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCEDECOMPOSE
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

/// A larger splat is filled in when it is needed, and not kept in the program.
constexpr int64_t maxStoredSplat = 1024;

static void decompose(Operation *op);

static Value castTo(LocBuilder &b, Type type, Value tensor) {
  return type == tensor.getType() ? tensor
                                  : tensor::CastOp::create(b, type, tensor);
}

/// exp(x - max(x)) / sum(exp(x - max(x))), along `dim`.
static Value computeSoftmax(LocBuilder &b, Value input, Value init,
                            int64_t dim) {
  auto type = cast<RankedTensorType>(input.getType());
  auto element = cast<FloatType>(type.getElementType());
  AffineMap all = b.getMultiDimIdentityMap(type.getRank());
  AffineMap row = all.dropResult(dim);
  Values rows = getExtents(b, input);
  rows.erase(rows.begin() + dim);
  auto startRows = [&](double number) {
    Value start = arith::ConstantOp::create(b, b.getFloatAttr(element, number));
    RankedTensorType reduced = RankedTensorType::Builder(type).dropDim(dim);
    return assign(b, start, createEmpty(b, reduced, rows));
  };
  Values largest = createGeneric(
      b, input, startRows(-std::numeric_limits<double>::infinity()), {all, row},
      [](LocBuilder &inner, ValueRange x) {
        return Values{arith::MaximumFOp::create(inner, x[1], x[0])};
      });
  Values powers = createGeneric(
      b, {input, largest[0]}, createEmpty(b, type, getExtents(b, input)),
      {all, row, all}, [](LocBuilder &inner, ValueRange x) {
        return Values{math::ExpOp::create(
            inner, arith::SubFOp::create(inner, x[0], x[1]))};
      });
  Values sums = createGeneric(
      b, powers, startRows(0), {all, row}, [](LocBuilder &inner, ValueRange x) {
        return Values{arith::AddFOp::create(inner, x[1], x[0])};
      });
  return createGeneric(b, {powers[0], sums[0]}, init, {all, row, all},
                       [](LocBuilder &inner, ValueRange x) {
                         return Values{
                             arith::DivFOp::create(inner, x[0], x[1])};
                       })[0];
}

static void decompose(LocBuilder &b, linalg::SoftmaxOp op) {
  ShapedType type = op.getInputOperandType();
  if (!isa<FloatType>(type.getElementType()) ||
      type.getElementType() != op.getOutputOperandType().getElementType())
    return;
  if (op.hasPureTensorSemantics())
    return replace(op, computeSoftmax(b, op.getInput(), op.getOutput(),
                                      op.getDimension()));
  if (!op.hasPureBufferSemantics())
    return;
  Type tensor = RankedTensorType::get(type.getShape(), type.getElementType());
  Value input = bufferization::ToTensorOp::create(
      b, tensor, op.getInput(), /*restrict=*/true, /*writable=*/false);
  bufferization::MaterializeInDestinationOp::create(
      b, Type(),
      computeSoftmax(b, input, createEmpty(b, tensor, getExtents(b, input)),
                     op.getDimension()),
      op.getOutput(), /*restrict=*/false, /*writable=*/true);
  op.erase();
}

/// Every thread sees the shared tensors as they were before the loop, and its
/// inserts go to the results.
static void decompose(LocBuilder &b, scf::ForallOp op) {
  auto updates = op.getTerminator().getYieldingOps();
  if (!llvm::all_of(updates, llvm::IsaPred<tensor::ParallelInsertSliceOp>))
    return;
  Values lower = getIndices(b, op.getMixedLowerBound());
  Values upper = getIndices(b, op.getMixedUpperBound());
  Values steps = getIndices(b, op.getMixedStep());
  auto runThread = [&](OpBuilder &inner, Location, ValueRange indices,
                       ValueRange carried) {
    for (Operation &step :
         llvm::make_early_inc_range(op.getBody()->without_terminator()))
      step.moveBefore(inner.getBlock(), inner.getInsertionPoint());
    Values results(carried);
    for (Operation &update : updates) {
      auto insert = cast<tensor::ParallelInsertSliceOp>(update);
      Value &result =
          results[cast<BlockArgument>(insert.getDest()).getArgNumber() -
                  op.getRank()];
      result = tensor::InsertSliceOp::create(
          inner, insert.getLoc(), insert.getSource(), result,
          insert.getMixedOffsets(), insert.getMixedSizes(),
          insert.getMixedStrides());
    }
    for (auto [argument, value] :
         llvm::zip(op.getInductionVars(), Values(indices)))
      argument.replaceAllUsesWith(value);
    for (auto [argument, value] :
         llvm::zip(op.getRegionOutArgs(), op.getOutputs()))
      argument.replaceAllUsesWith(value);
    return results;
  };
  replace(op, scf::buildLoopNest(b, b.getLoc(), lower, upper, steps,
                                 op.getOutputs(), runThread)
                  .results);
}

/// Gives an access to a tensor its mask as an operand.
static void decompose(LocBuilder &b, vector::MaskOp op) {
  Operation *masked = op.getMaskableOp();
  if (!hasTensors(masked ? masked : op.getOperation()))
    return;
  if (auto read = dyn_cast_if_present<vector::TransferReadOp>(masked))
    read.getMaskMutable().assign(op.getMask());
  else if (auto write = dyn_cast_if_present<vector::TransferWriteOp>(masked))
    write.getMaskMutable().assign(op.getMask());
  else if (auto gather = dyn_cast_if_present<vector::GatherOp>(masked))
    gather.getMaskMutable().assign(
        arith::AndIOp::create(b, gather.getMask(), op.getMask()));
  else if (masked)
    return;
  if (masked)
    masked->moveBefore(op);
  Values results(op.getMaskBlock()->back().getOperands());
  if (Value passthru = op.getPassthru())
    results[0] = arith::SelectOp::create(b, op.getMask(), results[0], passthru);
  replace(op, results);
}

static void decompose(LocBuilder &b, arith::ConstantOp op) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat || !hasTensors(op) || splat.size() <= maxStoredSplat ||
      !splat.getElementType().isSignlessIntOrIndexOrFloat())
    return;
  // Front ends put all constants first, where they would all take memory.
  Operation *first = &op->getBlock()->back();
  for (Operation *user : op->getUsers())
    if (Operation *here = op->getBlock()->findAncestorOpInBlock(*user);
        here && here->isBeforeInBlock(first))
      first = here;
  b.setInsertionPoint(first);
  Value element = arith::ConstantOp::create(
      b, cast<TypedAttr>(splat.getSplatValue<Attribute>()));
  replace(op, assign(b, element, createEmpty(b, op.getType(), {})));
}

/// For math.isinf and math.isnormal, which MLIR lowers for few targets. It
/// compares bits, since LLVM has no arithmetic on the narrowest floats.
static void decomposeClassTest(LocBuilder &b, Operation *op) {
  Value number = op->getOperand(0);
  auto element = cast<FloatType>(getElementTypeOrSelf(number));
  const llvm::fltSemantics &semantics = element.getFloatSemantics();
  Type type = b.getIntegerType(APFloat::getSizeInBits(semantics));
  if (auto shaped = dyn_cast<ShapedType>(number.getType()))
    type = shaped.clone(type);
  auto getConstant = [&](const APInt &bits) {
    return createScalarOrSplatConstant(b, b.getLoc(), type, bits);
  };
  Value size = arith::BitcastOp::create(b, type, number);
  if (APFloat::semanticsHasSignedRepr(semantics))
    size = arith::AndIOp::create(b, size,
                                 getConstant(APInt::getSignedMaxValue(
                                     APFloat::getSizeInBits(semantics))));
  auto is = [&](arith::CmpIPredicate predicate, const APFloat &bound) -> Value {
    return arith::CmpIOp::create(b, predicate, size,
                                 getConstant(bound.bitcastToAPInt()));
  };
  Value result;
  if (isa<math::IsNormalOp>(op)) {
    Value isLarge = is(arith::CmpIPredicate::uge,
                       APFloat::getSmallestNormalized(semantics));
    result = arith::AndIOp::create(
        b, isLarge,
        is(arith::CmpIPredicate::ule, APFloat::getLargest(semantics)));
  } else if (APFloat::semanticsHasInf(semantics)) {
    result = is(arith::CmpIPredicate::eq, APFloat::getInf(semantics));
  } else {
    result =
        arith::ConstantOp::create(b, b.getZeroAttr(op->getResultTypes()[0]));
  }
  replace(op, result);
}

/// arith.bitcast, for integers with a sign too.
static Value reinterpret(LocBuilder &b, Value scalar, Type type) {
  auto convert = [&](Value value, Type to) -> Value {
    if (value.getType() == to)
      return value;
    if (isa<IntegerType>(value.getType()) && isa<IntegerType>(to))
      return UnrealizedConversionCastOp::create(b, to, value).getResult(0);
    return arith::BitcastOp::create(b, to, value);
  };
  return convert(
      convert(scalar, b.getIntegerType(type.getIntOrFloatBitWidth())), type);
}

/// Applies to each element an op that was given whole tensors.
static void decomposeElementwise(LocBuilder &b, Operation *op) {
  auto operands = op->getOperands();
  auto shaped = llvm::find_if(operands, [](Value operand) {
    return isa<TensorType>(operand.getType());
  });
  if (shaped == operands.end() || !isa<RankedTensorType>((*shaped).getType()) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return;
  Values inits;
  for (Type type : op->getResultTypes())
    inits.push_back(createEmpty(b, type, getExtents(b, *shaped)));
  Operation *scalar = nullptr;
  Values results = createElementwise(
      b, operands, inits, [&](LocBuilder &inner, ValueRange x) -> Values {
        if (isa<tensor::BitcastOp>(op))
          return {reinterpret(inner, x[0], x[1].getType())};
        scalar = inner.clone(*op);
        scalar->setOperands(x.drop_back(inits.size()));
        for (Value result : scalar->getResults())
          result.setType(cast<ShapedType>(result.getType()).getElementType());
        return scalar->getResults();
      });
  replace(op, results);
  if (scalar)
    decompose(scalar);
}

/// One condition chooses between whole tensors, whose extents may differ.
static void decomposeChoice(LocBuilder &b, arith::SelectOp op) {
  auto choice = scf::IfOp::create(b, op.getType(), op.getCondition(),
                                  /*withElseRegion=*/true);
  b.setInsertionPointToEnd(choice.thenBlock());
  scf::YieldOp::create(b, op.getTrueValue());
  b.setInsertionPointToEnd(choice.elseBlock());
  scf::YieldOp::create(b, op.getFalseValue());
  replace(op, choice.getResults());
}

/// These ops only advise a bufferization.
static void dropHint(LocBuilder &b, Operation *op) {
  if (auto alloc = dyn_cast<bufferization::AllocTensorOp>(op))
    replace(op, alloc.getCopy()
                    ? Value(alloc.getCopy())
                    : tensor::EmptyOp::create(b, alloc.getType(),
                                              alloc.getDynamicSizes()));
  else if (isa<bufferization::DeallocTensorOp>(op))
    op->erase();
  else if (op->getNumResults() == 1)
    replace(op, castTo(b, op->getResult(0).getType(), op->getOperand(0)));
}

static void dropFlags(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
      fast && fast.getFastMathFlagsAttr())
    op->setAttr(
        fast.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(context, arith::FastMathFlags::none));
  if (auto wraps = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(wraps.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    context, arith::IntegerOverflowFlags::none));
}

static void decompose(Operation *op) {
  LocBuilder b(op->getLoc(), op);
  dropFlags(op);
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && hasTensors(op) && select.getCondition().getType().isInteger())
    return decomposeChoice(b, select);
  if (hasTensors(op) &&
      (OpTrait::hasElementwiseMappableTraits(op) || isa<tensor::BitcastOp>(op)))
    return decomposeElementwise(b, op);
  llvm::TypeSwitch<Operation *>(op)
      .Case<linalg::SoftmaxOp, scf::ForallOp, vector::MaskOp,
            arith::ConstantOp>([&](auto known) { decompose(b, known); })
      .Case<math::IsInfOp, math::IsNormalOp>(
          [&](auto) { decomposeClassTest(b, op); })
      .Case<bufferization::AllocTensorOp, bufferization::DeallocTensorOp,
            bufferization::MaterializeInDestinationOp>(
          [&](auto) { dropHint(b, op); })
      .Case([&](ub::PoisonOp poison) {
        if (auto type = dyn_cast<RankedTensorType>(poison.getType());
            type && type.hasStaticShape())
          replace(op, createEmpty(b, type, {}));
      })
      .Default([&](Operation *) {
        if (Value moved = defineDataMovement(b, op))
          replace(op, moved);
        else if (Value transformed = defineWinograd(b, op))
          replace(op, transformed);
      });
}

void reference::decomposeAll(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    decompose(op);
}

namespace {

struct Decompose : reference::impl::GraftReferenceDecomposeBase<Decompose> {
  void runOnOperation() override {
    getOperation().getBodyRegion().walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (op->getNumResults() != 0 && isOpTriviallyDead(op))
            op->erase();
        });
    decomposeAll(getOperation());
  }
};

} // namespace
