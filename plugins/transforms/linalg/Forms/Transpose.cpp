// MLIR's versions of these rewrites lose dynamic extents, the filter's element
// type and a matmul's casts, in ways that cannot be repaired afterwards.

#include "Rewriting/Operands.h"
#include "Rewriting/Trial.h"
#include "graft/Analysis/Hazards.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

// The enum alone; the header that wraps it declares every upstream Linalg op.
#include "mlir/Dialect/Linalg/TransformOps/LinalgTransformOpsEnums.h.inc"

#include "Transpose.ops.inc"

using namespace mlir;
using namespace mlir::linalg;
using namespace graft;

/// Replaces a convolution whose filter is FHWC with a `Hwcf`.
template <typename Hwcf, typename Fhwc>
static Operation *moveFiltersLast(RewriterBase &rewriter, Fhwc op) {
  SmallVector<Value> inputs(op.getInputs());
  inputs[1] = createTransposed(rewriter, op.getLoc(), inputs[1], {1, 2, 3, 0});
  return rewriter.replaceOpWithNewOp<Hwcf>(op, op.getResultTypes(), inputs,
                                           op.getOutputs(), op.getStrides(),
                                           op.getDilations());
}

Outcome ops::TransposeConv2DOp::applyToOne(TransformRewriter &rewriter,
                                           LinalgOp op, ResultList &results,
                                           Target &target) {
  auto plain = dyn_cast<Conv2DNhwcFhwcOp>(*op);
  auto quantized = dyn_cast<Conv2DNhwcFhwcQOp>(*op);
  if (!plain && !quantized)
    return target.refuse("expected a 2-D convolution with an FHWC filter, "
                         "got '")
           << op->getName() << "'";
  GRAFT_CHECK(requireNoProvableOverlap(op, target));
  results.push_back(
      plain ? moveFiltersLast<Conv2DNhwcHwcfOp>(rewriter, plain)
            : moveFiltersLast<Conv2DNhwcHwcfQOp>(rewriter, quantized));
  return Outcome::success();
}

Outcome ops::TransposeMatmulOp::applyToOne(TransformRewriter &rewriter,
                                           LinalgOp op, ResultList &results,
                                           Target &target) {
  if (!isa<MatmulOp, BatchMatmulOp>(op))
    return target.refuse("expected a 'linalg.matmul' or 'linalg.batch_matmul', "
                         "got '")
           << op->getName() << "'";
  unsigned side =
      getInputToTranspose() == transform::TransposeMatmulInput::lhs ? 0 : 1;
  int64_t rank = op.getRank(op.getDpsInputOperand(side));
  if (rank < 2)
    return target.refuse("expected a matrix to transpose, got ")
           << op->getOperand(side).getType();
  GRAFT_CHECK(requireNoProvableOverlap(op, target));

  auto order = llvm::to_vector(llvm::seq(rank));
  std::swap(order[rank - 2], order[rank - 1]);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[side] =
      AffineMap::getPermutationMap(order, getContext()).compose(maps[side]);

  Trial trial(rewriter, target, "transposed");
  Operation *matmul = trial.getCopy();
  Value transposed =
      createTransposed(rewriter, op.getLoc(), op->getOperand(side), order);
  rewriter.modifyOpInPlace(matmul, [&] {
    matmul->setOperand(side, transposed);
    matmul->setDiscardableAttrs(rewriter.getDictionaryAttr({}));
    matmul->setAttr("indexing_maps", rewriter.getAffineMapArrayAttr(maps));
  });
  rewriter.setInsertionPointAfter(matmul);
  if (op.hasPureBufferSemantics())
    memref::DeallocOp::create(rewriter, op.getLoc(), transposed);
  results.push_back(matmul);
  return trial.commit();
}
