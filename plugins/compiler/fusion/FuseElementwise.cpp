#include "Normalize.h"
#include "Plan.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

#include "FuseElementwise.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

namespace {

/// Builds the one op that computes a root and the producers that it inlines.
class GroupBuilder {
public:
  GroupBuilder(RewriterBase &rewriter, const FusionPlan &plan,
               const TensorSizes &sizes, LinalgOp root)
      : rewriter(rewriter), plan(plan), sizes(sizes), root(root),
        isElementwise(isElementwiseWrite(root)), builder(root.getContext()) {}

  /// Replaces the root, and returns what stands for it.
  Operation *run() {
    Location loc = root.getLoc();
    for (Value init : root.getDpsInits())
      body->addArgument(getElementTypeOrSelf(init), loc);
    builder.setInsertionPointToEnd(body.get());
    SmallVector<Value> yielded =
        emit(root, builder.getMultiDimIdentityMap(root.getNumLoops()));

    rewriter.setInsertionPoint(root);
    SmallVector<Value> inits(root.getDpsInits());
    SmallVector<AffineMap> initMaps;
    for (OpResult result : root->getResults()) {
      initMaps.push_back(root.getIndexingMapMatchingResult(result));
      // In a region, the init may be how the result gets into its place.
      if (isElementwise && (isTopLevel(*root->getBlock()) ||
                            isComputed(inits[result.getResultNumber()])))
        inits[result.getResultNumber()] =
            sizes.createEmptyLike(rewriter, result);
    }
    SmallVector<Value> replaced(root->getResults());
    for (auto [producer, loops] : plan.exports.lookup(root)) {
      yielded.append(emit(producer, loops));
      for (OpResult result : producer->getResults()) {
        body->addArgument(getElementTypeOrSelf(result), loc);
        inits.push_back(sizes.createEmptyLike(rewriter, result));
        initMaps.push_back(
            producer.getIndexingMapMatchingResult(result).compose(loops));
        replaced.push_back(result);
      }
    }
    linalg::YieldOp::create(builder, loc, yielded);
    keepExtents(initMaps);
    maps.append(initMaps);
    auto generic = linalg::GenericOp::create(
        rewriter, loc, ValueRange(inits).getTypes(), inputs, inits, maps,
        root.getIteratorTypesArray(), /*bodyBuild=*/nullptr,
        getOwnAttributes(root));
    generic.getRegion().push_back(body.release());
    rewriter.replaceAllUsesWith(replaced, generic.getResults());
    rewriter.eraseOp(root);
    return generic;
  }

private:
  Value addInput(Value tensor, AffineMap indices) {
    inputs.push_back(tensor);
    maps.push_back(indices);
    return body->insertArgument(inputs.size() - 1, getElementTypeOrSelf(tensor),
                                tensor.getLoc());
  }

  /// The element of `tensor` at `indices`, which are in the root's loops.
  Value read(Value tensor, AffineMap indices) {
    auto result = dyn_cast<OpResult>(tensor);
    AffineMap loops = result ? getProducerLoops(result, indices) : AffineMap();
    if (Value known = elements.lookup({tensor, indices}))
      return known;
    Value element;
    if (!loops || !plan.inlined.contains({result.getOwner(), root, loops}))
      element = addInput(tensor, indices);
    else if (auto producer = dyn_cast<LinalgOp>(result.getOwner()))
      element = emit(producer, loops)[result.getResultNumber()];
    else
      element = read(result.getOwner()->getOperand(0),
                     getUnitReshapeMap(result.getOwner()).compose(loops));
    return elements[{tensor, indices}] = element;
  }

  Value emitIndex(Location loc, AffineMap map) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(body.get());
    SmallVector<OpFoldResult> point;
    for (unsigned loop : llvm::seq(map.getNumDims()))
      point.push_back(
          map.isFunctionOfDim(loop)
              ? OpFoldResult(linalg::IndexOp::create(builder, loc, loop))
              : builder.getIndexAttr(0));
    return getValueOrCreateConstantIndexOp(
        builder, loc,
        affine::makeComposedFoldedAffineApply(builder, loc, map, point));
  }

  /// What `op` yields at the point `loops`.
  SmallVector<Value> emit(LinalgOp op, AffineMap loops) {
    if (auto found = yields.find({op, loops}); found != yields.end())
      return found->second;
    IRMapping mapping;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      Value value = operand->get();
      if (!isElementUsed(operand))
        continue;
      if (op == root && !isElementwise && op.isDpsInit(operand))
        value = body->getArgument(inputs.size() + operand->getOperandNumber() -
                                  op.getNumDpsInputs());
      else if (isa<TensorType>(value.getType()))
        value = read(value, op.getMatchingIndexingMap(operand).compose(loops));
      mapping.map(op.getMatchingBlockArgument(operand), value);
    }
    SmallVector<linalg::IndexOp> indices;
    for (Operation &inner : op.getBlock()->without_terminator())
      builder.clone(inner, mapping)->walk([&](linalg::IndexOp index) {
        indices.push_back(index);
      });
    SmallVector<Value> values = llvm::map_to_vector(
        op.getBlock()->getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookupOrDefault(value); });
    for (linalg::IndexOp index : indices) {
      Value value =
          emitIndex(index.getLoc(), loops.getSliceMap(index.getDim(), 1));
      llvm::replace(values, Value(index), value);
      index.replaceAllUsesWith(value);
      index.erase();
    }
    return yields[{op, loops}] = values;
  }

  /// Adds an input that is never read for each loop that no longer indexes any
  /// operand by itself, to give the loop its extent.
  void keepExtents(ArrayRef<AffineMap> initMaps) {
    for (unsigned loop : llvm::seq(root.getNumLoops())) {
      AffineExpr dim = builder.getAffineDimExpr(loop);
      auto hasLoop = [&](AffineMap map) {
        return llvm::is_contained(map.getResults(), dim);
      };
      if (llvm::any_of(maps, hasLoop) || llvm::any_of(initMaps, hasLoop))
        continue;
      for (OpOperand &operand : root->getOpOperands()) {
        std::optional<unsigned> position =
            root.getMatchingIndexingMap(&operand).getResultPosition(dim);
        if (!position)
          continue;
        addInput(tensor::EmptyOp::create(
                     rewriter, root.getLoc(),
                     sizes.get(rewriter, operand.get())[*position],
                     getElementTypeOrSelf(operand.get())),
                 AffineMap::get(root.getNumLoops(), 0, dim));
        break;
      }
    }
  }

  RewriterBase &rewriter;
  const FusionPlan &plan;
  const TensorSizes &sizes;
  LinalgOp root;
  bool isElementwise;
  OpBuilder builder;
  std::unique_ptr<Block> body = std::make_unique<Block>();
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  DenseMap<std::pair<Value, AffineMap>, Value> elements;
  DenseMap<std::pair<Operation *, AffineMap>, SmallVector<Value>> yields;
};

} // namespace

/// If the elementwise `op` reads a reduction's result through an expand_shape,
/// gives it the reduction's shape, so that it can end that kernel. Returns what
/// stands for `op`.
static Operation *undoExpansion(RewriterBase &rewriter, LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!isElementwiseWrite(op) || op.hasDynamicShape() ||
      op.hasIndexSemantics() || !llvm::all_of(maps, [](AffineMap map) {
        return map.isProjectedPermutation();
      }))
    return op;
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto expand = input->get().getDefiningOp<tensor::ExpandShapeOp>();
    auto source = expand ? expand.getSrc().getDefiningOp<LinalgOp>() : nullptr;
    if (!source || source.getNumReductionLoops() == 0 ||
        !expand.getSrcType().hasStaticShape() ||
        !op.getMatchingIndexingMap(input).isIdentity() ||
        !linalg::areDimSequencesPreserved(maps,
                                          expand.getReassociationIndices()))
      continue;
    rewriter.setInsertionPoint(op);
    std::optional<linalg::CollapseResult> collapsed =
        linalg::collapseOpIterationDims(op, expand.getReassociationIndices(),
                                        rewriter);
    if (!collapsed)
      continue;
    Operation *flat = collapsed->collapsedOp;
    for (OpOperand &operand : flat->getOpOperands()) {
      auto view = operand.get().getDefiningOp<tensor::CollapseShapeOp>();
      if (!view)
        continue;
      rewriter.setInsertionPoint(flat);
      Value folded = view;
      if (view.getSrc() == expand && view.getType() == expand.getSrcType())
        folded = expand.getSrc();
      else if (view.getSrc().getDefiningOp<tensor::EmptyOp>())
        folded = tensor::EmptyOp::create(rewriter, view.getLoc(),
                                         view.getType(), ValueRange());
      rewriter.modifyOpInPlace(flat, [&] { operand.set(folded); });
    }
    rewriter.replaceOp(op, collapsed->results);
    return flat;
  }
  return op;
}

/// Moves each reduction, with the ops that set its inits, to just before its
/// first user, if that is elementwise. `epochs` has those of the fused ops.
static void sinkReductions(RewriterBase &rewriter, Block &block,
                           const DenseMap<Operation *, unsigned> &epochs) {
  DenseMap<Operation *, size_t> order;
  SmallVector<LinalgOp> reductions;
  for (Operation &op : block) {
    order.try_emplace(&op, order.size());
    if (epochs.contains(&op) && cast<LinalgOp>(op).getNumReductionLoops() != 0)
      reductions.push_back(cast<LinalgOp>(op));
  }
  for (LinalgOp op : reductions) {
    Operation *first = nullptr;
    for (Operation *user : op->getUsers()) {
      user = block.findAncestorOpInBlock(*user);
      if (!first || order.at(user) < order.at(first))
        first = user;
    }
    if (!first || !epochs.contains(first) ||
        epochs.at(first) != epochs.at(op) ||
        !isElementwiseWrite(cast<LinalgOp>(first)))
      continue;
    for (Value init : op.getDpsInits())
      if (auto start = init.getDefiningOp<LinalgOp>();
          start && epochs.contains(start) && start->hasOneUse() &&
          epochs.at(start) == epochs.at(op) && isElementwiseWrite(start))
        rewriter.moveOpBefore(start, first);
    rewriter.moveOpBefore(op, first);
  }
}

static void fuse(RewriterBase &rewriter, Block &block, bool inlinesPads) {
  TensorSizes sizes;
  normalize(rewriter, block, sizes);
  FusionPlan plan(block, inlinesPads);
  DenseMap<Operation *, unsigned> epochs;
  // Last first, so that each body is copied before its op is replaced.
  for (LinalgOp root : plan.roots) {
    unsigned epoch = plan.epochs.at(root);
    Operation *fused = GroupBuilder(rewriter, plan, sizes, root).run();
    epochs[undoExpansion(rewriter, cast<LinalgOp>(fused))] = epoch;
  }
  eraseDeadOps(rewriter, block);
  sinkReductions(rewriter, block, epochs);
}

Outcome ops::FuseElementwiseOp::applyToOne(TransformRewriter &rewriter,
                                           func::FuncOp function,
                                           ResultList &results,
                                           Target &target) {
  GRAFT_TRY(int64_t inlinesPads, target.readNamedInt("inline_pads", {0, 1}));
  for (Block *block : collectFusibleBlocks(function))
    fuse(rewriter, *block, inlinesPads != 0);
  results.push_back(function);
  return Outcome::success();
}
