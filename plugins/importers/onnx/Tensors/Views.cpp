// Ops of the tensor dialect: reshapes, slices, pads and concatenations.

#include "Tensors/Builder.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace graft::onnx {

static Builder *getBuilderOf(Tensor x) {
  return x && x.getBuilder()->accepts(x) ? x.getBuilder() : nullptr;
}

Tensor expectShape(Tensor x, ArrayRef<Extent> shape) {
  Builder *builder = getBuilderOf(x);
  if (!builder || x.getShape() == shape)
    return builder ? x : Tensor();
  Extent fits = x.getRank() == std::ssize(shape);
  for (auto [has, wanted] : llvm::zip(x.getShape(), shape))
    fits = min(fits, isEqual(has, wanted));
  require(*builder, fits,
          "expected the shape " + toString(shape) + ", got " +
              toString(x.getShape()));
  RankedTensorType type = builder->getType(x.getType(), shape);
  if (!type)
    return {};
  Value value = x.getValue();
  if (value.getType() != type)
    value = tensor::CastOp::create(builder->ops, type, value);
  return builder->wrap(value, x.getType(), shape);
}

namespace {
/// Dimensions of a shape, in runs that each become one.
struct Groups {
  void add(ArrayRef<Extent> shape, int64_t begin, int64_t end) {
    dimensions.emplace_back(axesIn(begin, end));
    merged.push_back(product(shape.slice(begin, end - begin)));
  }

  SmallVector<ReassociationIndices> dimensions;
  Shape merged;
};
} // namespace

/// Cuts both shapes wherever the parts before or after the cut are equal.
static std::pair<Groups, Groups> alignShapes(ArrayRef<Extent> a,
                                             ArrayRef<Extent> b) {
  Groups left, right;
  if (a.empty() || b.empty())
    return {left, right};
  size_t beginA = 0, beginB = 0;
  for (size_t i = 1; i < a.size(); ++i)
    for (size_t j = beginB + 1; j < b.size(); ++j)
      if (product(a.slice(beginA, i - beginA)) ==
              product(b.slice(beginB, j - beginB)) ||
          product(a.drop_front(i)) == product(b.drop_front(j))) {
        left.add(a, std::exchange(beginA, i), i);
        right.add(b, std::exchange(beginB, j), j);
        break;
      }
  left.add(a, beginA, a.size());
  right.add(b, beginB, b.size());
  return {left, right};
}

/// What `x` is a reshape of, through any number of them.
static Value findOrigin(Value x, RankedTensorType type) {
  while (isa_and_present<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
      x.getDefiningOp())) {
    x = x.getDefiningOp()->getOperand(0);
    if (x.getType() == type)
      return x;
  }
  return nullptr;
}

Tensor reshape(Tensor x, ArrayRef<Extent> shape) {
  Builder *builder = getBuilderOf(x);
  if (!builder || x.getShape() == shape)
    return builder ? x : Tensor();
  DataType element = x.getType();
  RankedTensorType type = builder->getType(element, shape);
  if (!type ||
      !require(*builder, isEqual(product(x.getShape()), product(shape)),
               "cannot reshape " + toString(x.getShape()) + " to " +
                   toString(shape)))
    return {};
  if (product(shape) == 0 || product(x.getShape()) == 0)
    return builder->createEmpty(element, shape);
  // With one dynamic extent at most, the type tells the shape.
  if (Value origin = findOrigin(x.getValue(), type);
      origin && type.getNumDynamicDims() <= 1)
    return builder->wrap(origin, element, shape);
  if (shape.empty() && !isStatic(x.getShape()))
    return reshape(expectShape(x, Shape(x.getRank(), 1)), shape);
  if (x.getRank() == 0 && !isStatic(shape))
    return expectShape(reshape(x, Shape(shape.size(), 1)), shape);

  auto [from, to] = alignShapes(x.getShape(), shape);
  if (from.merged.size() != x.getShape().size())
    x = builder->wrap(tensor::CollapseShapeOp::create(
                          builder->ops, builder->getType(element, from.merged),
                          x.getValue(), from.dimensions),
                      element, from.merged);
  x = expectShape(x, to.merged);
  if (!x || to.merged.size() == shape.size())
    return x;
  return builder->wrap(
      tensor::ExpandShapeOp::create(builder->ops, type, x.getValue(),
                                    to.dimensions, builder->toMixed(shape)),
      element, shape);
}

Tensor unsqueeze(Tensor x, int64_t axis) {
  Shape shape(x.getShape());
  shape.insert(shape.begin() + std::min(axis, x.getRank()), 1);
  return reshape(x, shape);
}

/// Refuses a piece that is known to leave `whole`.
static bool checkInside(Tensor whole, ArrayRef<Extent> offsets,
                        ArrayRef<Extent> sizes, ArrayRef<int64_t> strides) {
  bool isInside = std::ssize(offsets) == whole.getRank() &&
                  std::ssize(sizes) == whole.getRank();
  for (auto [extent, offset, size, stride] :
       llvm::zip(whole.getShape(), offsets, sizes, strides)) {
    auto isOutside = [&](Extent at) {
      return at.isStatic() && (at.getStatic() < 0 || isLess(at, extent) == 0);
    };
    isInside &= !isOutside(offset) || (offset == 0 && !size.isStatic());
    isInside &= !isOutside(offset + (size - 1) * stride);
  }
  return require(*whole.getBuilder(), isInside,
                 "a piece of " + toString(sizes) + " at " + toString(offsets) +
                     " does not fit " + toString(whole.getShape()));
}

Tensor slice(Tensor x, ArrayRef<Extent> offsets, ArrayRef<Extent> sizes,
             ArrayRef<int64_t> given) {
  Builder *builder = getBuilderOf(x);
  RankedTensorType type =
      builder ? builder->getType(x.getType(), sizes) : nullptr;
  if (!type)
    return {};
  if (llvm::is_contained(sizes, Extent(0)) ||
      llvm::is_contained(x.getShape(), Extent(0)))
    return builder->createEmpty(x.getType(), sizes);
  Axes strides = given.empty() ? Axes(sizes.size(), 1) : Axes(given);
  for (auto [stride, size] : llvm::zip(strides, sizes))
    stride = size == 1 ? 1 : stride;
  if (!checkInside(x, offsets, sizes, strides))
    return {};
  if (llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return compute(*builder, sizes, [&] {
      Scalars at;
      for (auto [offset, stride] : llvm::zip(offsets, strides))
        at.push_back(index(*builder, std::ssize(at)) * stride + offset);
      return x.extract(at);
    });
  if (sizes == x.getShape())
    return x;
  return builder->wrap(tensor::ExtractSliceOp::create(
                           builder->ops, type, x.getValue(),
                           builder->toMixed(offsets), builder->toMixed(sizes),
                           builder->toMixed(join(strides))),
                       x.getType(), sizes);
}

static bool checkAxis(Tensor x, int64_t axis) {
  return getBuilderOf(x) &&
         require(*x.getBuilder(), axis >= 0 && axis < x.getRank(),
                 "the shape " + toString(x.getShape()) +
                     " has too few dimensions");
}

Tensor sliceAxis(Tensor x, int64_t axis, Extent offset, Extent size,
                 int64_t stride) {
  if (!checkAxis(x, axis))
    return {};
  Shape offsets(x.getRank(), 0), sizes(x.getShape());
  Axes strides(x.getRank(), 1);
  offsets[axis] = offset;
  sizes[axis] = size;
  strides[axis] = stride;
  return slice(x, offsets, sizes, strides);
}

Tensor take(Tensor x, int64_t axis, Extent position) {
  if (!checkAxis(x, axis))
    return {};
  ArrayRef<Extent> shape = x.getShape();
  return reshape(sliceAxis(x, axis, position, 1),
                 join(shape.take_front(axis), shape.drop_front(axis + 1)));
}

static bool checkSameType(Tensor a, DataType b) {
  return require(*a.getBuilder(), a.getType() == b,
                 "expected operands of one type, got " + getName(a.getType()) +
                     " and " + getName(b));
}

Tensor insertSlice(Tensor piece, Tensor whole, ArrayRef<Extent> offsets) {
  Builder *builder = getBuilderOf(piece) ? getBuilderOf(whole) : nullptr;
  if (!builder || !checkSameType(whole, piece.getType()))
    return {};
  if (llvm::is_contained(piece.getShape(), Extent(0)) ||
      llvm::is_contained(whole.getShape(), Extent(0)))
    return whole;
  Axes strides(offsets.size(), 1);
  if (!checkInside(whole, offsets, piece.getShape(), strides))
    return {};
  return builder->wrap(
      tensor::InsertSliceOp::create(builder->ops, piece.getValue(),
                                    whole.getValue(), builder->toMixed(offsets),
                                    builder->toMixed(piece.getShape()),
                                    builder->toMixed(join(strides))),
      whole.getType(), whole.getShape());
}

Tensor insert(Scalar element, Tensor whole, ArrayRef<Scalar> indices) {
  Builder *builder = getBuilderOf(whole);
  if (!builder)
    return {};
  SmallVector<Value> values;
  for (Scalar at : indices)
    values.push_back(constant(*builder, DataType::Index, at).getValue());
  Value value = constant(*builder, whole.getType(), element).getValue();
  if (!value)
    return {};
  if (llvm::is_contained(whole.getShape(), Extent(0)))
    return whole;
  return builder->wrap(
      tensor::InsertOp::create(builder->ops, value, whole.getValue(), values),
      whole.getType(), whole.getShape());
}

Tensor concat(ArrayRef<Tensor> pieces, int64_t axis) {
  if (pieces.empty() || !checkAxis(pieces.front(), axis))
    return {};
  Tensor first = pieces.front();
  Builder &builder = *first.getBuilder();
  // Exporters start a concatenation from an empty list, of whatever rank.
  auto isEmptyList = [](Tensor x) { return x.getRank() == 1 && x.dim(0) == 0; };
  Shape shape(first.getShape());
  Extent total = 0;
  SmallVector<Value> values;
  for (Tensor piece : pieces) {
    if (!builder.accepts(piece) || !checkSameType(first, piece.getType()))
      return {};
    if (isEmptyList(piece))
      continue;
    shape[axis] = piece.dim(axis);
    piece = expectShape(piece, shape);
    total = total + shape[axis];
    if (shape[axis] != 0)
      values.push_back(piece.getValue());
  }
  shape[axis] = total;
  RankedTensorType type = builder.getType(first.getType(), shape);
  if (!type || llvm::is_contained(shape, Extent(0)))
    return builder.createEmpty(first.getType(), shape);
  Value value = values.size() == 1
                    ? values.front()
                    : tensor::ConcatOp::create(builder.ops, axis, values);
  if (value.getType() != type)
    value = tensor::CastOp::create(builder.ops, type, value);
  return builder.wrap(value, first.getType(), shape);
}

Tensor pad(Tensor x, ArrayRef<Extent> low, ArrayRef<Extent> high,
           Scalar value) {
  Builder *builder = getBuilderOf(x);
  if (!builder)
    return {};
  value = constant(*builder, x.getType(), value);
  Shape offsets, sizes, before, after, shape;
  for (auto [extent, l, h] : llvm::zip(x.getShape(), low, high)) {
    shape.push_back(extent + l + h);
    offsets.push_back(min(max(0 - l, 0), extent));
    sizes.push_back(max(extent - offsets.back() - max(0 - h, 0), 0));
    before.push_back(l.isStatic() && h.isNonNegative()
                         ? max(l, 0)
                         : min(max(l, 0), shape.back()));
    after.push_back(shape.back() - before.back() - sizes.back());
  }
  RankedTensorType type = builder->getType(x.getType(), shape);
  x = slice(x, offsets, sizes);
  if (!type || !x)
    return {};
  if (x.getShape() == ArrayRef(shape))
    return x;
  if (llvm::is_contained(sizes, Extent(0)))
    return onnx::fill(shape, value);
  Value padded = tensor::PadOp::create(
      builder->ops, type, x.getValue(), builder->toMixed(before),
      builder->toMixed(after), value.getValue());
  return builder->wrap(padded, x.getType(), shape);
}

} // namespace graft::onnx
