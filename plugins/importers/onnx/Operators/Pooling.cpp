#include "Operators/Window.h"

namespace graft::onnx {

static std::optional<Window> getWindow(Node &node) {
  Tensor x = node.input(0);
  if (!node.checkRank(x, 3))
    return std::nullopt;
  return Window::slide(node, x.getShape().drop_front(2),
                       join(node.getInts("kernel_shape")));
}

/// Combines `term` of the elements in each window of `padded`.
static Tensor pool(Node &node, Combiner combiner, const Window &window,
                   Tensor padded, function_ref<Scalar(Scalar)> term) {
  int64_t rank = window.getRank() + 2;
  return reduce(
      node, combiner,
      join(padded.dim(0), padded.dim(1), window.output, window.kernel),
      axesIn(0, rank), [&] {
        return term(
            padded.read(join<Subscripts>(0, 1, window.getSubscripts(2, rank))));
      });
}

/// Where in the flat input the first maximum of each window is.
static Tensor findMaxima(Node &node, const Window &window, Tensor padded,
                         Tensor maxima) {
  Tensor x = node.input(0);
  int64_t n = window.getRank();
  Shape image(x.getShape().drop_front(2));
  Tensor flat = pool(node, Combiner::Min, window, padded, [&](Scalar value) {
    Scalar isMaximum = value == maxima.read(loopsIn(0, n + 2));
    if (isFloat(x.getType()))
      isMaximum = isMaximum | isNaN(value);
    Scalar position = index(node, 0) * x.dim(1);
    position = position + index(node, 1);
    for (int64_t dim : llvm::seq(n)) {
      Scalar at = index(node, 2 + dim) * window.strides[dim] - window.low[dim];
      at = at + index(node, n + 2 + dim) * window.dilations[dim];
      isMaximum = isMaximum & (at == clamp(at, 0, image[dim] - 1));
      position = position * image[dim] + at;
    }
    return select(isMaximum, position.to(DataType::Int64), INT64_MAX);
  });
  if (!node.getFlag("storage_order"))
    return flat;
  return map(flat, [&] {
    Scalar rest = flat.read(), turned = constant(node, DataType::Int64, 0);
    for (Extent extent : llvm::reverse(image)) {
      turned = turned * extent;
      turned = turned + rest % max(extent, 1);
      rest = rest / max(extent, 1);
    }
    return rest * product(image) + turned;
  });
}

static Tensor convertMaxPool(Node &node) {
  std::optional<Window> window = getWindow(node);
  if (!window)
    return {};
  Tensor padded =
      window->pad(node.input(0), getLowest(node.input(0).getType()));
  Tensor maxima =
      pool(node, Combiner::Max, *window, padded, [](Scalar x) { return x; });
  if (node.wants(1))
    node.setOutput(1, findMaxima(node, *window, padded, maxima));
  return maxima;
}

static Tensor convertAveragePool(Node &node) {
  Tensor x = node.input(0);
  std::optional<Window> window = getWindow(node);
  if (!window)
    return {};
  auto widen = [](Scalar value) { return value.widen(); };
  Tensor sums = pool(node, Combiner::Sum, *window, window->pad(x, 0), widen);

  // The divisors are the sums of an image of ones.
  Shape image = join(1, 1, x.getShape().drop_front(2));
  if (node.getFlag("count_include_pad"))
    for (int64_t dim : llvm::seq(window->getRank()))
      image[dim + 2] = image[dim + 2] + std::exchange(window->low[dim], 0) +
                       std::exchange(window->high[dim], 0);
  Tensor ones = onnx::fill(image, constant(node, sums.getType(), 1));
  Tensor padded = window->pad(ones, 0);
  Tensor counts = padded == ones
                      ? Tensor()
                      : pool(node, Combiner::Sum, *window, padded, widen);
  return map(sums, [&] {
    Scalar sum = sums.read();
    return (sum / (counts ? counts.read() : Scalar(product(window->kernel))))
        .to(x.getType());
  });
}

/// The p-norm, of the sums that `sum` makes of a term.
static Tensor getNorm(Node &node,
                      function_ref<Tensor(function_ref<Scalar(Scalar)>)> sum) {
  int64_t p = node.getInt("p", 2);
  node.check(p > 0, "expected a positive p");
  Tensor sums = sum([&](Scalar given) {
    Scalar x = given.widen();
    return p == 1 ? abs(x) : p == 2 ? x * x : pow(abs(x), p);
  });
  return map(sums, [&] {
    Scalar x = sums.read();
    return (p == 1   ? x
            : p == 2 ? sqrt(x)
                     : pow(x, 1 / static_cast<double>(p)))
        .to(node.input(0).getType());
  });
}

static Tensor convertLpPool(Node &node) {
  std::optional<Window> window = getWindow(node);
  if (!window)
    return {};
  return getNorm(node, [&](function_ref<Scalar(Scalar)> term) {
    return pool(node, Combiner::Sum, *window, window->pad(node.input(0), 0),
                term);
  });
}

static Tensor poolImage(Node &node, Combiner combiner,
                        function_ref<Scalar(Scalar)> term) {
  Tensor x = node.input(0);
  node.checkRank(x, 2);
  return reduceAxes(node, combiner, x, axesIn(2, x.getRank()),
                    [&] { return term(x.read()); });
}

template <auto Convert>
static Tensor global(Node &node) {
  Tensor x = node.input(0);
  return keepAxes(Convert(node), x, axesIn(2, x.getRank()));
}

static Tensor averageImage(Node &node) {
  Tensor x = node.input(0);
  Tensor sums =
      poolImage(node, Combiner::Sum, [](Scalar v) { return v.widen(); });
  Extent count = product(getExtents(x, axesIn(2, x.getRank())));
  return map(sums, [&] { return (sums.read() / count).to(x.getType()); });
}

static Tensor findImageMaximum(Node &node) {
  return poolImage(node, Combiner::Max, [](Scalar x) { return x; });
}

static Tensor getImageNorm(Node &node) {
  return getNorm(node, [&](function_ref<Scalar(Scalar)> term) {
    return poolImage(node, Combiner::Sum, term);
  });
}

static Tensor convertMaxUnpool(Node &node) {
  Tensor x = node.input(0);
  std::optional<Window> window =
      Window::read(node, join(node.getInts("kernel_shape")));
  if (!window ||
      !node.checkRank(x, window->getRank() + 2, window->getRank() + 2))
    return {};
  Shape shape = {x.dim(0), x.dim(1)};
  for (int64_t dim : llvm::seq(window->getRank()))
    shape.push_back((x.dim(dim + 2) - 1) * window->strides[dim] +
                    window->kernel[dim] - window->low[dim] - window->high[dim]);
  if (node.input(2))
    shape = toExtents(node.input(2));
  Tensor positions = expectShape(node.input(1), x.getShape());
  Extent size = product(shape);
  if (!checkIndices(node, positions, size))
    return {};
  Tensor flat =
      updateEach(node, onnx::fill(size, constant(node, x.getType(), 0)),
                 x.getShape(), [&](ArrayRef<Scalar> point, Tensor result) {
                   Scalar at = toIndex(positions.extract(point), size);
                   return insert(x.extract(point), result, at);
                 });
  return reshape(flat, shape);
}

Family getPooling() {
  static constexpr Operator table[] = {
      {"AveragePool", 1, 1, 1,
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads "
       "strides",
       convertAveragePool},
      {"GlobalAveragePool", 1, 1, 1, "", global<averageImage>},
      {"GlobalLpPool", 1, 1, 1, "p", global<getImageNorm>},
      {"GlobalMaxPool", 1, 1, 1, "", global<findImageMaximum>},
      {"LpPool", 1, 1, 1,
       "auto_pad ceil_mode dilations kernel_shape p pads strides",
       convertLpPool},
      {"MaxPool", 1, 1, 1,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
       convertMaxPool},
      {"MaxUnpool", 9, 2, 3, "kernel_shape pads strides", convertMaxUnpool,
       "The indices are into `output_shape`, as in ONNX Runtime."},
  };
  return {"Pooling", table};
}

} // namespace graft::onnx
