#include "Dependence/IndexConstraints.h"

#include "graft/Analysis/Hoisting.h"

#include "mlir/Analysis/Presburger/IntegerRelation.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;
using Int = llvm::DynamicAPInt;

/// How many definitions are followed from one index.
static constexpr unsigned maxDepth = 16;

Linear Linear::operator+(const Linear &other) const {
  Linear sum = *this;
  sum.terms.resize(std::max(terms.size(), other.terms.size()));
  for (auto [term, added] : llvm::zip(sum.terms, other.terms))
    term += added;
  return sum;
}

Linear Linear::operator*(const Int &factor) const {
  Linear product = *this;
  for (Int &term : product.terms)
    term *= factor;
  return product;
}

std::optional<Int> Linear::getConstant() const {
  if (llvm::all_of(llvm::drop_begin(terms),
                   [](const Int &term) { return term == 0; }))
    return terms.front();
  return std::nullopt;
}

/// The loop whose counter `value` is, and the counter's position.
static std::pair<LoopLikeOpInterface, unsigned> findLoop(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return {};
  auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
  if (!loop ||
      !isa<scf::ForOp, scf::ForallOp, scf::ParallelOp, affine::AffineForOp>(
          *loop) ||
      !llvm::is_contained(*loop.getLoopInductionVars(), value))
    return {};
  return {loop, argument.getArgNumber()};
}

static bool isUnsignedCounter(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value && loop.getUnsignedCmp();
}

Linear IndexConstraints::addVariable() {
  Linear variable;
  variable.terms.resize(++numVariables);
  variable.terms.emplace_back(1);
  return variable;
}

void IndexConstraints::requireAtMost(const Linear &low, const Linear &high) {
  nonNegative.push_back(high - low);
}

void IndexConstraints::requireEqual(const Linear &lhs, const Linear &rhs) {
  zero.push_back(lhs - rhs);
}

std::pair<Value, int> IndexConstraints::getKey(Value value, Side side) const {
  return {value, isDefinedIn(scopes[side], value) ? int(side) : -1};
}

Linear IndexConstraints::multiply(const Linear &lhs, const Linear &rhs) {
  if (std::optional<Int> factor = rhs.getConstant())
    return lhs * *factor;
  if (std::optional<Int> factor = lhs.getConstant())
    return rhs * *factor;
  return addVariable();
}

Linear IndexConstraints::floorDivide(const Linear &dividend,
                                     const Linear &divisor) {
  Linear quotient = addVariable();
  if (std::optional<Int> by = divisor.getConstant(); by && *by > 0) {
    requireAtMost(quotient * *by, dividend);
    requireAtMost(dividend + 1, (quotient + 1) * *by);
  }
  return quotient;
}

Linear IndexConstraints::express(AffineExpr expr, ArrayRef<Linear> dims,
                                 ArrayRef<Linear> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Linear lhs = express(binary.getLHS(), dims, symbols);
  Linear rhs = express(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return multiply(lhs, rhs);
  case AffineExprKind::FloorDiv:
    return floorDivide(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return floorDivide(lhs + rhs - 1, rhs);
  default:
    return lhs - multiply(floorDivide(lhs, rhs), rhs);
  }
}

SmallVector<Linear> IndexConstraints::express(AffineMap map,
                                              ValueRange operands, Side side) {
  SmallVector<Linear> inputs, results;
  for (Value operand : operands)
    inputs.push_back(express(operand, side));
  for (AffineExpr result : map.getResults())
    results.push_back(express(result,
                              ArrayRef(inputs).take_front(map.getNumDims()),
                              ArrayRef(inputs).drop_front(map.getNumDims())));
  return results;
}

Linear IndexConstraints::expressResult(Operation *op, Side side) {
  auto operand = [&](unsigned index) {
    return express(op->getOperand(index), side);
  };
  if (isa<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) - operand(1);
  if (isa<arith::MulIOp>(op))
    return multiply(operand(0), operand(1));
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return express(apply.getMap(), op->getOperands(), side).front();
  if (isa<arith::IndexCastOp>(op) &&
      op->getOperand(0).getType().getIntOrFloatBitWidth() <= 64)
    return operand(0);
  if (isa<arith::IndexCastUIOp>(op) && isUnsignedCounter(op->getOperand(0)))
    return expressCounter(op->getOperand(0), side);

  Linear result = addVariable();
  if (auto min = dyn_cast<affine::AffineMinOp>(op))
    for (const Linear &bound : express(min.getMap(), op->getOperands(), side))
      requireAtMost(result, bound);
  if (auto max = dyn_cast<affine::AffineMaxOp>(op))
    for (const Linear &bound : express(max.getMap(), op->getOperands(), side))
      requireAtMost(bound, result);
  return result;
}

Linear IndexConstraints::express(OpFoldResult integer, Side side) {
  if (auto constant = getConstantAPIntValue(integer);
      constant && constant->first.getBitWidth() <= 64)
    return constant->first.getSExtValue();
  auto value = cast<Value>(integer);
  bool isIndex = value.getType().isIndex();
  if (findLoop(value).first)
    return isIndex || !isUnsignedCounter(value) ? expressCounter(value, side)
                                                : addVariable();
  auto key = getKey(value, side);
  if (auto found = known.find(key); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Operation *op = value.getDefiningOp();
  // Arithmetic on other types than index may well wrap around.
  Linear result = op && isIndex && depth <= maxDepth ? expressResult(op, side)
                                                     : addVariable();
  return known[key] = result;
}

Linear IndexConstraints::expressCounter(Value counter, Side side) {
  auto key = getKey(counter, side);
  if (auto found = known.find(key); found != known.end())
    return found->second;
  Linear variable = known[key] = addVariable();

  auto [loop, position] = findLoop(counter);
  SmallVector<Linear> lowers, uppers;
  if (auto affineLoop = dyn_cast<affine::AffineForOp>(*loop)) {
    lowers = express(affineLoop.getLowerBoundMap(),
                     affineLoop.getLowerBoundOperands(), side);
    uppers = express(affineLoop.getUpperBoundMap(),
                     affineLoop.getUpperBoundOperands(), side);
  } else {
    lowers = {express((*loop.getLoopLowerBounds())[position], side)};
    uppers = {express((*loop.getLoopUpperBounds())[position], side)};
  }
  if (isUnsignedCounter(counter) &&
      (lowers[0].getConstant().value_or(Int(-1)) < 0 ||
       uppers[0].getConstant().value_or(Int(-1)) < 0))
    return variable;

  for (const Linear &lower : lowers)
    requireAtMost(lower, variable);
  for (const Linear &upper : uppers)
    requireAtMost(variable + 1, upper);
  std::optional<Int> step = getStep(counter, side).getConstant();
  if (step && *step > 1 && lowers.size() == 1)
    requireEqual(variable, lowers[0] + addVariable() * *step);
  return variable;
}

Linear IndexConstraints::getAdvance(Value first, Value second) {
  return expressCounter(second, Second) - expressCounter(first, First);
}

Linear IndexConstraints::getStep(Value counter, Side side) {
  auto [loop, position] = findLoop(counter);
  Linear step = express((*loop.getLoopSteps())[position], side);
  if (std::optional<Int> constant = step.getConstant())
    return *constant > 0 ? step : Linear(1);
  if (isUnsignedCounter(counter))
    return 1;
  requireAtMost(1, step);
  return step;
}

bool IndexConstraints::mayHold() const {
  // The library wants the constant last.
  auto getRow = [&](const Linear &linear) {
    SmallVector<Int> row(llvm::drop_begin(linear.terms));
    row.resize(numVariables);
    row.push_back(linear.terms.front());
    return row;
  };
  presburger::IntegerPolyhedron system(
      presburger::PresburgerSpace::getSetSpace(numVariables));
  for (const Linear &linear : nonNegative)
    system.addInequality(getRow(linear));
  for (const Linear &linear : zero)
    system.addEquality(getRow(linear));
  return !system.isEmpty();
}
