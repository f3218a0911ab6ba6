#include "graft/Analysis/Hazards.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

OpOperand *graft::getTrappingOperand(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
          arith::CeilDivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
          arith::RemUIOp>(op) ||
      llvm::is_contained({"math.ipowi", "index.divs", "index.divu",
                          "index.ceildivs", "index.ceildivu", "index.floordivs",
                          "index.rems", "index.remu"},
                         op->getName().getStringRef()))
    return &op->getOpOperand(1);
  return nullptr;
}

bool graft::isSafeDivisor(Value value) {
  APInt constant;
  return matchPattern(value, m_ConstantInt(&constant)) && !constant.isZero() &&
         !constant.isAllOnes();
}

namespace {

/// A dense part of a buffer. Any number may be dynamic.
struct Box {
  Value base;
  SmallVector<int64_t> offsets;
  SmallVector<int64_t> sizes;

  bool operator==(const Box &) const = default;
};

} // namespace

static Box getBox(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>()) {
    if (!isa<MemRefType>(cast.getSource().getType()))
      break;
    buffer = cast.getSource();
  }
  auto subview = buffer.getDefiningOp<memref::SubViewOp>();
  if (subview && subview.hasUnitStride())
    return {subview.getSource(), llvm::to_vector(subview.getStaticOffsets()),
            llvm::to_vector(subview.getStaticSizes())};
  ArrayRef<int64_t> shape = cast<MemRefType>(buffer.getType()).getShape();
  return {buffer, SmallVector<int64_t>(shape.size()), llvm::to_vector(shape)};
}

static bool provablyIntersect(const Box &left, const Box &right) {
  // A size that is known only at run time is at least 1.
  auto startsBeforeEnd = [](const Box &first, const Box &second, unsigned dim) {
    int64_t size = second.sizes[dim];
    return first.offsets[dim] <
           second.offsets[dim] + (ShapedType::isDynamic(size) ? 1 : size);
  };
  return left.base == right.base && ShapedType::isStaticShape(left.offsets) &&
         ShapedType::isStaticShape(right.offsets) &&
         llvm::all_of(llvm::seq(left.sizes.size()), [&](unsigned dim) {
           return startsBeforeEnd(left, right, dim) &&
                  startsBeforeEnd(right, left, dim);
         });
}

Outcome graft::requireNoProvableOverlap(linalg::LinalgOp op,
                                        const Target &target) {
  if (!target.checksMeaning() || !op.hasPureBufferSemantics())
    return Outcome::success();
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    Box written = getBox(init.get());
    for (OpOperand &other : op->getOpOperands()) {
      if (&other == &init || !isa<MemRefType>(other.get().getType()) ||
          (op.isDpsInput(&other) && !op.payloadUsesValueFromOperand(&other)))
        continue;
      Box box = getBox(other.get());
      bool isInPlace = op.isDpsInput(&other) && box == written &&
                       map.isPermutation() &&
                       map == op.getMatchingIndexingMap(&other);
      if (!isInPlace &&
          (other.get() == init.get() || provablyIntersect(box, written)))
        return target.refuse("expected buffers that do not overlap, got "
                             "operands #")
               << other.getOperandNumber() << " and #"
               << init.getOperandNumber();
    }
  }
  return Outcome::success();
}
