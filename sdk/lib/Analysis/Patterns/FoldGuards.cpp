#include "Guards.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

/// A pack of a splat folds to a splat, unless the padding is another constant.
static bool hasKnownPadding(linalg::PackOp pack) {
  Value padding = pack.getPaddingValue();
  return !padding || matchPattern(padding, m_Constant());
}

/// A read of what was just written folds to that vector, in a `vector.mask`
/// too.
static bool keepsMaskedLanes(vector::TransferReadOp read) {
  return !read.isMasked() ||
         !read.getBase().getDefiningOp<vector::TransferWriteOp>();
}

/// A write of a whole tensor folds to that tensor, in a `vector.mask` too.
static bool keepsMaskedElements(vector::TransferWriteOp write) {
  auto read = write.getVector().getDefiningOp<vector::TransferReadOp>();
  return !write.isMasked() || !write.getResult() || !read ||
         read.getBase() == write.getBase();
}

bool graft::admitsFold(Operation *op) {
  // These compose the maps of their bounds and conditions.
  if (isa<affine::AffineForOp, affine::AffineIfOp, affine::AffineParallelOp>(
          op))
    return hasDistinctTerms(op);
  if (isa<memref::DimOp>(op))
    return knowsDroppedDims(op);
  return on<linalg::PackOp, hasKnownPadding>(op) &&
         on<vector::TransferReadOp, keepsMaskedLanes>(op) &&
         on<vector::TransferWriteOp, keepsMaskedElements>(op);
}
