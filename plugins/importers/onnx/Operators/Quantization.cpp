#include "Operators/Common.h"

namespace graft::onnx {

/// Applies `formula` to each element of input 0, with its scale and its zero
/// point, which is a literal if there is none.
static Tensor
applyQuantization(Node &node,
                  function_ref<Scalar(Scalar, Scalar, Scalar)> formula) {
  Tensor x = node.input(0), scale = node.input(1), zero = node.input(2);
  Shape shape(x.getShape());
  int64_t block = node.getInt("block_size", 0);
  bool isPerTensor = product(scale.getShape()) == 1;
  int64_t axis = isPerTensor ? 0 : node.getAxis(x, 1);
  if (!node.check(block >= 0 && block <= INT32_MAX,
                  "expected a block_size that is not negative"))
    return {};
  Extent numBlocks = block ? ceilDiv(x.dim(axis), block) : 0;
  Shape blocks = withExtent(x, axis, numBlocks);
  // Whole blocks are a dimension, so that their scales are a plain broadcast.
  bool hasWholeBlocks =
      !isPerTensor && block && numBlocks * block == x.dim(axis);
  if (hasWholeBlocks) {
    Shape split = blocks;
    split.insert(split.begin() + axis + 1, block);
    x = reshape(x, split);
  }
  auto read = [&](Tensor parameter) {
    if (product(parameter.getShape()) == 1)
      return parameter.item();
    if (block == 0)
      return readAlong(parameter, axis);
    parameter = expectShape(parameter, blocks);
    if (hasWholeBlocks)
      return readAlong(parameter, getOtherAxes(x.getRank(), axis + 1));
    Scalars at = indices(node, 0, x.getRank());
    at[axis] = at[axis] / block;
    return parameter.extract(at);
  };
  node.check(!zero || product(zero.getShape()) == product(scale.getShape()),
             "the scale and the zero point differ in shape");
  return reshape(map(x,
                     [&] {
                       Scalar value = x.read(), step = read(scale);
                       return formula(value, step,
                                      zero && zero.getSplat() != 0 ? read(zero)
                                                                   : Scalar());
                     }),
                 shape);
}

/// `real` is in steps of the scale.
static Scalar quantize(Node &node, Scalar real, Scalar zero, DataType type) {
  node.check(describe(type).bits <= 32, "cannot quantize to " + getName(type));
  Scalar x = real.widen();
  if (zero.getValue())
    x = (isFloat(type) ? x : roundEven(x)) + zero.to(x.getType());
  return isFloat(type) ? x.to(type, node.getFlag("saturate", true))
                       : saturate(x, type);
}

static Tensor convertQuantizeLinear(Node &node) {
  Tensor zero = node.input(2);
  DataType type =
      zero ? zero.getType() : node.getType("output_dtype", DataType::UInt8);
  DataType precision = node.input(1).getType();
  if (describe(precision).bits < 16 || !isFloat(precision))
    precision = DataType::Float;
  precision = node.getType("precision", precision);
  return applyQuantization(node, [&](Scalar x, Scalar scale, Scalar zeroPoint) {
    Scalar value = x.to(precision);
    return quantize(node, value / scale.to(precision), zeroPoint, type);
  });
}

static Tensor convertDequantizeLinear(Node &node) {
  DataType type = node.input(1).getType();
  type = node.getType("output_dtype",
                      type == DataType::Float8E8M0 ? DataType::Float : type);
  return applyQuantization(node, [&](Scalar x, Scalar scale, Scalar zero) {
    Scalar real = x.to(DataType::Float);
    if (zero.getValue())
      real = real - zero.to(DataType::Float);
    return (real * scale.to(DataType::Float)).to(type);
  });
}

static Tensor convertDynamicQuantizeLinear(Node &node) {
  Tensor x = node.input(0);
  Axes all = axesIn(0, x.getRank());
  Tensor low =
      reduceAxes(node, Combiner::Min, x, all, [&] { return x.read(); });
  Tensor high =
      reduceAxes(node, Combiner::Max, x, all, [&] { return x.read(); });
  Tensor scale = map(low, [&] {
    Scalar top = max(high.read(), 0), range = top - min(low.read(), 0);
    return select(range == 0, 1, range / 255);
  });
  Tensor zero = map(low, [&] {
    Scalar bottom = min(low.read(), 0);
    return saturate(-bottom / scale.read(), DataType::UInt8);
  });
  node.setOutput(1, scale);
  node.setOutput(2, zero);
  return map(x, [&] {
    Scalar value = x.read(), real = value / scale.read();
    return quantize(node, real, zero.read(), DataType::UInt8);
  });
}

static Tensor convertMatMulInteger(Node &node) {
  return multiplyMatrices(node, node.input(0), node.input(1), node.input(2),
                          node.input(3));
}

static Tensor convertConvInteger(Node &node) {
  return convolve(node, node.input(0), node.input(1), node.input(2),
                  node.input(3));
}

/// Scales `sums` by inputs 1 and 4, which broadcast to it, and quantizes them
/// by inputs 6 and 7.
static Tensor requantize(Node &node, Tensor sums, Tensor aScale,
                         Tensor bScale) {
  Tensor yScale = node.input(6), yZero = node.input(7);
  Tensor factor = map({aScale, bScale, yScale}, [&] {
    Scalar a = aScale.read().widen(), both = a * bScale.read().widen();
    return both / yScale.read().widen();
  });
  return map(sums, [&] {
    Scalar sum = sums.read().to(factor.getType()), real = sum * factor.read();
    return quantize(node, real, yZero.read(), yZero.getType());
  });
}

static Tensor convertQLinearMatMul(Node &node) {
  Tensor aScale = node.input(1);
  if (aScale.getRank() == 1)
    aScale = unsqueeze(aScale, 1);
  return requantize(node,
                    multiplyMatrices(node, node.input(0), node.input(3),
                                     node.input(2), node.input(5)),
                    aScale, node.input(4));
}

static Tensor convertQLinearConv(Node &node) {
  Tensor sums = convolve(node, node.input(0), node.input(3), node.input(2),
                         node.input(5));
  if (!sums)
    return {};
  Tensor wScale = reshape(node.input(4), join(product(node.input(4).getShape()),
                                              Shape(sums.getRank() - 2, 1)));
  return requantize(node, addBias(sums, node.input(8), sums.getType()),
                    node.input(1), wScale);
}

Family getQuantization() {
  constexpr llvm::StringLiteral window =
      "auto_pad dilations group kernel_shape pads strides";
  static constexpr Operator table[] = {
      {"ConvInteger", 10, 2, 4, window, convertConvInteger},
      {"DequantizeLinear", 10, 2, 3, "axis block_size output_dtype",
       convertDequantizeLinear},
      {"DynamicQuantizeLinear", 11, 1, 1, "", convertDynamicQuantizeLinear},
      {"MatMulInteger", 10, 2, 4, "", convertMatMulInteger},
      {"QLinearConv", 10, 8, 9, window, convertQLinearConv},
      {"QLinearMatMul", 10, 8, 8, "", convertQLinearMatMul},
      {"QuantizeLinear", 10, 2, 3,
       "axis block_size output_dtype precision saturate",
       convertQuantizeLinear},
  };
  return {"Quantization", table};
}

} // namespace graft::onnx
