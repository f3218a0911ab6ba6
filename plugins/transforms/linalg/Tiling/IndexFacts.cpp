#include "Tiling/IndexFacts.h"

#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Bounds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace mlir;
using namespace graft;

AffineMap graft::getFormula(Operation *op) {
  if (AffineMap map = getAppliedMap(op))
    return map;
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return {};
  AffineExpr left, right;
  bindSymbols(op->getContext(), left, right);
  if (isa<arith::MulIOp>(op))
    return AffineMap::get(0, 2, left * right);
  return AffineMap::get(0, 2,
                        isa<arith::AddIOp>(op) ? left + right : left - right);
}

Value graft::getLeafOperand(Operation *op, AffineExpr leaf) {
  if (auto dimension = dyn_cast<AffineDimExpr>(leaf))
    return op->getOperand(dimension.getPosition());
  return op->getOperand(getFormula(op).getNumDims() +
                        cast<AffineSymbolExpr>(leaf).getPosition());
}

std::optional<std::pair<OpFoldResult, OpFoldResult>>
graft::getProgression(Value value) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && loop.getInductionVar() == value)
    return {{loop.getLowerBound(), loop.getStep()}};
  auto counter = dyn_cast<BlockArgument>(value);
  auto loop = dyn_cast<scf::ForallOp>(value.getParentRegion()->getParentOp());
  if (!counter || !loop)
    return std::nullopt;
  return {{loop.getMixedLowerBound()[counter.getArgNumber()],
           loop.getMixedStep()[counter.getArgNumber()]}};
}

static int64_t getDivisor(OpFoldResult index, unsigned depth);

static int64_t getDivisor(AffineExpr expr, Operation *op, unsigned depth) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return llvm::checkedMul(constant.getValue(),
                            constant.getValue() < 0 ? int64_t{-1} : int64_t{1})
        .value_or(1);
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return getDivisor(getLeafOperand(op, expr), depth + 1);
  int64_t left = getDivisor(binary.getLHS(), op, depth);
  int64_t right = getDivisor(binary.getRHS(), op, depth);
  if (expr.getKind() == AffineExprKind::Mul)
    return llvm::checkedMul(left, right).value_or(left);
  if (expr.getKind() == AffineExprKind::Add ||
      expr.getKind() == AffineExprKind::Mod)
    return std::gcd(left, right);
  bool isExact = isa<AffineConstantExpr>(binary.getRHS()) && right != 0 &&
                 left % right == 0;
  return isExact ? left / right : 1;
}

static int64_t getDivisor(OpFoldResult index, unsigned depth) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant < 0 ? 1 : *constant;
  if (depth > maxIndexDepth)
    return 1;
  auto value = cast<Value>(index);
  if (auto progression = getProgression(value))
    return std::gcd(getDivisor(progression->first, depth + 1),
                    getDivisor(progression->second, depth + 1));
  AffineMap formula = getFormula(value.getDefiningOp());
  if (!formula)
    return 1;
  int64_t divisor = 0;
  for (AffineExpr expr : formula.getResults())
    divisor = std::gcd(divisor, getDivisor(expr, value.getDefiningOp(), depth));
  return divisor;
}

int64_t graft::getKnownDivisor(OpFoldResult index) {
  return getDivisor(index, 0);
}

std::optional<int64_t> graft::getConstantUpperBound(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return constant;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, index, /*stopCondition=*/nullptr,
      /*closedUB=*/true);
}

bool graft::mayBeEmpty(linalg::LinalgOp op, unsigned loop) {
  OpFoldResult zero = Builder(op).getIndexAttr(0);
  auto isPositive = [&](const Bounds::Variable &extent) {
    return isProvable(extent, Bounds::GT, zero);
  };
  SmallVector<std::pair<Value, unsigned>> dims;
  op.mapIterationSpaceDimToAllOperandDims(loop, dims);
  return llvm::none_of(dims, [&](std::pair<Value, unsigned> extent) {
    auto [operand, dim] = extent;
    if (isPositive({operand, dim}))
      return true;
    // MLIR knows no lower bound of the minimum that gives a tile its size.
    while (auto writer = operand.getDefiningOp<DestinationStyleOpInterface>())
      operand = writer.getTiedOpOperand(cast<OpResult>(operand))->get();
    auto slice = operand.getDefiningOp<OffsetSizeAndStrideOpInterface>();
    auto type = cast<ShapedType>(operand.getType());
    if (!slice || !type.isDynamicDim(dim) ||
        slice.getSizes().size() != type.getNumDynamicDims())
      return false;
    auto size = slice.getSizes()[type.getDynamicDimIndex(dim)]
                    .getDefiningOp<affine::AffineMinOp>();
    return size && llvm::all_of(llvm::seq(size.getMap().getNumResults()),
                                [&](unsigned i) {
                                  return isPositive({size.getMap().getSubMap(i),
                                                     size.getOperands()});
                                });
  });
}
