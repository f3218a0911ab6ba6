#include "Prepare/Extents.h"

#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;

Extents::Extents(Operation *before, bool isStart)
    : builder(before), location(before->getParentOp()->getLoc()),
      previous(before->getPrevNode()), isStart(isStart) {}

Extents::~Extents() {
  for (Operation *op = builder.getInsertionPoint()->getPrevNode();
       op != previous;) {
    Operation *built = std::exchange(op, op->getPrevNode());
    if (isOpTriviallyDead(built))
      built->erase();
  }
}

bool Extents::noteEqual(Value a, Value b) {
  return !equal.contains({b, a}) && equal.insert({a, b}).second;
}

Value Extents::getConstant(int64_t value) {
  // A DenseMap keeps the extreme keys for itself.
  if (!llvm::isInt<63>(value))
    return arith::ConstantIndexOp::create(builder, location, value);
  Value &constant = constants[value];
  if (!constant)
    constant = arith::ConstantIndexOp::create(builder, location, value);
  return constant;
}

Value Extents::evaluate(AffineExpr expression, ValueRange dims,
                        ValueRange symbols) {
  // What is constant must come out as a constant.
  auto fold = [](ValueRange values, auto getVariable, MLIRContext *context) {
    SmallVector<AffineExpr> expressions;
    for (auto [index, value] : llvm::enumerate(values)) {
      std::optional<int64_t> known = getConstantIntValue(value);
      expressions.push_back(known ? getAffineConstantExpr(*known, context)
                                  : getVariable(index, context));
    }
    return expressions;
  };
  expression = expression.replaceDimsAndSymbols(
      fold(dims, getAffineDimExpr, builder.getContext()),
      fold(symbols, getAffineSymbolExpr, builder.getContext()));
  // A division may be safe only behind a guard of the payload's.
  WalkResult search = expression.walk([](AffineExpr part) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    if (!binary || part.getKind() == AffineExprKind::Add ||
        part.getKind() == AffineExprKind::Mul)
      return WalkResult::advance();
    auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    return divisor && divisor.getValue() > 0 ? WalkResult::advance()
                                             : WalkResult::interrupt();
  });
  if (search.wasInterrupted())
    return nullptr;
  return affine::expandAffineExpr(builder, location, expression, dims, symbols);
}

Value Extents::getNumber(OpFoldResult number) {
  auto value = dyn_cast<Value>(number);
  if (std::optional<int64_t> known = getConstantIntValue(number);
      known && (!value || value.getType().isIndex()))
    return getConstant(*known);
  if (!isStart)
    return value;
  if (auto found = numbers.find(value); found != numbers.end())
    return found->second;
  Value result = computeNumber(value);
  return numbers[value] = result;
}

Value Extents::computeNumber(Value number) {
  Operation *op = number.getDefiningOp();
  if (!number.getType().isIntOrIndex())
    return nullptr;
  if (!op)
    return number.getParentBlock() == builder.getBlock() ? number : nullptr;
  if (auto dim = dyn_cast<ShapedDimOpInterface>(op)) {
    std::optional<int64_t> index = getConstantIntValue(dim.getDimension());
    return index ? getExtent(dim.getShapedValue(), *index) : nullptr;
  }
  AffineMap map = getAppliedMap(op);
  if (!map && !(isa<arith::ArithDialect>(op->getDialect()) && isPure(op)))
    return nullptr;
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(getNumber(operand)))
      return nullptr;
  if (!map) {
    IRMapping mapping;
    mapping.map(op->getOperands(), operands);
    builder.clone(*op, mapping);
    return mapping.lookup(number);
  }
  Value result;
  for (AffineExpr expression : map.getResults()) {
    Value next =
        evaluate(expression, ArrayRef(operands).take_front(map.getNumDims()),
                 ArrayRef(operands).drop_front(map.getNumDims()));
    if (!next)
      return nullptr;
    if (!result)
      result = next;
    else if (isa<affine::AffineMinOp>(op))
      result = arith::MinSIOp::create(builder, location, result, next);
    else
      result = arith::MaxSIOp::create(builder, location, result, next);
  }
  return result;
}

Value Extents::getExtent(Value shaped, int64_t dim) {
  auto type = dyn_cast<ShapedType>(shaped.getType());
  if (!type || !type.hasRank() || dim < 0 || dim >= type.getRank())
    return nullptr;
  if (!type.isDynamicDim(dim))
    return getConstant(type.getDimSize(dim));
  if (auto found = extents.find({shaped, dim}); found != extents.end())
    return found->second;
  Value result = computeExtent(shaped, dim);
  return extents[{shaped, dim}] = result;
}

Value Extents::computeExtent(Value shaped, int64_t dim) {
  auto result = dyn_cast<OpResult>(shaped);
  if (!isStart || (!result && shaped.getParentBlock() == builder.getBlock())) {
    if (isa<TensorType>(shaped.getType()))
      return tensor::DimOp::create(builder, location, shaped, getConstant(dim));
    return memref::DimOp::create(builder, location, shaped, getConstant(dim));
  }
  if (!result)
    return nullptr;

  Operation *op = result.getOwner();
  if (isa<bufferization::ToTensorOp, bufferization::ToBufferOp, tensor::CastOp,
          memref::CastOp>(op))
    return getExtent(op->getOperand(0), dim);
  if (op->hasTrait<OpTrait::Elementwise>())
    return getExtent(op->getOperands().back(), dim);
  if (auto styled = dyn_cast<DestinationStyleOpInterface>(op))
    return getExtent(styled.getTiedOpOperand(result)->get(), dim);
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    return getNumber(alloc.getMixedSizes()[dim]);
  return reifyExtent(result, dim);
}

Value Extents::reifyExtent(OpResult result, int64_t dim) {
  Operation *op = result.getOwner();
  if (!isa<ReifyRankedShapedTypeOpInterface>(op))
    return nullptr;
  // The op describes its result by ops on its operands, which serve only to be
  // read here.
  Operation *last = op->getPrevNode();
  OpBuilder here(op);
  ReifiedRankedShapedTypeDims shapes;
  Value extent;
  if (succeeded(reifyResultShapes(here, op, shapes)))
    if (OpFoldResult size = shapes[result.getResultNumber()][dim])
      extent = getNumber(size);
  while (op->getPrevNode() != last) {
    for (Value value : op->getPrevNode()->getResults())
      numbers.erase(value);
    op->getPrevNode()->erase();
  }
  return extent;
}
