#include "Views/ViewFolder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

#include "FoldViews.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

void ViewFolder::remember(LinalgOp op) {
  bool isReduced = op.getNumReductionLoops() != 0;
  for (Value input : op.getDpsInputs()) {
    if (!isa<TensorType>(input.getType()))
      continue;
    Collapse collapse = Collapse::trace(input);
    isReduced |=
        !collapse.mergesAny() && recent.lookup(collapse.base.getDefiningOp());
  }
  recent[op] = isReduced;
}

void ViewFolder::replace(Operation *op, ValueRange values) {
  for (auto [result, value] : llvm::zip(op->getResults(), values))
    if (value)
      rewriter.replaceAllUsesWith(result, value);
  // Dead users would hide that a tensor has only one.
  llvm::SetVector<Operation *> pending;
  pending.insert(op);
  while (!pending.empty()) {
    Operation *next = pending.pop_back_val();
    if (!isOpTriviallyDead(next))
      continue;
    for (Value operand : next->getOperands())
      if (Operation *producer = operand.getDefiningOp();
          producer && producer->getBlock() == next->getBlock() &&
          isa<TensorType>(operand.getType()))
        pending.insert(producer);
    recent.erase(next);
    if (shared.erase(next))
      tables.clear();
    rewriter.eraseOp(next);
  }
}

LinalgOp ViewFolder::findProducer(Value tensor) const {
  Operation *op = tensor.getDefiningOp();
  return recent.contains(op) ? cast<LinalgOp>(op) : nullptr;
}

LinalgOp ViewFolder::findMovable(Value tensor, bool isOnlyUse) const {
  LinalgOp op = findProducer(tensor);
  if (!op || op->getNumResults() != 1 || !isElementwiseWrite(op) ||
      recent.at(op) || !hasPlainMaps(op))
    return nullptr;
  return (isOnlyUse && tensor.hasOneUse()) || isDataMovement(op) ? op : nullptr;
}

linalg::GenericOp
ViewFolder::createLike(LinalgOp op, ValueRange inputs, ValueRange inits,
                       ArrayRef<AffineMap> maps,
                       ArrayRef<utils::IteratorType> iterators) {
  auto generic = linalg::GenericOp::create(
      rewriter, op.getLoc(), inits.getTypes(), inputs, inits, maps, iterators,
      /*bodyBuild=*/nullptr, getOwnAttributes(op));
  rewriter.cloneRegionBefore(op->getRegion(0), generic.getRegion(),
                             generic.getRegion().end());
  Block &body = generic.getRegion().front();
  for (Value init : inits.drop_front(std::min<size_t>(
           body.getNumArguments() - inputs.size(), inits.size())))
    body.addArgument(getElementTypeOrSelf(init), op.getLoc());
  sizes.learn(rewriter, generic);
  rewriter.setInsertionPointAfter(generic);
  remember(generic);
  return generic;
}

/// The values of the body that the used results of `op` come from, and those
/// results with the others whose inits they read.
static DenseSet<Value> collectNeeded(LinalgOp op) {
  DenseSet<Value> needed;
  SmallVector<Value> pending =
      llvm::to_vector_of<Value>(llvm::make_filter_range(
          op->getResults(), [](Value result) { return !result.use_empty(); }));
  Block *body = op.getBlock();
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!needed.insert(value).second)
      continue;
    auto argument = dyn_cast<BlockArgument>(value);
    if (value.getDefiningOp() == op)
      pending.push_back(body->getTerminator()->getOperand(
          cast<OpResult>(value).getResultNumber()));
    else if (value.getParentBlock() == body && !argument)
      value.getDefiningOp()->walk([&](Operation *part) {
        llvm::append_range(pending, part->getOperands());
      });
    else if (value.getParentBlock() == body &&
             op.isDpsInit(op.getMatchingOpOperand(argument)))
      pending.push_back(op.getTiedOpResult(op.getMatchingOpOperand(argument)));
  }
  return needed;
}

LinalgOp ViewFolder::dropUnusedResults(LinalgOp op) {
  if (op->getNumResults() < 2 || op->use_empty() ||
      llvm::none_of(op->getResults(), std::mem_fn(&Value::use_empty)))
    return op;
  DenseSet<Value> needed = collectNeeded(op);
  SmallVector<Value> inits;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.truncate(op.getNumDpsInputs());
  llvm::BitVector unused(op->getNumResults());
  for (OpResult result : op->getResults()) {
    unused[result.getResultNumber()] = !needed.contains(result);
    if (!needed.contains(result))
      continue;
    inits.push_back(op.getDpsInits()[result.getResultNumber()]);
    maps.push_back(op.getIndexingMapMatchingResult(result));
  }
  if (unused.none() ||
      !inversePermutation(concatAffineMaps(maps, op.getContext())))
    return op;
  linalg::GenericOp lean = createLike(op, op.getDpsInputs(), inits, maps,
                                      op.getIteratorTypesArray());
  Block &body = *lean.getBody();
  body.getTerminator()->eraseOperands(unused);
  eraseDeadOps(rewriter, body);
  for (unsigned index = unused.size(); index-- > 0;)
    if (unused[index])
      body.eraseArgument(op.getNumDpsInputs() + index);
  SmallVector<Value> values(unused.size());
  for (size_t index = 0, next = 0; index < values.size(); ++index)
    if (!unused[index])
      values[index] = lean.getResult(next++);
  replace(op, values);
  return lean;
}

void ViewFolder::visit(Operation *op) {
  if (mayWriteMemory(op))
    return recent.clear();
  rewriter.setInsertionPoint(op);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](LinalgOp structured) {
        if (!isPureStructured(op) || !hasKnownLoops(structured) ||
            shareTable(structured))
          return;
        remember(structured);
        foldReshapes(dropUnusedResults(structured));
      })
      .Case([&](tensor::ExpandShapeOp expand) { raiseExpansion(expand); })
      .Case([&](tensor::CollapseShapeOp) { cancelReshapes(op); })
      .Case([&](tensor::ExtractSliceOp slice) { raiseSlice(slice, 0); })
      .Case([&](tensor::InsertSliceOp last) { foldInsertions(last); })
      .Case([&](tensor::ConcatOp concat) {
        foldConcat(concat, concat.getInputs(), concat.getDim());
      });
}

Outcome ops::FoldViewsOp::applyToOne(TransformRewriter &rewriter,
                                     func::FuncOp function, ResultList &results,
                                     Target &target) {
  GRAFT_TRY(int64_t maxPieces, target.readNamedInt("max_pieces", {0, 16}));
  for (Block *block : collectFusibleBlocks(function)) {
    TensorSizes sizes;
    normalize(rewriter, *block, sizes);
    ViewFolder folder(rewriter, sizes, maxPieces);
    for (Operation &op : llvm::make_early_inc_range(*block))
      folder.visit(&op);
    eraseDeadOps(rewriter, *block);
  }
  results.push_back(function);
  return Outcome::success();
}
