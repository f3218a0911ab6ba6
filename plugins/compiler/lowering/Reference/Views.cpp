#include "Reference/Views.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::reference;

static Values getDenseStrides(LocBuilder &b, ValueRange extents) {
  Values strides(extents.size(), getIndex(b, 1));
  for (size_t dim = extents.size(); dim-- > 1;)
    strides[dim - 1] = arith::MulIOp::create(b, strides[dim], extents[dim]);
  return strides;
}

static Value createView(LocBuilder &b, MemRefType type, Value buffer,
                        Value offset, ValueRange extents, ValueRange strides) {
  auto [declaredStrides, declaredOffset] = type.getStridesAndOffset();
  return memref::ReinterpretCastOp::create(
      b, type, buffer, mix(b, declaredOffset, offset).front(),
      mix(b, type.getShape(), extents), mix(b, declaredStrides, strides));
}

Values reference::multiplyGroups(LocBuilder &b, ValueRange extents,
                                 ArrayRef<ReassociationIndices> groups) {
  Values products;
  for (const ReassociationIndices &group : groups) {
    Value product = getIndex(b, 1);
    for (int64_t dim : group)
      product = arith::MulIOp::create(b, product, extents[dim]);
    products.push_back(product);
  }
  return products;
}

Value reference::viewDense(LocBuilder &b, Value buffer, ShapedType like,
                           ValueRange extents) {
  Values strides = getDenseStrides(b, extents);
  return createView(b, MemRefType::get(like.getShape(), like.getElementType()),
                    buffer, getIndex(b, 0), extents, strides);
}

Value reference::viewSlice(LocBuilder &b, Value buffer,
                           OffsetSizeAndStrideOpInterface slice,
                           ShapedType like,
                           const llvm::SmallBitVector &dropped) {
  Values dense = getDenseStrides(b, getExtents(b, buffer));
  Values starts = getIndices(b, slice.getMixedOffsets());
  Values sizes = getIndices(b, slice.getMixedSizes());
  Values steps = getIndices(b, slice.getMixedStrides());
  Value offset = getIndex(b, 0);
  Values extents, strides;
  for (auto [dim, stride] : llvm::enumerate(dense)) {
    offset = arith::AddIOp::create(
        b, offset, arith::MulIOp::create(b, starts[dim], stride));
    if (dropped[dim])
      continue;
    extents.push_back(sizes[dim]);
    strides.push_back(arith::MulIOp::create(b, steps[dim], stride));
  }
  auto layout = StridedLayoutAttr::get(
      b.getContext(), ShapedType::kDynamic,
      SmallVector<int64_t>(strides.size(), ShapedType::kDynamic));
  return createView(
      b, MemRefType::get(like.getShape(), like.getElementType(), layout),
      buffer, offset, extents, strides);
}

/// Copies the elements as one row, and gives that the extents of `buffer`.
static Value copyUnranked(LocBuilder &b, Value buffer) {
  Value rank = memref::RankOp::create(b, buffer);
  Value shape = createEmpty(
      b, MemRefType::get(ShapedType::kDynamic, b.getIndexType()), rank);
  Values count = forEachIndex(
      b, rank, getIndex(b, 1), [&](LocBuilder &inner, ValueRange arguments) {
        Value extent = memref::DimOp::create(inner, buffer, arguments[0]);
        memref::StoreOp::create(inner, extent, shape, arguments[0]);
        return Values{arith::MulIOp::create(inner, arguments[1], extent)};
      });
  Type element = cast<ShapedType>(buffer.getType()).getElementType();
  Value row = copyBuffer(
      b, viewDense(b, buffer, MemRefType::get(ShapedType::kDynamic, element),
                   count));
  Value copy = memref::ReshapeOp::create(b, buffer.getType(), row, shape);
  memref::DeallocOp::create(b, shape);
  return copy;
}

Value reference::copyBuffer(LocBuilder &b, Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type)
    return copyUnranked(b, buffer);
  Value copy =
      createEmpty(b, MemRefType::get(type.getShape(), type.getElementType()),
                  getExtents(b, buffer));
  if (type == copy.getType())
    memref::CopyOp::create(b, buffer, copy);
  else
    assign(b, buffer, copy);
  return copy;
}
