#include "Guards.h"
#include "graft/Analysis/Bounds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace graft;

namespace {

/// Adjacent dimensions that a broadcast either all stretches or all keeps.
struct Run {
  bool isStretched;
  int64_t size;
  bool operator==(const Run &) const = default;
};

} // namespace

/// Two broadcasts of `source` give the same elements in the same order if they
/// have the same runs.
static SmallVector<Run> getRuns(ArrayRef<int64_t> source,
                                ArrayRef<int64_t> result) {
  SmallVector<Run> runs;
  for (auto [back, size] : llvm::enumerate(llvm::reverse(result))) {
    if (size == 1)
      continue;
    bool isStretched = back >= source.size() || source.rbegin()[back] == 1;
    if (runs.empty() || runs.back().isStretched != isStretched)
      runs.push_back({isStretched, 1});
    runs.back().size *= size;
  }
  return runs;
}

/// A cast of a broadcast becomes a broadcast to the final shape, even if that
/// stretches other dimensions.
static bool stretchesSameElements(vector::ShapeCastOp op) {
  auto broadcast = op.getSource().getDefiningOp<vector::BroadcastOp>();
  auto source =
      broadcast ? dyn_cast<VectorType>(broadcast.getSourceType()) : nullptr;
  return !source || source.getNumElements() == op.getType().getNumElements() ||
         getRuns(source.getShape(), op.getSourceVectorType().getShape()) ==
             getRuns(source.getShape(), op.getType().getShape());
}

/// For the patterns that take any contraction, at the op or ahead of it, for a
/// sum of products.
static bool contractsBySum(Operation *op) {
  auto isOtherKind = [](Operation *each) {
    auto contraction = dyn_cast_if_present<vector::ContractionOp>(each);
    return contraction && contraction.getKind() != vector::CombiningKind::ADD;
  };
  return !isOtherKind(op) && llvm::none_of(op->getOperands(), [&](Value value) {
    return isOtherKind(value.getDefiningOp());
  });
}

/// Both factors of a contraction must have one type of element.
static bool extendsFromOneType(vector::ContractionOp op) {
  Operation *left = op.getLhs().getDefiningOp();
  Operation *right = op.getRhs().getDefiningOp();
  auto isExtension = [](Operation *each) {
    return isa_and_present<arith::ExtFOp, arith::ExtSIOp>(each);
  };
  return contractsBySum(op) && (!isExtension(left) || !isExtension(right) ||
                                getElementTypeOrSelf(left->getOperand(0)) ==
                                    getElementTypeOrSelf(right->getOperand(0)));
}

/// The bounds check of a leading unit dimension is dropped along with it.
static bool hasLeadingOnesInBounds(VectorTransferOpInterface transfer) {
  ArrayRef<int64_t> shape = transfer.getVectorType().getShape();
  for (size_t dim = 0; dim + 1 < shape.size() && shape[dim] == 1; ++dim)
    if (!transfer.isDimInBounds(dim))
      return false;
  return true;
}

/// The new load stands where the old one did.
static bool hasPositionBeforeLoad(vector::ExtractOp op) {
  auto load = op.getSource().getDefiningOp<vector::LoadOp>();
  return !load || llvm::all_of(op.getDynamicPosition(), [&](Value index) {
    return DominanceInfo().properlyDominates(index, load);
  });
}

/// The split needs a buffer of the vector's own rank and elements, and a place
/// for it on the stack. On anything else it crashes, or never ends.
static bool canSplit(VectorTransferOpInterface transfer) {
  auto type = dyn_cast<MemRefType>(transfer.getShapedType());
  VectorType vector = transfer.getVectorType();
  return type && type.isStrided() && type.getRank() == vector.getRank() &&
         type.getElementType() == vector.getElementType() &&
         !vector.isScalable() &&
         transfer->getParentOp()->hasTrait<OpTrait::AutomaticAllocationScope>();
}

/// Rebuilds `copy`, which moves the part of a transfer that is in bounds. Its
/// sizes are negative past the end of `buffer`, and for a write its offsets are
/// on the wrong side.
static void correctPartialCopy(RewriterBase &rewriter, memref::CopyOp copy,
                               Value buffer, ArrayRef<OpFoldResult> indices) {
  auto from = copy.getSource().getDefiningOp<memref::SubViewOp>();
  auto to = copy.getTarget().getDefiningOp<memref::SubViewOp>();
  Location loc = copy.getLoc();
  rewriter.setInsertionPoint(copy);
  SmallVector<OpFoldResult> sizes = from.getMixedSizes();
  for (auto [dim, index] : llvm::enumerate(indices))
    if (!isZeroInteger(index) &&
        !isProvable(index, Bounds::LE, {buffer, int64_t(dim)}))
      sizes[dim] = arith::MaxSIOp::create(
                       rewriter, loc, cast<Value>(sizes[dim]),
                       arith::ConstantIndexOp::create(rewriter, loc, 0))
                       .getResult();
  if (sizes == from.getMixedSizes() &&
      (from.getSource() == buffer || llvm::all_of(indices, isZeroInteger)))
    return;

  SmallVector<OpFoldResult> origin(indices.size(), rewriter.getIndexAttr(0));
  for (memref::SubViewOp view : {from, to})
    rewriter.replaceOpWithNewOp<memref::SubViewOp>(
        view, view.getSource(),
        view.getSource() == buffer ? indices : ArrayRef(origin), sizes,
        view.getMixedStrides());
}

static LogicalResult splitTransfer(const RewritePattern &pattern, Operation *op,
                                   PatternRewriter &rewriter) {
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (!transfer)
    return failure();
  Value buffer = transfer.getBase();
  SmallVector<OpFoldResult> indices(transfer.getIndices());
  Block *block = op->getBlock();
  Operation *previous = op->getPrevNode();
  Block::iterator end = std::next(op->getIterator());
  if (failed(pattern.matchAndRewrite(op, rewriter)))
    return failure();
  block->walk(previous ? std::next(previous->getIterator()) : block->begin(),
              end, [&](memref::CopyOp copy) {
                correctPartialCopy(rewriter, copy, buffer, indices);
              });
  return success();
}

ArrayRef<Guard> graft::getVectorGuards() {
  static constexpr Guard guards[] = {
      {"ShapeCastBroadcastFolder",
       on<vector::ShapeCastOp, stretchesSameElements>},
      {"CanonicalizeContractAdd", contractsBySum},
      {"CombineContractABTranspose", contractsBySum},
      {"CombineContractBroadcastMask", contractsBySum},
      {"CombineContractResultTranspose", contractsBySum},
      {"FoldArithExtIntoContractionOp",
       on<vector::ContractionOp, extendsFromOneType>},
      {"CastAwayTransferReadLeadingOneDim",
       on<VectorTransferOpInterface, hasLeadingOnesInBounds>},
      {"CastAwayTransferWriteLeadingOneDim",
       on<VectorTransferOpInterface, hasLeadingOnesInBounds>},
      {"ExtractOpFromLoad", on<vector::ExtractOp, hasPositionBeforeLoad>},
      {"VectorTransferFullPartialRewriter",
       on<VectorTransferOpInterface, canSplit>, splitTransfer},
  };
  return guards;
}
