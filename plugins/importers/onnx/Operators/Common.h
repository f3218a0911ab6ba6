// What several families of operators share.

#ifndef GRAFT_ONNX_OPERATORS_COMMON_H
#define GRAFT_ONNX_OPERATORS_COMMON_H

#include "Operators/Table.h"

namespace graft::onnx {

/// Those of `rank` that are not in `axes`, in order.
Axes getOtherAxes(int64_t rank, ArrayRef<int64_t> axes);
/// The extents of `x` along `axes`.
Shape getExtents(Tensor x, ArrayRef<int64_t> axes);
/// The shape of `x`, with `extent` along `axis`.
Shape withExtent(Tensor x, int64_t axis, Extent extent);
/// In a body: the element of a tensor whose dimensions are the loops `axes`.
Scalar readAlong(Tensor x, ArrayRef<int64_t> axes);

/// Combines what `body` gives, at each point of `x`, along `axes`.
Tensor reduceAxes(Node &node, Combiner combiner, Tensor x,
                  ArrayRef<int64_t> axes, Body body);
/// Gives a result of that the dimensions of `x` again, with 1 along `axes`.
Tensor keepAxes(Tensor reduced, Tensor x, ArrayRef<int64_t> axes);
/// The position of the first or the last extreme along `axis`. A NaN is one.
Tensor findExtreme(Node &node, Combiner combiner, Tensor x, int64_t axis,
                   bool takesLast);
Tensor logSoftmax(Node &node, Tensor x, int64_t axis);
Tensor flip(Tensor x, int64_t axis);

/// `position` as an index of a dimension of `extent`. A negative one counts
/// from the end, and one that is still outside takes the nearest end.
Scalar toIndex(Scalar position, Extent extent);
/// Refuses indices that are no integers, or are known to be outside.
bool checkIndices(Node &node, Tensor indices, Extent extent);
/// The same for `indices` that each pick one element of `x`, along `axis`.
bool checkElementIndices(Node &node, Tensor indices, Tensor x, int64_t axis);
/// Runs `step` on each point of `shape` in order, with the tensor so far.
Tensor updateEach(Node &node, Tensor initial, ArrayRef<Extent> shape,
                  function_ref<Tensor(ArrayRef<Scalar>, Tensor)> step);

Scalar sigmoid(Scalar x);
Scalar softplus(Scalar x);
/// Keys's cubic filter with the parameter `a`, at a distance that is not
/// negative.
Scalar getCubicWeight(Scalar distance, double a);
/// `real`, rounded and then clamped to an integer `type` of at most 32 bits.
Scalar saturate(Scalar real, DataType type);

/// In a body: one factor of a product, in the type of the sum. Quantized ones
/// have their zero point subtracted, if it is not null.
Scalar readFactor(Tensor x, ArrayRef<Subscript> at, Tensor zero = {},
                  ArrayRef<Subscript> zeroAt = {});

// These give their sums, in the type that holds those.

/// As NumPy's matmul. A zero point is for the tensor, or each row of `a`, or
/// each column of `b`.
Tensor multiplyMatrices(Node &node, Tensor a, Tensor b, Tensor aZero = {},
                        Tensor bZero = {});
/// By the attributes of Conv. `wZero` may be for each filter.
Tensor convolve(Node &node, Tensor x, Tensor w, Tensor xZero = {},
                Tensor wZero = {});
/// Adds `bias`, if there is one, along axis 1, and gives the result `type`.
Tensor addBias(Tensor sums, Tensor bias, DataType type);

} // namespace graft::onnx

#endif // GRAFT_ONNX_OPERATORS_COMMON_H
