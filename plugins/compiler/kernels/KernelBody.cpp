// The scalar code of a kernel at one point of its loops.

#include "Kernel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = Kernel::Values;

Values graft::emitIndices(OpBuilder &builder, Location loc, AffineMap map,
                          ValueRange point) {
  SmallVector<OpFoldResult> operands;
  for (Value index : point)
    operands.push_back(index ? OpFoldResult(index) : builder.getIndexAttr(0));
  Values indices;
  for (AffineExpr expr : map.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    indices.push_back(getValueOrCreateConstantIndexOp(
        builder, loc,
        dim ? operands[dim.getPosition()]
            : affine::makeComposedFoldedAffineApply(
                  builder, loc, AffineMap::get(point.size(), 0, expr),
                  operands)));
  }
  return indices;
}

/// The arguments and the ops of the body that `values` come from, and with
/// `hasEffects` those that its effects come from. It stops at `known` values.
static DenseSet<Value> collectNeeded(LinalgOp op, ValueRange values,
                                     const IRMapping &known, bool hasEffects,
                                     DenseSet<Operation *> &ops) {
  DenseSet<Value> needed(llvm::from_range, values);
  for (Operation &inner : llvm::reverse(op.getBlock()->without_terminator())) {
    auto isWanted = [&](Value result) {
      return needed.contains(result) && !known.contains(result);
    };
    if (llvm::none_of(inner.getResults(), isWanted) &&
        (!hasEffects || wouldOpBeTriviallyDead(&inner)))
      continue;
    ops.insert(&inner);
    inner.walk(
        [&](Operation *part) { needed.insert_range(part->getOperands()); });
  }
  return needed;
}

DenseSet<Value> graft::getSourcesOf(LinalgOp op, ValueRange values) {
  DenseSet<Operation *> ops;
  return collectNeeded(op, values, {}, /*hasEffects=*/false, ops);
}

static Values emitBody(OpBuilder &builder, LinalgOp op, ValueRange point,
                       ValueRange wanted, IRMapping &known, bool hasEffects) {
  DenseSet<Operation *> ops;
  DenseSet<Value> needed = collectNeeded(op, wanted, known, hasEffects, ops);
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Value argument = op.getMatchingBlockArgument(operand),
          value = operand->get();
    if (!needed.contains(argument) || known.contains(argument))
      continue;
    if (isa<MemRefType>(value.getType()))
      value = memref::LoadOp::create(
          builder, op.getLoc(), value,
          emitIndices(builder, op.getLoc(), op.getMatchingIndexingMap(operand),
                      point));
    known.map(argument, value);
  }
  for (Operation &inner : *op.getBlock()) {
    if (!ops.contains(&inner))
      continue;
    if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      known.map(index.getResult(), point[index.getDim()]);
      continue;
    }
    builder.clone(inner, known);
  }
  return llvm::map_to_vector(
      wanted, [&](Value value) { return known.lookupOrDefault(value); });
}

Values graft::emitValues(OpBuilder &builder, LinalgOp op, ValueRange point,
                         ValueRange wanted, IRMapping &known) {
  return emitBody(builder, op, point, wanted, known, /*hasEffects=*/false);
}

static Values emitYielded(OpBuilder &builder, LinalgOp op, ValueRange point,
                          IRMapping known = {}) {
  return emitBody(builder, op, point,
                  op.getBlock()->getTerminator()->getOperands(), known,
                  /*hasEffects=*/true);
}

static Values emitInitIndices(OpBuilder &builder, LinalgOp op, unsigned index,
                              ValueRange point) {
  return emitIndices(builder, op.getLoc(),
                     op.getMatchingIndexingMap(op.getDpsInitOperand(index)),
                     point);
}

static void emitStore(OpBuilder &builder, LinalgOp op, unsigned index,
                      ValueRange point, Value value) {
  memref::StoreOp::create(builder, op.getLoc(), value, op.getDpsInits()[index],
                          emitInitIndices(builder, op, index, point));
}

SmallVector<OpFoldResult> Kernel::emitLoopSizes(OpBuilder &builder) const {
  LinalgOp op = root;
  if (op.getNumLoops() == 0)
    return {};
  SmallVector<OpFoldResult> sizes =
      llvm::map_to_vector(op.createLoopRanges(builder, op.getLoc()),
                          [](const Range &range) { return range.size; });
  // A loop is static if any operand says so, not only the first.
  for (OpOperand &operand : op->getOpOperands())
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (auto dim = dyn_cast<AffineDimExpr>(index);
          dim && ShapedType::isStatic(extent))
        sizes[dim.getPosition()] = builder.getIndexAttr(extent);
  return sizes;
}

void Kernel::emitInPlace(OpBuilder &builder, ValueRange point) const {
  for (auto [index, value] : llvm::enumerate(emitYielded(builder, root, point)))
    emitStore(builder, root, index, point, value);
}

Values Kernel::emitStart(OpBuilder &builder, ValueRange point) const {
  LinalgOp op = root;
  Values values;
  for (auto [index, prologue] : llvm::enumerate(prologues))
    values.push_back(prologue
                         ? emitYielded(builder, prologue.op,
                                       emitIndices(builder, op.getLoc(),
                                                   prologue.loops, point))
                               .front()
                         : memref::LoadOp::create(
                               builder, op.getLoc(), op.getDpsInits()[index],
                               emitInitIndices(builder, op, index, point))
                               .getResult());
  return values;
}

Values Kernel::emitStep(OpBuilder &builder, ValueRange point,
                        ValueRange accumulators) const {
  IRMapping known;
  known.map(LinalgOp(root).getRegionOutputArgs(), accumulators);
  return emitYielded(builder, root, point, known);
}

void Kernel::emitFinish(OpBuilder &builder, ValueRange point,
                        ValueRange accumulators) const {
  for (auto [index, value] : llvm::enumerate(accumulators))
    if (isInitLive[index])
      emitStore(builder, root, index, point, value);
  if (!epilogue)
    return;
  LinalgOp op = epilogue.op;
  IRMapping known;
  for (auto [init, value] :
       llvm::zip(LinalgOp(root).getDpsInits(), accumulators))
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
      if (operand->get() == init)
        known.map(op.getMatchingBlockArgument(operand), value);
  Values own = emitIndices(builder, op.getLoc(), epilogue.loops, point);
  for (auto [index, value] :
       llvm::enumerate(emitYielded(builder, op, own, known)))
    emitStore(builder, op, index, own, value);
}
