#include "Operators/Window.h"

namespace graft::onnx {

/// 1 after an error.
static int64_t getGroups(Node &node, Extent divided) {
  int64_t groups = node.getInt("group", 1);
  return node.check(
             groups > 0 && groups <= INT32_MAX &&
                 (!divided.isStatic() || divided.getStatic() % groups == 0),
             "cannot make " + Twine(groups) + " groups of " + toString(divided))
             ? groups
             : 1;
}

Tensor convolve(Node &node, Tensor x, Tensor w, Tensor xZero, Tensor wZero) {
  int64_t groups = getGroups(node, w.dim(0));
  if (!node.checkRank(x, 3) || !node.checkRank(w, x.getRank(), x.getRank()))
    return {};
  std::optional<Window> window = Window::slide(node, x.getShape().drop_front(2),
                                               w.getShape().drop_front(2));
  Extent batch = x.dim(0), filters = w.dim(0) / groups, channels = w.dim(1);
  if (!node.check(isEqual(x.dim(1), channels * groups),
                  "filters of " + toString(w.getShape()) + " in " +
                      Twine(groups) + " groups do not fit an image of " +
                      toString(x.getShape())))
    return {};
  x = window->pad(x, xZero ? xZero.item() : 0);
  if (!x)
    return {};
  const Shape &output = window->output, &kernel = window->kernel;
  int64_t n = window->getRank();
  auto sum = [&](const Shape &loops, const Axes &kept, const Subscripts &xAt,
                 const Subscripts &wAt) {
    return reduce(node, Combiner::Sum, loops, kept, [&] {
      Scalar left = readFactor(x, xAt, xZero);
      return left * readFactor(w, wAt, wZero,
                               ArrayRef(wAt).take_front(wZero.getRank()));
    });
  };

  // The loops are in the order of Linalg's named convolutions.
  if (groups == 1)
    return sum(join(batch, filters, output, channels, kernel), axesIn(0, n + 2),
               join<Subscripts>(0, n + 2, window->getSubscripts(2, n + 3)),
               join<Subscripts>(1, loopsIn(n + 2, 2 * n + 3)));
  if (filters == 1 && channels == 1) {
    w = reshape(w, join(groups, kernel));
    return sum(join(batch, output, groups, kernel),
               join<Axes>(0, n + 1, axesIn(1, n + 1)),
               join<Subscripts>(0, n + 1, window->getSubscripts(1, n + 2)),
               loopsIn(n + 1, 2 * n + 2));
  }
  x = reshape(x, join(batch, groups, channels, x.getShape().drop_front(2)));
  w = reshape(w, join(groups, filters, channels, kernel));
  if (product(wZero.getShape()) != 1)
    wZero = reshape(wZero, {groups, filters});
  return reshape(
      sum(join(batch, groups, filters, output, channels, kernel),
          axesIn(0, n + 3),
          join<Subscripts>(0, 1, n + 3, window->getSubscripts(3, n + 4)),
          join<Subscripts>(1, 2, loopsIn(n + 3, 2 * n + 4))),
      join(batch, filters * groups, output));
}

static Tensor convertConv(Node &node) {
  Tensor x = node.input(0);
  return addBias(convolve(node, x, node.input(1)), node.input(2), x.getType());
}

/// Adds overlapping windows into an image. `windows` has the batch, the
/// channels, the dimensions of a window, and those of its position.
static Tensor addWindows(Node &node, Tensor windows, const Window &window,
                         ArrayRef<Extent> image) {
  int64_t n = window.getRank();
  // Without dilation, only every stride-th element of a window can reach a
  // point.
  Shape steps;
  for (int64_t dim : llvm::seq(n))
    steps.push_back(window.dilations[dim] == 1
                        ? ceilDiv(window.kernel[dim], window.strides[dim])
                        : window.kernel[dim]);
  Shape loops = join(windows.dim(0), windows.dim(1), image, steps);
  return reduce(node, Combiner::Sum, loops, axesIn(0, n + 2), [&] {
    Scalars within = indices(node, 0, 2), position;
    Scalar isCovered = constant(node, DataType::Bool, 1);
    for (int64_t dim : llvm::seq(n)) {
      int64_t stride = window.strides[dim];
      Scalar point = index(node, 2 + dim) + window.low[dim];
      Scalar k = index(node, n + 2 + dim);
      if (window.dilations[dim] == 1)
        k = k * stride + max(point, 0) % stride;
      Scalar start = point - k * window.dilations[dim];
      within.push_back(min(k, window.kernel[dim] - 1));
      position.push_back(
          clamp(start / stride, 0, windows.dim(n + 2 + dim) - 1));
      isCovered = isCovered & (k == within.back());
      isCovered = isCovered & (position.back() * stride == start);
    }
    return select(isCovered,
                  windows.extract(join<Scalars>(within, position)).widen(), 0);
  });
}

static Tensor convertConvTranspose(Node &node) {
  Tensor x = node.input(0), w = node.input(1);
  int64_t groups = getGroups(node, w.dim(0)), n = x.getRank() - 2;
  if (!node.checkRank(x, 3) || !node.checkRank(w, n + 2, n + 2))
    return {};
  std::optional<Window> window = Window::read(node, w.getShape().drop_front(2));
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  Axes extra = getSizes(node, "output_padding", n, 0);
  Axes given = node.getInts("output_shape");
  if (!node.check(given.empty() || std::ssize(given) == n ||
                      std::ssize(given) == n + 2,
                  "expected an extent of output_shape for each spatial axis"))
    return {};
  Shape input(x.getShape().drop_front(2)), image;
  for (int64_t dim : llvm::seq(n)) {
    Extent stride = window->strides[dim], &low = window->low[dim];
    Extent full = (input[dim] - 1) * stride + window->getSpan(dim) + extra[dim];
    if (given.empty() && !mode.starts_with("SAME")) {
      image.push_back(full - low - window->high[dim]);
      continue;
    }
    image.push_back(given.empty() ? input[dim] * stride
                                  : ArrayRef(given).take_back(n)[dim]);
    Extent total = max(full - image.back(), 0);
    low = (mode == "SAME_UPPER" ? total : total + 1) / 2;
  }

  Extent batch = x.dim(0), channels = w.dim(0) / groups, filters = w.dim(1);
  const Shape &kernel = window->kernel;
  Tensor xs = reshape(expectShape(x, join(batch, w.dim(0), input)),
                      join(batch, groups, channels, input));
  Tensor ws = reshape(w, join(groups, channels, filters, kernel));
  int64_t depth = 2 * n + 3;
  Tensor windows = reduce(
      node, Combiner::Sum,
      join(batch, groups, filters, kernel, input, channels), axesIn(0, depth),
      [&] {
        Scalar left =
            readFactor(ws, join<Subscripts>(1, depth, loopsIn(2, n + 3)));
        return left * readFactor(xs, join<Subscripts>(0, 1, depth,
                                                      loopsIn(n + 3, depth)));
      });
  windows = reshape(windows, join(batch, filters * groups, kernel, input));
  return addBias(addWindows(node, windows, *window, image), node.input(2),
                 x.getType());
}

static Tensor convertCol2Im(Node &node) {
  Tensor x = node.input(0);
  Shape image = toExtents(node.input(1));
  std::optional<Window> window =
      Window::slide(node, image, toExtents(node.input(2)));
  if (!node.checkRank(x, 3, 3))
    return {};
  Extent size = product(window->kernel), channels = x.dim(1) / size;
  Tensor windows = reshape(
      expectShape(x, {x.dim(0), channels * size, product(window->output)}),
      join(x.dim(0), channels, window->kernel, window->output));
  return addWindows(node, windows, *window, image).to(x.getType());
}

Family getConvolutions() {
  static constexpr Operator table[] = {
      {"Col2Im", 18, 3, 3, "dilations pads strides", convertCol2Im},
      {"Conv", 1, 2, 3, "auto_pad dilations group kernel_shape pads strides",
       convertConv},
      {"ConvTranspose", 1, 2, 3,
       "auto_pad dilations group kernel_shape output_padding output_shape pads "
       "strides",
       convertConvTranspose},
  };
  return {"Convolutions", table};
}

} // namespace graft::onnx
