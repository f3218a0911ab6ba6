#include "Sizes/SizeResults.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

#include "ContinuousTileSizes.ops.inc"

using namespace mlir;
using namespace graft;

LogicalResult ops::ContinuousTileSizesOp::verify() {
  return verifySizeResults(*this);
}

void ops::ContinuousTileSizesOp::getEffects(EffectList &effects) {
  getSizeEffects(*this, effects);
}

Outcome ops::ContinuousTileSizesOp::applyToOne(TransformRewriter &rewriter,
                                               linalg::LinalgOp op,
                                               ResultList &results,
                                               Target &target) {
  GRAFT_TRY(int64_t loop, readDimension(op, target));
  GRAFT_TRY(int64_t size,
            target.readNamedInt("target_size", IntRange::positive()));
  Rollback rollback(rewriter);
  GRAFT_TRY(OpFoldResult rest, getExtent(rewriter, op, loop, target));

  AffineExpr x = rewriter.getAffineSymbolExpr(0);
  SmallVector<ResultList::Entry::Element> sizes, chunks;
  for (; size > 0; size = llvm::bit_floor(uint64_t(size - 1))) {
    OpFoldResult chunk = affine::makeComposedFoldedAffineApply(
        rewriter, op.getLoc(), x.floorDiv(size) * size, rest);
    if (isZeroInteger(chunk))
      continue;
    if (givesParams(*this)) {
      GRAFT_TRY(sizes.emplace_back(),
                makeSizeResult(rewriter, rewriter.getIndexAttr(size), target));
    } else {
      // Tiling makes static tiles only of a constant.
      sizes.push_back(
          arith::ConstantIndexOp::create(rewriter, op.getLoc(), size)
              .getOperation());
    }
    GRAFT_TRY(chunks.emplace_back(), makeSizeResult(rewriter, chunk, target));
    rest = affine::makeComposedFoldedAffineApply(rewriter, op.getLoc(),
                                                 x % size, rest);
  }
  rollback.commit();
  results.push_back(ResultList::Entry::of(sizes));
  results.push_back(ResultList::Entry::of(chunks));
  return Outcome::success();
}
