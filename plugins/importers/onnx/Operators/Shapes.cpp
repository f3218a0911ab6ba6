// Operators that keep the elements, and rearrange or repeat them.

#include "Operators/Common.h"

namespace graft::onnx {

static Tensor convertReshape(Node &node) {
  Tensor x = node.input(0);
  Shape shape = toExtents(node.input(1));
  if (!node.check(llvm::count(shape, Extent(-1)) <= 1,
                  "the shape " + toString(shape) + " has -1 more than once"))
    return {};
  // An extent that comes from a shape is taken as it is, even if it is 0.
  Shape isInferred;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    bool mayCopy =
        !node.getFlag("allowzero") && (extent == 0 || !extent.isNonNegative());
    isInferred.push_back(isEqual(extent, -1));
    if (mayCopy && static_cast<int64_t>(axis) < x.getRank())
      extent = select(extent, extent, x.dim(axis));
    extent = select(isInferred.back(), 1, extent);
  }
  Extent rest = product(x.getShape()) / product(shape);
  for (auto [extent, infers] : llvm::zip(shape, isInferred))
    extent = select(infers, rest, extent);
  return reshape(x, shape);
}

static Tensor convertFlatten(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.getInt("axis", 1);
  if (axis != x.getRank())
    axis = node.toAxis(axis, x.getRank());
  return reshape(x, {product(x.getShape().take_front(axis)),
                     product(x.getShape().drop_front(axis))});
}

static Tensor convertSqueeze(Node &node) {
  Tensor x = node.input(0);
  Axes axes =
      node.toAxes(node.getList("axes", 1).value_or(Axes()), x.getRank());
  Shape shape(x.getShape());
  for (int64_t axis : axes)
    shape[axis] = 1;
  if (axes.empty())
    for (auto [axis, extent] : llvm::enumerate(shape)) {
      if (extent == 1)
        axes.push_back(axis);
      else
        node.check(1 - isEqual(extent, 1),
                   "a Squeeze without axes meets a dynamic extent of 1");
    }
  return reshape(expectShape(x, shape),
                 getExtents(x, getOtherAxes(x.getRank(), axes)));
}

static Tensor convertUnsqueeze(Node &node) {
  Tensor x = node.input(0);
  std::optional<Axes> given = node.getList("axes", 1);
  if (!node.check(given.has_value(), "the axes are missing"))
    return {};
  Axes axes = node.toAxes(*given, x.getRank() + std::ssize(*given));
  llvm::sort(axes);
  Shape shape(x.getShape());
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

static Tensor convertTranspose(Node &node) {
  Tensor x = node.input(0);
  Axes all = axesIn(0, x.getRank());
  return transpose(x, node.has("perm") ? node.getInts("perm")
                                       : join<Axes>(llvm::reverse(all)));
}

static Tensor convertExpand(Node &node) {
  Tensor x = node.input(0);
  Shape wanted = toExtents(node.input(1));
  Shape shape = broadcastShapes(node, x.getShape(), wanted);
  // Reading `x` checks its extents, but nothing else would check these.
  for (auto [extent, asked] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(wanted))) {
    if (asked == 1 || asked == extent)
      continue;
    extent = select(isEqual(extent, 1), asked, extent);
    node.check(max(isEqual(asked, 1), isEqual(asked, extent)),
               "cannot expand " + toString(x.getShape()) + " to " +
                   toString(wanted));
  }
  return broadcast(x, shape);
}

static Tensor convertTile(Node &node) {
  Tensor x = node.input(0);
  Shape repeats = toExtents(node.input(1)), loops, shape;
  if (!node.check(std::ssize(repeats) == x.getRank(),
                  "expected " + Twine(x.getRank()) + " repeats, got " +
                      Twine(repeats.size())))
    return {};
  Subscripts at;
  for (auto [times, extent] : llvm::zip(repeats, x.getShape())) {
    if (times != 1)
      loops.push_back(times);
    at.emplace_back(loops.size());
    loops.push_back(extent);
    shape.push_back(times * extent);
  }
  return reshape(compute(node, loops, [&] { return x.read(at); }), shape);
}

/// Nothing after an error.
static std::optional<int64_t> getBlockSize(Node &node) {
  int64_t size = node.getInt("blocksize");
  node.check(size > 0 && size <= INT32_MAX, "expected a positive blocksize");
  return node.checkRank(node.input(0), 4, 4) ? std::optional(size)
                                             : std::nullopt;
}

static Tensor convertDepthToSpace(Node &node) {
  Tensor x = node.input(0);
  std::optional<int64_t> size = getBlockSize(node);
  if (!size)
    return {};
  Extent b = *size, n = x.dim(0), c = x.dim(1) / (b * b), h = x.dim(2),
         w = x.dim(3);
  x = node.getChoice("mode", {"DCR", "CRD"}) == "DCR"
          ? transpose(reshape(x, {n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
          : transpose(reshape(x, {n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  return reshape(x, {n, c, h * b, w * b});
}

static Tensor convertSpaceToDepth(Node &node) {
  Tensor x = node.input(0);
  std::optional<int64_t> size = getBlockSize(node);
  if (!size)
    return {};
  Extent b = *size, n = x.dim(0), c = x.dim(1), h = x.dim(2) / b,
         w = x.dim(3) / b;
  x = transpose(reshape(x, {n, c, h, b, w, b}), {0, 3, 5, 1, 2, 4});
  return reshape(x, {n, c * b * b, h, w});
}

Family getShapes() {
  static constexpr Operator table[] = {
      {"DepthToSpace", 1, 1, 1, "blocksize mode", convertDepthToSpace},
      {"Expand", 8, 2, 2, "", convertExpand},
      {"Flatten", 1, 1, 1, "axis", convertFlatten},
      {"Identity", 1, 1, 1, "", [](Node &node) { return node.input(0); }},
      {"Reshape", 1, 2, 2, "allowzero", convertReshape},
      {"SpaceToDepth", 1, 1, 1, "blocksize", convertSpaceToDepth},
      {"Squeeze", 1, 1, 2, "axes", convertSqueeze,
       "Without `axes`, a dynamic extent must not be 1."},
      {"Tile", 1, 2, 2, "", convertTile},
      {"Transpose", 1, 1, 1, "perm", convertTranspose},
      {"Unsqueeze", 1, 1, 2, "axes", convertUnsqueeze},
  };
  return {"Shapes", table};
}

} // namespace graft::onnx
