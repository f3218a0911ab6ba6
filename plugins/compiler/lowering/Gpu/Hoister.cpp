#include "Gpu/Hoister.h"

#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

static bool isDivision(Operation *op) {
  return getTrappingOperand(op) && !isa<math::IPowIOp>(op);
}

/// The host computes with signed integers of 64 bits, and stops a call in which
/// such an op has a negative operand.
static bool isWideUnsigned(Operation *op) {
  return isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::ShRUIOp,
             index::DivUOp, index::CeilDivUOp, index::RemUOp, index::ShrUOp>(
             op) &&
         (op->getResultTypes()[0].isIndex() ||
          op->getResultTypes()[0].isInteger(64));
}

bool Hoister::maySkip(Block &block) const {
  if (block.getParentOp() != op)
    return false;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return &block != loop.getBeforeBody();
  if (isa<scf::ExecuteRegionOp, memref::AllocaScopeOp>(op))
    return !block.isEntryBlock();
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  return !loop || !isKnownToIterate(loop);
}

Value Hoister::clampAtZero(Value value) {
  if (matchPattern(value, m_Op<arith::MaxSIOp>(matchers::m_Any(), m_Zero())) ||
      (!hasSpeculatedView && value.getType().isIndex() && isNonNegative(value)))
    return value;
  return builder.createOrFold<arith::MaxSIOp>(
      value,
      arith::ConstantOp::create(builder, builder.getZeroAttr(value.getType())));
}

/// Those of `step` in front of the op, changed where they would make it fail.
SmallVector<Value> Hoister::getSafeOperands(Operation *step) {
  SmallVector<Value> operands;
  for (Value operand : step->getOperands()) {
    operand = copies.lookupOrDefault(operand);
    operands.push_back(isWideUnsigned(step) ? clampAtZero(operand) : operand);
  }
  if (isDivision(step) && !isSafeDivisor(operands.back())) {
    Value &divisor = operands.back();
    Value zero = arith::ConstantOp::create(
        builder, builder.getZeroAttr(divisor.getType()));
    Value one = arith::ConstantOp::create(
        builder, builder.getOneAttr(divisor.getType()));
    divisor = arith::SelectOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, divisor, zero),
        one, divisor);
  }
  return operands;
}

/// A map has no way to avoid a divisor of zero, so the copy is made of arith.
LogicalResult Hoister::copyAffine(Operation *step) {
  SmallVector<Value> operands = getSafeOperands(step);
  Block expanded;
  OpBuilder scratch(op->getContext());
  scratch.setInsertionPointToEnd(&expanded);
  auto terms = affine::expandAffineMap(
      scratch, step->getLoc(),
      step->getAttrOfType<AffineMapAttr>("map").getValue(), operands);
  if (!terms)
    return failure();
  for (Operation &part : llvm::make_early_inc_range(expanded)) {
    part.setOperands(getSafeOperands(&part));
    part.moveBefore(op);
  }
  Value result = terms->front();
  for (Value term : llvm::drop_begin(*terms))
    result = isa<affine::AffineMinOp>(step)
                 ? builder.createOrFold<arith::MinSIOp>(result, term)
                 : builder.createOrFold<arith::MaxSIOp>(result, term);
  copies.map(step->getResult(0), result);
  return success();
}

/// Moves `step` if that is harmless, and otherwise hoists a harmless copy.
LogicalResult Hoister::speculate(Operation *step) {
  if (getAppliedMap(step) && mayTrap(step))
    return copyAffine(step);
  hasSpeculatedView |=
      isa<ViewLikeOpInterface>(step) && step->getNumOperands() > 1;
  SmallVector<Value> operands = getSafeOperands(step);
  if (llvm::equal(operands, step->getOperands()))
    step->moveBefore(op);
  else
    builder.clone(*step, copies)->setOperands(operands);
  return success();
}

Value Hoister::hoist(Value value) {
  bool isSpeculative = maySkip(*value.getParentBlock());
  SetVector<Value> needed;
  needed.insert(value);
  SetVector<Operation *> steps;
  for (size_t i = 0; i < needed.size(); ++i) {
    if (!isDefinedIn(op, copies.lookupOrDefault(needed[i])))
      continue;
    Operation *step = needed[i].getDefiningOp();
    if (!step || step->getNumRegions() != 0 || !isMemoryEffectFree(step) ||
        (isSpeculative && mayTrap(step) && !isDivision(step) &&
         !getAppliedMap(step)))
      return nullptr;
    steps.insert(step);
    needed.insert_range(step->getOperands());
  }
  for (Operation *step : topologicalSort(steps)) {
    if (!isSpeculative)
      step->moveBefore(op);
    else if (failed(speculate(step)))
      return nullptr;
  }
  return copies.lookupOrDefault(value);
}

Value Hoister::hoistExtent(Value extent, Block &user) {
  Value hoisted = hoist(extent);
  return hoisted && maySkip(user) ? clampAtZero(hoisted) : hoisted;
}

void Hoister::hoistAllocations() {
  auto hoistAlloc = [&](memref::AllocOp alloc) {
    SmallVector<Value> operands;
    for (Value extent : alloc.getDynamicSizes())
      operands.push_back(hoistExtent(extent, *alloc->getBlock()));
    for (Value symbol : alloc.getSymbolOperands())
      operands.push_back(hoist(symbol));
    if (llvm::is_contained(operands, nullptr))
      return;
    ImplicitLocOpBuilder inside(alloc.getLoc(), alloc);
    for (auto [wanted, hoisted] : llvm::zip(alloc.getOperands(), operands))
      if (wanted != hoisted)
        cf::AssertOp::create(
            inside,
            arith::CmpIOp::create(inside, arith::CmpIPredicate::eq, wanted,
                                  hoisted),
            "a temporary has an extent that is negative or too large");
    alloc->setOperands(operands);
    alloc->moveBefore(op);
  };
  for (Region &region : op->getRegions())
    for (Operation &inner : llvm::make_early_inc_range(region.getOps())) {
      if (auto alloc = dyn_cast<memref::AllocOp>(inner))
        hoistAlloc(alloc);
      else if (isa<memref::DeallocOp>(inner))
        inner.erase();
      else if (isa<memref::GetGlobalOp>(inner))
        inner.moveBefore(op);
    }
}
