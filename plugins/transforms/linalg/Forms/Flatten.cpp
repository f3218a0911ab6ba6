#include "Rewriting/Operands.h"
#include "Rewriting/Trial.h"
#include "graft/Analysis/Hazards.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include "Flatten.ops.inc"

using namespace mlir;
using namespace mlir::linalg;
using namespace graft;

static ReassociationIndices getAllDims(int64_t rank) {
  return llvm::to_vector<2>(llvm::seq(rank));
}

static bool mayHaveGaps(Value operand) {
  auto buffer = dyn_cast<MemRefType>(operand.getType());
  return buffer && !memref::CollapseShapeOp::isGuaranteedCollapsible(
                       buffer, getAllDims(buffer.getRank()));
}

/// The permutation of the loops that indexes every init.
static Result<AffineMap> findLayout(LinalgOp op, const Target &target) {
  if (op.getNumReductionLoops() != 0)
    return target.refuse("expected an elementwise op, got a reduction");
  AffineMap layout = op.getNumDpsInits() != 0
                         ? op.getIndexingMapsArray().back()
                         : AffineMap::getMultiDimIdentityMap(op.getNumLoops(),
                                                             op.getContext());
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    if (map != layout || !map.isPermutation())
      return target.refuse("expected inits that share one permutation of the "
                           "loops, got ")
             << AffineMapAttr::get(map);
    if (op.getNumLoops() > 1 && mayHaveGaps(init.get()))
      return target.refuse("expected an init without gaps, got ")
             << init.get().getType();
  }
  return layout;
}

/// The positions of the inputs that cannot be flattened as they are.
static SmallVector<unsigned> findIrregularInputs(LinalgOp op,
                                                 AffineMap layout) {
  return llvm::filter_to_vector(
      llvm::seq<unsigned>(op.getNumDpsInputs()), [&](unsigned position) {
        OpOperand *input = op.getDpsInputOperand(position);
        return op.getRank(input) != 0 &&
               (op.getMatchingIndexingMap(input) != layout ||
                mayHaveGaps(input->get()));
      });
}

/// Whether a named op would mean something else, or nothing, at another rank.
static bool countsDimensions(LinalgOp op) {
  return isa<BroadcastOp, TransposeOp, ReduceOp>(op) ||
         op->hasAttr("indexing_maps") || op.hasIndexSemantics();
}

/// Gives `op` a copy of an input that has one element for each iteration, in
/// their order, and returns that.
static Value spreadInput(RewriterBase &rewriter, GenericOp op,
                         unsigned position) {
  Location loc = op.getLoc();
  Value input = op->getOperand(position);
  SmallVector<OpFoldResult> sizes =
      llvm::map_to_vector(cast<LinalgOp>(*op).createLoopRanges(rewriter, loc),
                          [](const Range &range) { return range.size; });
  Value spread = createScratch(rewriter, loc, input, sizes);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap identity = rewriter.getMultiDimIdentityMap(sizes.size());
  SmallVector<Type> types;
  if (isa<TensorType>(spread.getType()))
    types.push_back(spread.getType());
  auto copy = GenericOp::create(
      rewriter, loc, types, input, spread, ArrayRef{maps[position], identity},
      op.getIteratorTypesArray(),
      [](OpBuilder &builder, Location loc, ValueRange elements) {
        linalg::YieldOp::create(builder, loc, elements.front());
      });
  if (!types.empty())
    spread = copy.getResult(0);

  maps[position] = identity;
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(position, spread);
    op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  });
  return spread;
}

Outcome ops::FlattenElementwiseOp::applyToOne(TransformRewriter &rewriter,
                                              LinalgOp op, ResultList &results,
                                              Target &target) {
  GRAFT_TRY(AffineMap layout, findLayout(op, target));
  if (op.getNumLoops() < 2) {
    results.push_back(op);
    return Outcome::success();
  }
  SmallVector<unsigned> irregular = findIrregularInputs(op, layout);
  if (!irregular.empty())
    GRAFT_CHECK(requireNoProvableOverlap(op, target));

  Trial trial(rewriter, target, "flattened");
  SmallVector<Value> copies;
  if (!irregular.empty() || !layout.isIdentity() || countsDimensions(op)) {
    GenericOp generic = trial.generalizeCopy();
    if (!generic)
      return trial.refuse();
    // The flat loop runs through the inits in the order of their dimensions.
    SmallVector<unsigned> order;
    for (unsigned dim : llvm::seq(layout.getNumResults()))
      order.push_back(layout.getDimPosition(dim));
    if (!layout.isIdentity())
      (void)interchangeGenericOp(rewriter, generic, order);
    for (unsigned position : irregular)
      copies.push_back(spreadInput(rewriter, generic, position));
  }

  FailureOr<CollapseResult> flat = collapseOpIterationDims(
      trial.getCopy<LinalgOp>(), getAllDims(op.getNumLoops()), rewriter);
  if (failed(flat))
    return trial.refuse();
  rewriter.replaceOp(trial.getCopy(), flat->results);
  rewriter.setInsertionPointAfter(flat->collapsedOp);
  if (op.hasPureBufferSemantics())
    for (Value copy : copies)
      memref::DeallocOp::create(rewriter, op.getLoc(), copy);
  results.push_back(flat->collapsedOp);
  return trial.commit();
}
