// Patterns that overlook a `vector.mask` around their op, or misread a mask.
//
// A transfer's mask has the dimensions that the transfer walks, in the order of
// the tensor or buffer. MLIR's lowerings assume the order of the vector, and
// that no dimension between two of them is skipped.

#include "Guards.h"
#include "graft/Analysis/Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;

/// For each dimension of the vector, the one that it walks; -1 for a broadcast.
static SmallVector<int64_t> getWalkedDims(VectorTransferOpInterface transfer) {
  return llvm::map_to_vector(transfer.getPermutationMap().getResults(),
                             [](AffineExpr result) -> int64_t {
                               auto dim = dyn_cast<AffineDimExpr>(result);
                               return dim ? int64_t(dim.getPosition()) : -1;
                             });
}

/// Transposes the vector of a masked transfer into the order of its mask.
static LogicalResult sortLanes(RewriterBase &rewriter, Operation *op) {
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (!transfer || !transfer.getMask())
    return failure();
  SmallVector<int64_t> dims = getWalkedDims(transfer);
  if (llvm::is_sorted(
          llvm::filter_to_vector(dims, [](int64_t dim) { return dim >= 0; })))
    return failure();
  auto order = llvm::to_vector(llvm::seq<int64_t>(dims.size()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(dims[a], a) < std::pair(dims[b], b);
  });
  AffineMap map = transfer.getPermutationMap();
  auto sorted = AffineMapAttr::get(AffineMap::get(
      map.getNumDims(), 0, applyPermutation(map.getResults(), order),
      op->getContext()));
  ArrayAttr inBounds = rewriter.getBoolArrayAttr(
      applyPermutation(transfer.getInBoundsValues(), order));

  rewriter.setInsertionPoint(op);
  if (auto write = dyn_cast<vector::TransferWriteOp>(op)) {
    Value data = vector::TransposeOp::create(rewriter, op->getLoc(),
                                             write.getValueToStore(), order);
    rewriter.modifyOpInPlace(write, [&] {
      write.getValueToStoreMutable().assign(data);
      write.setPermutationMapAttr(sorted);
      write.setInBoundsAttr(inBounds);
    });
    return success();
  }
  auto read = cast<vector::TransferReadOp>(op);
  VectorType type = read.getVectorType();
  Value data = vector::TransferReadOp::create(
      rewriter, op->getLoc(),
      VectorType::get(applyPermutation(type.getShape(), order),
                      type.getElementType(),
                      applyPermutation(type.getScalableDims(), order)),
      read.getBase(), read.getIndices(), sorted, read.getPadding(),
      read.getMask(), inBounds);
  rewriter.replaceOpWithNewOp<vector::TransposeOp>(
      op, data, invertPermutationVector(order));
  return success();
}

/// Gives a masked write one lane in each dimension that it skips between two
/// that it walks.
static LogicalResult closeGaps(RewriterBase &rewriter, Operation *op) {
  auto write = dyn_cast<vector::TransferWriteOp>(op);
  if (!write || !write.getMask() || write.getTransferRank() < 2)
    return failure();
  SmallVector<int64_t> dims = getWalkedDims(write);
  AffineMap map = write.getPermutationMap();
  SmallVector<bool> inBounds = write.getInBoundsValues();
  for (int64_t dim :
       llvm::seq(*llvm::min_element(dims), *llvm::max_element(dims))) {
    if (llvm::is_contained(dims, dim))
      continue;
    map = map.insertResult(rewriter.getAffineDimExpr(dim), 0);
    inBounds.insert(inBounds.begin(), true);
  }
  size_t gaps = inBounds.size() - dims.size();
  if (!gaps)
    return failure();
  SmallVector<int64_t> shape(gaps, 1);
  SmallVector<bool> scalable(gaps, false);
  llvm::append_range(shape, write.getVectorType().getShape());
  llvm::append_range(scalable, write.getVectorType().getScalableDims());
  auto type =
      VectorType::get(shape, write.getVectorType().getElementType(), scalable);

  rewriter.setInsertionPoint(op);
  Value data = vector::BroadcastOp::create(rewriter, op->getLoc(), type,
                                           write.getValueToStore());
  Value mask = vector::ShapeCastOp::create(
      rewriter, op->getLoc(), vector::inferTransferOpMaskType(type, map),
      write.getMask());
  rewriter.modifyOpInPlace(write, [&] {
    write.getValueToStoreMutable().assign(data);
    write.getMaskMutable().assign(mask);
    write.setPermutationMap(map);
    write.setInBoundsAttr(rewriter.getBoolArrayAttr(inBounds));
  });
  return success();
}

void graft::alignWithMask(RewriterBase &rewriter, Operation *op) {
  (void)closeGaps(rewriter, op);
  (void)sortLanes(rewriter, op);
}

/// For the patterns that see at most a mask operand. They lose the mask, or put
/// a second op in its region.
static bool isOutsideMask(Operation *op) {
  return !isa<vector::MaskOp>(op->getParentOp());
}

/// The new mask is built from the last index and the last extent.
static bool walksLastDim(VectorTransferOpInterface transfer) {
  return isOutsideMask(transfer) &&
         transfer.getPermutationMap().isMinorIdentity();
}

/// The new op gets the mask alone.
static bool hasNoPassthru(Operation *op) {
  auto mask = dyn_cast<vector::MaskOp>(op->getParentOp());
  return !mask || !mask.getPassthru();
}

/// Where `mend` applies, the pattern waits for the next round.
template <LogicalResult (*mend)(RewriterBase &, Operation *)>
static LogicalResult applyAfter(const RewritePattern &pattern, Operation *op,
                                PatternRewriter &rewriter) {
  return success(succeeded(mend(rewriter, op)) ||
                 succeeded(pattern.matchAndRewrite(op, rewriter)));
}

ArrayRef<Guard> graft::getMaskGuards() {
  static constexpr Guard guards[] = {
      {"FoldWaw", isOutsideMask},
      {"TransferReadAfterWriteToBroadcast", isOutsideMask},
      {"FoldTensorCastProducerOp", isOutsideMask},
      {"DropInnerMostUnitDimsTransferRead", isOutsideMask},
      {"DropInnerMostUnitDimsTransferWrite", isOutsideMask},
      {"MaterializeTransferMask", on<VectorTransferOpInterface, walksLastDim>},
      {"TransferReadOfExtractSliceOpFolder", hasNoPassthru},
      {"TransferWriteNonPermutationLowering", isOutsideMask,
       applyAfter<closeGaps>},
      {"PrepareTransferReadConversion", isOutsideMask, applyAfter<sortLanes>},
      {"PrepareTransferWriteConversion", isOutsideMask, applyAfter<sortLanes>},
      {"UnrollTransferReadConversion", isOutsideMask, applyAfter<sortLanes>},
      {"UnrollTransferWriteConversion", isOutsideMask, applyAfter<sortLanes>},
  };
  return guards;
}
