// The patterns that fold views into loads and stores. They translate the first
// index of a vector, and take the rest of it to lie as it did in the view.

#include "Guards.h"

#include "graft/Analysis/Elements.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

static bool dropsWhatMlirFinds(memref::SubViewOp view) {
  return !view.hasUnitStride() ||
         view.getDroppedDims() == findDroppedDims(view);
}

/// An empty subview may start at the end of a dynamic extent, and is invalid
/// there once that is static.
static bool staysValidWithoutCast(memref::SubViewOp view) {
  auto cast = view.getSource().getDefiningOp<memref::CastOp>();
  auto source =
      cast ? dyn_cast<MemRefType>(cast.getSource().getType()) : nullptr;
  return !source ||
         (dropsWhatMlirFinds(view) &&
          verifyInBoundsSlice(source.getShape(), view.getStaticOffsets(),
                              view.getStaticSizes(), view.getStaticStrides())
              .isValid);
}

bool graft::knowsDroppedDims(Operation *op) {
  return llvm::all_of(op->getOperands(), [](Value operand) {
    auto view = operand.getDefiningOp<memref::SubViewOp>();
    return !view || dropsWhatMlirFinds(view);
  });
}

namespace {

struct VectorAccess {
  Value base;
  int64_t rank;
};

} // namespace

static std::optional<VectorAccess> getVectorAccess(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<VectorAccess>>(op)
      .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
            vector::MaskedStoreOp, vector::TransferReadOp>([](auto access) {
        return VectorAccess{access.getBase(), access.getVectorType().getRank()};
      })
      .Default(std::nullopt);
}

static bool keepsRowsOfSubView(Operation *op) {
  if (!knowsDroppedDims(op))
    return false;
  std::optional<VectorAccess> access = getVectorAccess(op);
  auto view =
      access ? access->base.getDefiningOp<memref::SubViewOp>() : nullptr;
  // MLIR checks a transfer.
  if (!view || isa<vector::TransferReadOp>(op) ||
      isa<VectorType>(view.getType().getElementType()))
    return true;
  llvm::SmallBitVector dropped = view.getDroppedDims();
  ArrayRef<int64_t> strides = view.getStaticStrides();
  int64_t rank = std::ssize(strides);
  // A vector's last dimension is contiguous, in whichever buffer it lies.
  return access->rank < 2 ||
         llvm::all_of(
             llvm::seq(std::max<int64_t>(rank - access->rank, 0), rank),
             [&](int64_t dim) { return !dropped[dim] && strides[dim] == 1; });
}

template <typename ReshapeOp>
static bool keepsRowsOfReshape(Operation *op) {
  std::optional<VectorAccess> access = getVectorAccess(op);
  auto view = access ? access->base.getDefiningOp<ReshapeOp>() : nullptr;
  if (!view)
    return true;
  SmallVector<ReassociationIndices, 4> groups = view.getReassociationIndices();
  if (access->rank > std::ssize(groups))
    return false;
  auto isReshaped = [&](int64_t dim) {
    return groups.end()[dim - access->rank].size() != 1;
  };
  auto read = dyn_cast<vector::TransferReadOp>(op);
  if (read && !read.getPermutationMap().isMinorIdentity())
    return false;
  return llvm::none_of(llvm::seq(access->rank), [&](int64_t dim) {
    return isReshaped(dim) && (dim > 0 || (read && !read.isDimInBounds(dim)));
  });
}

ArrayRef<Guard> graft::getMemRefGuards() {
  using memref::CollapseShapeOp, memref::ExpandShapeOp;
  static constexpr Guard guards[] = {
      {"LoadOpOfSubViewOpFolder", keepsRowsOfSubView},
      {"StoreOpOfSubViewOpFolder", keepsRowsOfSubView},
      {"OpWithOffsetSizesAndStridesConstantArgumentFolder",
       on<memref::SubViewOp, dropsWhatMlirFinds>},
      {"SubViewOpMemRefCastFolder",
       on<memref::SubViewOp, staysValidWithoutCast>},
      {"SubViewOfSubViewFolder", knowsDroppedDims},
      {"LoadOpOfExpandShapeOpFolder", keepsRowsOfReshape<ExpandShapeOp>},
      {"StoreOpOfExpandShapeOpFolder", keepsRowsOfReshape<ExpandShapeOp>},
      {"LoadOpOfCollapseShapeOpFolder", keepsRowsOfReshape<CollapseShapeOp>},
      {"StoreOpOfCollapseShapeOpFolder", keepsRowsOfReshape<CollapseShapeOp>},
  };
  return guards;
}
