#include "graft/Analysis/Hazards.h"
#include "graft/Analysis/Combiners.h"

#include "graft/Analysis/Alias.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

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

/// A constant, plus run-time values.
struct Offset {
  int64_t constant = 0;
  SmallVector<Value, 1> terms;

  bool operator==(const Offset &) const = default;
};

/// A dense part of a buffer. A size may be dynamic.
struct Box {
  Value base;
  SmallVector<Offset, 2> offsets;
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
  auto whole = [](Value base) -> Box {
    ArrayRef<int64_t> shape = cast<MemRefType>(base.getType()).getShape();
    return {base, SmallVector<Offset, 2>(shape.size()), llvm::to_vector(shape)};
  };
  auto subview = buffer.getDefiningOp<memref::SubViewOp>();
  if (!subview || !subview.hasUnitStride())
    return whole(buffer);
  Box box = getBox(subview.getSource());
  if (box.sizes.size() != subview.getStaticSizes().size())
    box = whole(subview.getSource());
  box.sizes.assign(subview.getStaticSizes());
  for (auto [offset, more] :
       llvm::zip(box.offsets, subview.getMixedOffsets())) {
    if (std::optional<int64_t> constant = getConstantIntValue(more))
      offset.constant += *constant;
    else
      offset.terms.push_back(cast<Value>(more));
  }
  return box;
}

bool graft::areTakenToOverlap(Value a, Value b) {
  Operation *function =
      a.getParentRegion()->getParentOfType<FunctionOpInterface>();
  if (a == b || (function && function->hasAttr(mayAliasAttrName) &&
                 getUnderlyingBuffer(a) != getUnderlyingBuffer(b) &&
                 mayAliasInSameIteration(a, b, ArgumentAliasing::Distinct)))
    return true;
  Box left = getBox(a), right = getBox(b);
  // A size that is known only at run time is at least 1.
  auto startsBeforeEnd = [](const Box &first, const Box &second, unsigned dim) {
    int64_t size = second.sizes[dim];
    return first.offsets[dim].constant <
           second.offsets[dim].constant +
               (ShapedType::isDynamic(size) ? 1 : size);
  };
  return left.base == right.base &&
         llvm::all_of(llvm::seq(left.sizes.size()), [&](unsigned dim) {
           return left.offsets[dim].terms == right.offsets[dim].terms &&
                  startsBeforeEnd(left, right, dim) &&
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
          (op.isDpsInput(&other) && !isElementUsed(&other)))
        continue;
      Box box = getBox(other.get());
      bool isInPlace = op.isDpsInput(&other) && box == written &&
                       map.isPermutation() &&
                       map == op.getMatchingIndexingMap(&other);
      if (!isInPlace && areTakenToOverlap(other.get(), init.get()))
        return target.refuse("expected buffers that do not overlap, got "
                             "operands #")
               << other.getOperandNumber() << " and #"
               << init.getOperandNumber();
    }
  }
  return Outcome::success();
}
