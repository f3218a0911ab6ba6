#include "graft/Analysis/Elements.h"

#include "graft/Analysis/Bounds.h"

#include "llvm/ADT/DynamicAPInt.h"

using namespace mlir;
using namespace graft;

llvm::SmallBitVector graft::findDroppedDims(memref::SubViewOp view) {
  ArrayRef<int64_t> sizes = view.getStaticSizes(),
                    shape = view.getType().getShape();
  // With steps, MLIR may find no answer, and then crashes.
  if (view.hasUnitStride()) {
    llvm::SmallBitVector byStrides = view.getDroppedDims();
    SmallVector<int64_t> kept;
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (!byStrides[dim])
        kept.push_back(size);
    if (llvm::equal(kept, shape))
      return byStrides;
  }
  llvm::SmallBitVector dropped(sizes.size());
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    dropped[dim] = shape.empty() || shape.front() != size;
    if (!dropped[dim])
      shape = shape.drop_front();
  }
  return dropped;
}

bool graft::hasDistinctElements(Value memref) {
  while (isa_and_present<memref::SubViewOp, memref::CastOp>(
             memref.getDefiningOp()) &&
         isa<MemRefType>(memref.getDefiningOp()->getOperand(0).getType()))
    memref = memref.getDefiningOp()->getOperand(0);
  auto type = cast<MemRefType>(memref.getType());
  if (type.getLayout().isIdentity())
    return true;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return false;
  SmallVector<std::pair<int64_t, int64_t>> dims;
  for (auto [stride, size] : llvm::zip(strides, type.getShape())) {
    if (ShapedType::isStatic(stride) && size != 1)
      dims.emplace_back(std::abs(stride), size);
    else if (size != 1 && memref.getDefiningOp<memref::ReinterpretCastOp>())
      return false;
  }
  llvm::sort(dims);
  llvm::DynamicAPInt covered(0);
  for (auto [stride, size] : dims) {
    if (stride <= covered)
      return false;
    covered += llvm::DynamicAPInt(stride) * (std::max<int64_t>(size, 2) - 1);
  }
  return true;
}

bool graft::areDisjointTransfers(Operation *first, Operation *second) {
  auto a = dyn_cast<VectorTransferOpInterface>(first);
  auto b = dyn_cast<VectorTransferOpInterface>(second);
  if (!a || !b || a.getBase() != b.getBase() ||
      a.getVectorType().isScalable() || b.getVectorType().isScalable() ||
      isa<VectorType>(a.getShapedType().getElementType()) ||
      (isa<MemRefType>(a.getShapedType()) && !hasDistinctElements(a.getBase())))
    return false;
  for (auto [i, lengthOfA, j, lengthOfB] :
       llvm::zip(a.getIndices(), a.getTransferChunkAccessed(), b.getIndices(),
                 b.getTransferChunkAccessed())) {
    std::optional<int64_t> gap = findDifference(j, i);
    if (gap ? *gap >= lengthOfA || *gap <= -lengthOfB
            : lengthOfA == 1 && lengthOfB == 1 &&
                  (isProvable(i, Bounds::LT, j) ||
                   isProvable(i, Bounds::GT, j)))
      return true;
  }
  return false;
}
