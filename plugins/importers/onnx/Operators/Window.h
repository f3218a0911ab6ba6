// How a window slides over an image, by the attributes that convolutions and
// pools share. An image's first two dimensions are its batch and its channels.

#ifndef GRAFT_ONNX_OPERATORS_WINDOW_H
#define GRAFT_ONNX_OPERATORS_WINDOW_H

#include "Operators/Common.h"

namespace graft::onnx {

/// Each list has an entry for each spatial dimension.
struct Window {
  /// Takes the attributes as they are, and leaves `output` empty.
  static std::optional<Window> read(Node &node, ArrayRef<Extent> kernel);
  /// Also heeds `auto_pad` and `ceil_mode`, and finds `output`.
  static std::optional<Window> slide(Node &node, ArrayRef<Extent> image,
                                     ArrayRef<Extent> kernel);

  int64_t getRank() const { return kernel.size(); }
  /// From the first element that the window reads to the last.
  Extent getSpan(size_t dim) const {
    return (kernel[dim] - 1) * dilations[dim] + 1;
  }
  /// Pads an image for every position of the window.
  Tensor pad(Tensor x, Scalar value) const;
  /// For a padded image. The loops of positions and those within the window
  /// each follow one another.
  Subscripts getSubscripts(int64_t firstOutput, int64_t firstKernel) const;

  Shape kernel;
  Axes strides, dilations;
  Shape low, high;
  /// How far the last window reaches past the padding, in `ceil_mode`.
  Shape overhang;
  Shape output;
};

/// An attribute with `count` numbers of at least `least`; all `least` if it is
/// left out or wrong.
Axes getSizes(Node &node, StringRef name, size_t count, int64_t least);

} // namespace graft::onnx

#endif // GRAFT_ONNX_OPERATORS_WINDOW_H
