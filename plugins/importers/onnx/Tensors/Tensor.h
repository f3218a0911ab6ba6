// The values of a graph, and the ways to make one from others.
//
// Each function checks its operands. It reports the first error of a model
// through the Builder, and gives a null tensor from then on, as it does for a
// null operand. So an operator is written as if nothing could fail.

#ifndef GRAFT_ONNX_TENSORS_TENSOR_H
#define GRAFT_ONNX_TENSORS_TENSOR_H

#include "Tensors/Scalar.h"

namespace graft::onnx {

/// What indexes one dimension: loop * stride + window * dilation.
struct Subscript {
  template <std::integral T>
  Subscript(T loop, int64_t stride = 1, int64_t window = -1,
            int64_t dilation = 1)
      : loop(loop), stride(stride), window(window), dilation(dilation) {}

  int64_t loop, stride, window, dilation;
};
using Subscripts = SmallVector<Subscript, 6>;
using Scalars = SmallVector<Scalar, 6>;
using Axes = SmallVector<int64_t, 6>;

struct TensorStorage;

class Tensor {
public:
  Tensor() = default;
  explicit Tensor(const TensorStorage *storage) : storage(storage) {}
  explicit operator bool() const { return storage; }
  bool operator==(const Tensor &other) const = default;

  Builder *getBuilder() const;
  mlir::Value getValue() const;
  DataType getType() const;
  ArrayRef<Extent> getShape() const;
  int64_t getRank() const { return getShape().size(); }
  /// A negative `axis` counts from the end. It is 1 outside of the rank.
  Extent dim(int64_t axis) const;
  /// Of a sequence.
  ArrayRef<Tensor> getItems() const;

  /// The elements, if they are known at import. An integer may be symbolic.
  std::optional<Shape> getIntegers() const;
  std::optional<SmallVector<double>> getReals() const;
  /// The number that all elements are, if they are known to be one.
  std::optional<double> getSplat() const;

  /// In a body: the element that NumPy's broadcasting gives the point.
  Scalar read() const;
  /// In a body: the element at `subscripts`, or at 0 where the extent is 1.
  Scalar read(ArrayRef<Subscript> subscripts) const;
  /// The element at `indices`, which must be inside.
  Scalar extract(ArrayRef<Scalar> indices) const;
  /// Its only element.
  Scalar item() const;

  Tensor to(DataType target) const;
  Tensor widen() const { return to(getComputeType(getType())); }

private:
  const TensorStorage *storage = nullptr;
};

using Tensors = SmallVector<Tensor, 4>;

/// The elements and the ranges of `parts`, in one list.
template <typename List = Shape, typename... Parts>
List join(const Parts &...parts) {
  List list;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (requires { part.begin(); })
      list.append(part.begin(), part.end());
    else
      list.push_back(part);
  };
  (append(parts), ...);
  return list;
}

/// The numbers from `begin` up to `end`.
Axes axesIn(int64_t begin, int64_t end);
Subscripts loopsIn(int64_t begin, int64_t end);

//===- Errors -------------------------------------------------------------===//

Tensor fail(Builder &builder, const Twine &message);
bool hasFailed(const Builder &builder);
/// Fails if `condition` is 0; at run time, if it is not known before.
bool require(Builder &builder, Extent condition, const Twine &message);

//===- Constants ----------------------------------------------------------===//

Tensor fromExtents(Builder &builder, DataType type, ArrayRef<Extent> shape,
                   ArrayRef<Extent> elements);
Tensor fromReals(Builder &builder, DataType type, ArrayRef<Extent> shape,
                 ArrayRef<double> elements);
Tensor fill(ArrayRef<Extent> shape, Scalar value);
Tensor makeSequence(Builder &builder, ArrayRef<Tensor> items);
/// The elements of a short list of integers, read at run time if need be.
Shape toExtents(Tensor list);
Extent toExtent(Scalar integer);

//===- Structured ops -----------------------------------------------------===//

using Body = function_ref<Scalar()>;

/// A tensor whose elements `body` gives. Its loops are those of `shape`.
Tensor compute(Builder &builder, ArrayRef<Extent> shape, Body body);
/// The same, in the shape to which `operands` broadcast. Null ones are skipped.
Tensor map(ArrayRef<Tensor> operands, Body body);

enum class Combiner { Sum, Product, Min, Max };

/// Combines what `body` gives over all `loops` but `kept`, which index the
/// result.
Tensor reduce(Builder &builder, Combiner combiner, ArrayRef<Extent> loops,
              ArrayRef<int64_t> kept, Body body);

/// In a body: where the point is along `loop`.
Scalar index(Builder &builder, int64_t loop);
Scalars indices(Builder &builder, int64_t begin, int64_t end);

Shape broadcastShapes(Builder &builder, ArrayRef<Extent> a, ArrayRef<Extent> b);
Tensor broadcast(Tensor x, ArrayRef<Extent> shape);
Tensor transpose(Tensor x, ArrayRef<int64_t> permutation);
Tensor moveAxis(Tensor x, int64_t from, int64_t to);
/// `x` is a float, and `axis` one of its own.
Tensor softmax(Tensor x, int64_t axis);

//===- Views and pieces ---------------------------------------------------===//

Tensor reshape(Tensor x, ArrayRef<Extent> shape);
/// Takes `x` to have `shape`, which is checked at run time if need be.
Tensor expectShape(Tensor x, ArrayRef<Extent> shape);
/// Strides are 1 if there are none. They are not 0, and may be negative.
Tensor slice(Tensor x, ArrayRef<Extent> offsets, ArrayRef<Extent> sizes,
             ArrayRef<int64_t> strides = {});
Tensor sliceAxis(Tensor x, int64_t axis, Extent offset, Extent size,
                 int64_t stride = 1);
/// One position along `axis`, without that axis.
Tensor take(Tensor x, int64_t axis, Extent position);
Tensor insertSlice(Tensor piece, Tensor whole, ArrayRef<Extent> offsets);
Tensor insert(Scalar element, Tensor whole, ArrayRef<Scalar> indices);
Tensor concat(ArrayRef<Tensor> pieces, int64_t axis);
/// A negative amount cuts.
Tensor pad(Tensor x, ArrayRef<Extent> low, ArrayRef<Extent> high, Scalar value);
Tensor unsqueeze(Tensor x, int64_t axis);

//===- Control flow -------------------------------------------------------===//
// Each gives as many tensors as it carries, even after an error. A tensor keeps
// its type and its shape from one iteration to the next.

/// `body` gives the next values of the carried tensors. Any further ones are
/// stacked along a new first axis, and follow the others in the result.
Tensors forLoop(Builder &builder, Extent count, ArrayRef<Tensor> initial,
                function_ref<Tensors(Extent, ArrayRef<Tensor>)> body);
Tensors whileLoop(Builder &builder, ArrayRef<Tensor> initial,
                  function_ref<Scalar(ArrayRef<Tensor>)> condition,
                  function_ref<Tensors(ArrayRef<Tensor>)> body);
/// Builds only the branch that is taken, if `condition` is known. Empty after
/// an error.
Tensors branch(Tensor condition, function_ref<Tensors()> whenTrue,
               function_ref<Tensors()> whenFalse);

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_TENSOR_H
