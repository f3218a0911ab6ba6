// What is known of a tensor, and constants.

#include "Limits.h"
#include "Tensors/Builder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace graft::onnx {

Builder *Tensor::getBuilder() const {
  return storage ? storage->builder : nullptr;
}

Value Tensor::getValue() const { return storage ? storage->value : nullptr; }

DataType Tensor::getType() const {
  return storage ? storage->type : DataType::Undefined;
}

ArrayRef<Extent> Tensor::getShape() const {
  return storage ? storage->shape : ArrayRef<Extent>();
}

ArrayRef<Tensor> Tensor::getItems() const {
  return storage ? storage->items : ArrayRef<Tensor>();
}

Extent Tensor::dim(int64_t axis) const {
  axis += axis < 0 ? getRank() : 0;
  return axis >= 0 && axis < getRank() ? getShape()[axis] : 1;
}

static std::optional<Shape> getElements(Tensor x) {
  if (!x.getValue())
    return std::nullopt;
  Extent count = product(x.getShape());
  if (count == 0)
    return Shape();
  const Elements *known = x.getBuilder()->folder.lookup(x.getValue());
  if (!known || !count.isStatic() || count.getStatic() > limits::foldedElements)
    return std::nullopt;
  return known->isSplat() ? Shape(count.getStatic(), (*known)[0])
                          : Shape(ArrayRef(known->values));
}

/// The folder takes every integer as signed.
static Extent toInteger(Element element, DataType type) {
  if (!isUnsigned(type) || !element.isStatic())
    return element;
  return element.getStatic() &
         llvm::maskTrailingOnes<uint64_t>(describe(type).bits);
}

static double toNumber(Element element, DataType type) {
  if (isFloat(type))
    return toReal(element);
  int64_t integer = toInteger(element, type).getStatic();
  return isUnsigned(type) ? static_cast<double>(static_cast<uint64_t>(integer))
                          : static_cast<double>(integer);
}

std::optional<Shape> Tensor::getIntegers() const {
  std::optional<Shape> elements = getElements(*this);
  if (!elements || (isFloat(getType()) && !elements->empty()))
    return std::nullopt;
  for (Extent &element : *elements)
    element = toInteger(element, getType());
  return elements;
}

std::optional<SmallVector<double>> Tensor::getReals() const {
  std::optional<Shape> elements = getElements(*this);
  if (!elements || !isStatic(*elements))
    return std::nullopt;
  return llvm::map_to_vector(*elements,
                             [&](Element x) { return toNumber(x, getType()); });
}

std::optional<double> Tensor::getSplat() const {
  const Elements *known =
      getValue() ? getBuilder()->folder.lookup(getValue()) : nullptr;
  if (!known || !known->isSplat() || !(*known)[0].isStatic())
    return std::nullopt;
  return toNumber((*known)[0], getType());
}

Tensor Tensor::to(DataType target) const {
  return getType() == target ? *this
                             : map(*this, [&] { return read().to(target); });
}

Axes axesIn(int64_t begin, int64_t end) {
  return join<Axes>(llvm::seq(begin, std::max(begin, end)));
}

Subscripts loopsIn(int64_t begin, int64_t end) {
  return join<Subscripts>(axesIn(begin, end));
}

Tensor fromExtents(Builder &builder, DataType type, ArrayRef<Extent> shape,
                   ArrayRef<Extent> elements) {
  return builder.createConstant(type, shape, elements);
}

Tensor fromReals(Builder &builder, DataType type, ArrayRef<Extent> shape,
                 ArrayRef<double> elements) {
  std::vector<Element> values;
  llvm::append_range(values, llvm::map_range(elements, fromReal));
  return builder.createConstant(type, shape, std::move(values));
}

Tensor fill(ArrayRef<Extent> shape, Scalar value) {
  Builder *builder = value.getBuilder();
  Tensor empty =
      builder ? builder->createEmpty(value.getType(), shape) : Tensor();
  if (!empty)
    return {};
  auto op =
      linalg::FillOp::create(builder->ops, value.getValue(), empty.getValue());
  return builder->wrap(op.getResult(0), value.getType(), shape);
}

Tensor makeSequence(Builder &builder, ArrayRef<Tensor> items) {
  if (std::ssize(items) > limits::listLength)
    return fail(builder, "expected a sequence of at most " +
                             Twine(limits::listLength) + " tensors, got " +
                             Twine(items.size()));
  for (Tensor item : items)
    if (!builder.accepts(item))
      return {};
  return builder.add(
      {&builder, nullptr, DataType::Sequence, {}, Tensors(items)});
}

Extent toExtent(Scalar integer) {
  Builder *builder = integer.getBuilder();
  Value value = integer.to(DataType::Index).getValue();
  if (!value)
    return 0;
  if (std::optional<Element> known = builder->folder.lookupScalar(value))
    return *known;
  return builder->symbols.addLeaf(value, /*isNonNegative=*/false);
}

Shape toExtents(Tensor list) {
  if (!list || !list.getBuilder()->accepts(list))
    return {};
  Extent count = product(list.getShape());
  if (!isInteger(list.getType()) || !count.isStatic() ||
      count.getStatic() > limits::listLength) {
    fail(*list.getBuilder(), "expected a list of at most " +
                                 Twine(limits::listLength) + " integers, got " +
                                 getName(list.getType()) +
                                 toString(list.getShape()));
    return {};
  }
  if (std::optional<Shape> known = list.getIntegers())
    return *known;
  Tensor flat = reshape(list, count);
  Shape extents;
  for (int64_t i : llvm::seq(count.getStatic()))
    extents.push_back(toExtent(flat.extract(Scalar(i))));
  return extents;
}

} // namespace graft::onnx
