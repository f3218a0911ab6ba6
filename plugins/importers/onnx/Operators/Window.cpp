#include "Operators/Window.h"

namespace graft::onnx {

Axes getSizes(Node &node, StringRef name, size_t count, int64_t least) {
  Axes sizes = node.getInts(name);
  bool fits = sizes.size() == count && llvm::all_of(sizes, [&](int64_t size) {
                return size >= least && size <= INT32_MAX;
              });
  if (!fits && !sizes.empty())
    node.fail("expected " + Twine(count) + " " + name + " from " +
              Twine(least) + " to 2^31 - 1, got " + toString(join(sizes)));
  return fits ? sizes : Axes(count, least);
}

std::optional<Window> Window::read(Node &node, ArrayRef<Extent> kernel) {
  size_t rank = kernel.size();
  Shape pads = join(getSizes(node, "pads", 2 * rank, 0));
  Window window{Shape(kernel),
                getSizes(node, "strides", rank, 1),
                getSizes(node, "dilations", rank, 1),
                Shape(ArrayRef(pads).take_front(rank)),
                Shape(ArrayRef(pads).take_back(rank)),
                Shape(rank, 0),
                {}};
  Shape declared = join(node.getInts("kernel_shape"));
  node.check(declared.empty() || declared == window.kernel || !isStatic(kernel),
             "the kernel_shape " + toString(declared) + " is not " +
                 toString(kernel));
  for (Extent extent : kernel)
    node.check(!extent.isStatic() ||
                   (extent.getStatic() > 0 && extent.getStatic() <= INT32_MAX),
               "expected a kernel of extents from 1 to 2^31 - 1, got " +
                   toString(kernel));
  return node.hasFailed() ? std::nullopt : std::optional(window);
}

std::optional<Window> Window::slide(Node &node, ArrayRef<Extent> image,
                                    ArrayRef<Extent> kernel) {
  std::optional<Window> window = read(node, kernel);
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (!node.check(image.size() == kernel.size(),
                  "a kernel of " + toString(kernel) +
                      " does not fit an image of " + toString(image)))
    return std::nullopt;
  for (auto [dim, extent] : llvm::enumerate(image)) {
    Extent &low = window->low[dim], &high = window->high[dim];
    Extent stride = window->strides[dim], span = window->getSpan(dim);
    if (mode.starts_with("SAME")) {
      Extent total =
          max((ceilDiv(extent, stride) - 1) * stride + span - extent, 0);
      low = (mode == "SAME_UPPER" ? total : total + 1) / 2;
      high = total - low;
    } else if (mode == "VALID") {
      low = high = 0;
    }
    Extent padded = extent + low + high;
    Extent count = (padded - span + stride) / stride;
    if (mode == "NOTSET" && node.getFlag("ceil_mode") && stride != 1) {
      // The last window must start before the padding at the end.
      count = min(ceilDiv(padded - span + stride, stride),
                  ceilDiv(extent + low, stride));
      window->overhang[dim] = max((count - 1) * stride + span - padded, 0);
    }
    if (count.isStatic() && count.getStatic() <= 0 && extent != 0)
      node.fail("a window of " + toString(kernel) +
                " is larger than the padded image of " + toString(image));
    window->output.push_back(count);
  }
  return node.hasFailed() ? std::nullopt : window;
}

Tensor Window::pad(Tensor x, Scalar value) const {
  Shape after = {0, 0};
  for (auto [amount, more] : llvm::zip(high, overhang))
    after.push_back(amount + more);
  return onnx::pad(x, join(0, 0, low), after, value);
}

Subscripts Window::getSubscripts(int64_t firstOutput,
                                 int64_t firstKernel) const {
  Subscripts at;
  for (int64_t dim : llvm::seq(getRank()))
    at.emplace_back(firstOutput + dim, strides[dim], firstKernel + dim,
                    dilations[dim]);
  return at;
}

} // namespace graft::onnx
