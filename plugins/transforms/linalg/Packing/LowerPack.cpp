#include "Rewriting/ExtraIterations.h"
#include "Rewriting/Operands.h"
#include "Rewriting/Trial.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include "LowerPack.ops.inc"

using namespace mlir;
using namespace graft;

/// Adds an entry for each of `ops`, which is empty for a null.
static void addThosePresent(ResultList &results, ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    results.push_back(op ? op : ResultList::Entry());
}

Outcome ops::LowerPackOp::applyToOne(TransformRewriter &rewriter,
                                     linalg::PackOp op, ResultList &results,
                                     Target &target) {
  if (!op.getInnerTiles().empty())
    return target.refuse("expected inner tiles of static sizes, got ")
           << op.getDestType();

  Trial trial(rewriter, target, "lowered");
  auto pack = trial.getCopy<linalg::PackOp>();
  // The pad takes its type from the destination, and may not hide an extent
  // that its source shows.
  refineShape(rewriter, pack.getDestMutable(),
              linalg::PackOp::inferPackedType(
                  op.getSourceType(), op.getStaticInnerTiles(),
                  op.getInnerDimsPos(), op.getOuterDimsPerm())
                  .getShape());
  // The pad needs a value that it will not use. MLIR has none for some types.
  if (!pack.getPaddingValue()) {
    Type element = op.getSourceType().getElementType();
    pack.getPaddingValueMutable().assign(
        createPadding(rewriter, op.getLoc(), element, getZeroElement(element)));
  }
  FailureOr<linalg::LowerPackResult> lowered =
      linalg::lowerPack(rewriter, pack, getLowerPadLikeWithInsertSlice());
  if (failed(lowered))
    return trial.refuse();
  addThosePresent(
      results, {lowered->padOp, lowered->expandShapeOp, lowered->transposeOp});
  return trial.commit();
}

/// Whether the last dimensions of the source line up with the destination's, as
/// MLIR's lone slice assumes.
static bool tileSpansDestination(linalg::UnPackOp op) {
  return op.getInnerDimsPos().size() == op.getDestRank() ||
         llvm::all_of(op.getDestType().getShape(),
                      [](int64_t extent) { return extent == 1; });
}

Outcome ops::LowerUnPackOp::applyToOne(TransformRewriter &rewriter,
                                       linalg::UnPackOp op, ResultList &results,
                                       Target &target) {
  // No slice can be taken of an empty tensor.
  if (llvm::is_contained(op.getDestType().getShape(), 0)) {
    rewriter.replaceOp(op, op.getDest());
    results.assign(getNumResults(), {});
    return Outcome::success();
  }
  Trial trial(rewriter, target, "lowered");
  FailureOr<linalg::LowerUnPackOpResult> lowered = linalg::lowerUnPack(
      rewriter, trial.getCopy<linalg::UnPackOp>(),
      getLowerUnpadLikeWithExtractSlice() && tileSpansDestination(op));
  if (failed(lowered))
    return trial.refuse();
  addThosePresent(results, {lowered->emptyOp, lowered->transposeOp,
                            lowered->collapseShapeOp, lowered->extractSliceOp});
  return trial.commit();
}
