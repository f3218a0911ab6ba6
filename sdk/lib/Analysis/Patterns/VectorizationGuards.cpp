// The patterns that vectorize copies and pads.

#include "Guards.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;

namespace {

/// A temporary buffer whose contents matter to one transfer and one copy only.
struct Staging {
  memref::CopyOp copy;
  linalg::FillOp fill;
};

} // namespace

static bool hasVectorShape(ShapedType type) {
  return VectorType::isValidElementType(type.getElementType()) &&
         !llvm::is_contained(type.getShape(), 0);
}

static bool canVectorizeCopy(memref::CopyOp copy) {
  return llvm::all_of(copy->getOperandTypes(), [](Type type) {
    return isa<MemRefType>(type) && hasVectorShape(cast<ShapedType>(type));
  });
}

/// Whether `slice` is the leading corner of its source.
static bool isCorner(OffsetSizeAndStrideOpInterface slice) {
  auto type = cast<ShapedType>(slice->getResult(0).getType());
  return llvm::all_of(slice.getMixedOffsets(), isZeroInteger) &&
         llvm::all_of(slice.getMixedStrides(), isOneInteger) &&
         type.getRank() == std::ssize(slice.getStaticSizes());
}

/// Whether nothing but `buffer` gives access to its memory.
static bool isSoleHandle(Value buffer) {
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  if (!view)
    return isa_and_present<memref::AllocOp>(buffer.getDefiningOp());
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(
             view.getSource().getDefiningOp()) &&
         llvm::all_of(view.getSource().getUsers(), [&](Operation *user) {
           return user == view || isa<memref::DeallocOp>(user);
         });
}

/// Forwarding erases the copy and the fill, and keeps the transfer's indices.
static std::optional<Staging> findStaging(VectorTransferOpInterface transfer) {
  Value buffer = transfer.getBase();
  if (!isSoleHandle(buffer) || !transfer.getPermutationMap().isPermutation())
    return std::nullopt;
  Staging staging;
  for (Operation *user : buffer.getUsers()) {
    auto subview = dyn_cast<memref::SubViewOp>(user);
    if (subview && !staging.copy && isCorner(subview) && user->hasOneUse() &&
        isa<memref::CopyOp>(*user->user_begin()))
      staging.copy = cast<memref::CopyOp>(*user->user_begin());
    else if (isa<linalg::FillOp>(user) && !staging.fill)
      staging.fill = cast<linalg::FillOp>(user);
    else if (user != transfer && !isa<memref::DeallocOp>(user))
      return std::nullopt;
  }
  if (!staging.copy || staging.copy->getBlock() != transfer->getBlock())
    return std::nullopt;
  return staging;
}

/// Whether `last` follows `first`, with no op between that `interferes`.
static bool follows(Operation *first, Operation *last,
                    function_ref<bool(Operation *)> interferes) {
  Operation *op = first->getNextNode();
  while (op && op != last && !interferes(op))
    op = op->getNextNode();
  return op == last;
}

static bool canForwardRead(vector::TransferReadOp read) {
  auto mayWrite = [](Operation *op) {
    return !isMemoryEffectFree(op) && !hasSingleEffect<MemoryEffects::Read>(op);
  };
  auto never = [](Operation *) { return false; };
  std::optional<Staging> staging = findStaging(read);
  if (!staging || !follows(staging->copy, read, mayWrite))
    return false;
  // The read's own padding takes the place of the fill.
  return !staging->fill || (staging->fill.getInputs()[0] == read.getPadding() &&
                            follows(staging->fill, staging->copy, never));
}

static bool canForwardWrite(vector::TransferWriteOp write) {
  std::optional<Staging> staging = findStaging(write);
  if (!staging || staging->fill ||
      !llvm::all_of(write.getIndices(), isZeroInteger))
    return false;
  return follows(write, staging->copy, [&](Operation *op) {
    return !isMemoryEffectFree(op) ||
           op == staging->copy.getTarget().getDefiningOp();
  });
}

/// Whether `slice` takes exactly the elements of `pad` that its source gave.
static bool undoes(tensor::ExtractSliceOp slice, tensor::PadOp pad) {
  if (!isCorner(slice) || slice.getType() != pad.getSourceType())
    return false;
  if (slice.getType().hasStaticShape())
    return true;
  auto source = pad.getSource().getDefiningOp<tensor::ExtractSliceOp>();
  auto isSameSize = [](Value left, Value right) {
    auto leftMin = left.getDefiningOp<affine::AffineMinOp>();
    auto rightMin = right.getDefiningOp<affine::AffineMinOp>();
    return left == right ||
           (leftMin && rightMin && leftMin.getMap() == rightMin.getMap() &&
            leftMin.getOperands() == rightMin.getOperands());
  };
  return source && source.getStaticSizes() == slice.getStaticSizes() &&
         llvm::equal(source.getSizes(), slice.getSizes(), isSameSize);
}

/// Whether the transfers on `pad` could use its source, with bounds checks. No
/// check covers a dimension that a transfer indexes with a scalar.
static bool canBypassPad(tensor::PadOp pad) {
  auto canBypass = [&](Operation *user) {
    auto transfer = dyn_cast<VectorTransferOpInterface>(user);
    if (!transfer)
      return true;
    for (auto [dim, high] : llvm::enumerate(pad.getMixedHighPad()))
      if (!isZeroInteger(high) &&
          !transfer.getPermutationMap().isFunctionOfDim(dim))
        return false;
    if (isa<vector::TransferReadOp>(user) || !user->hasOneUse())
      return true;
    auto slice = dyn_cast<tensor::ExtractSliceOp>(*user->user_begin());
    return !slice || undoes(slice, pad);
  };
  return hasVectorShape(pad.getType()) &&
         llvm::all_of(pad->getUsers(), canBypass);
}

ArrayRef<Guard> graft::getVectorizationGuards() {
  static constexpr Guard guards[] = {
      {"CopyVectorizationPattern", on<memref::CopyOp, canVectorizeCopy>},
      {"LinalgCopyVTRForwardingPattern",
       on<vector::TransferReadOp, canForwardRead>},
      {"LinalgCopyVTWForwardingPattern",
       on<vector::TransferWriteOp, canForwardWrite>},
      {"PadOpVectorizationWithInsertSlicePattern",
       on<tensor::PadOp, canBypassPad>},
      {"PadOpVectorizationWithTransferReadPattern",
       on<tensor::PadOp, canBypassPad>},
      {"PadOpVectorizationWithTransferWritePattern",
       on<tensor::PadOp, canBypassPad>},
  };
  return guards;
}
