// Operators whose results have as many elements as the data selects.

#include "Operators/Common.h"

#include <cmath>

namespace graft::onnx {

/// The positions in the flat `x` of the elements that are not zero.
static Tensor findNonZero(Node &node, Tensor x) {
  Extent size = product(x.getShape());
  Tensor flags = reshape(x.to(DataType::Bool), size);
  if (std::optional<Shape> known = flags.getIntegers();
      known && isStatic(*known)) {
    Shape positions;
    for (auto [i, flag] : llvm::enumerate(*known))
      if (flag != 0)
        positions.push_back(i);
    return fromExtents(node, DataType::Int64, Extent(positions.size()),
                       positions);
  }
  // Each element is written to the next free place, which only a true one
  // keeps.
  Scalar zero = constant(node, DataType::Int64, 0);
  Tensors found = forLoop(
      node, size, {fill(size + 1, zero), fill({}, zero)},
      [&](Extent at, ArrayRef<Tensor> carried) {
        Scalar count = carried[1].item();
        Scalar flag = flags.extract(Scalar(at)).to(DataType::Int64);
        return Tensors{insert(at, carried[0], count.to(DataType::Index)),
                       insert(count + flag, carried[1], {})};
      });
  return sliceAxis(found[0], 0, 0, toExtent(found[1].item()));
}

static Tensor convertNonZero(Node &node) {
  Tensor x = node.input(0), flat = findNonZero(node, x);
  Tensors rows;
  for (int64_t axis : llvm::seq(x.getRank())) {
    Extent stride = max(product(x.getShape().drop_front(axis + 1)), 1);
    rows.push_back(compute(node, {1, flat.dim(0)}, [&] {
      return flat.read() / stride % max(x.dim(axis), 1);
    }));
  }
  return rows.empty()
             ? fill({0, flat.dim(0)}, constant(node, DataType::Int64, 0))
             : concat(rows, 0);
}

static Tensor convertCompress(Node &node) {
  Tensor x = node.input(0), flags = node.input(1);
  if (!node.has("axis"))
    x = reshape(x, product(x.getShape()));
  int64_t axis = node.getAxis(x, 0);
  node.checkRank(flags, 1, 1);
  flags = sliceAxis(flags, 0, 0, min(flags.dim(0), x.dim(axis)));
  Tensor positions = findNonZero(node, flags);
  return compute(node, withExtent(x, axis, positions.dim(0)), [&] {
    Scalars at = indices(node, 0, x.getRank());
    at[axis] = readAlong(positions, axis).to(DataType::Index);
    return x.extract(at);
  });
}

/// In a body whose loop 0 is the batch: the intersection of two boxes, over
/// their union.
static Scalar getOverlap(Node &node, Tensor boxes, Scalar a, Scalar b) {
  Scalar batch = index(node, 0), areaOfA = 1, areaOfB = 1, shared = 1;
  for (int dim : {0, 1}) {
    auto getEnds = [&](Scalar box) {
      Scalar first = boxes.extract({batch, box, dim});
      Scalar second = boxes.extract({batch, box, dim + 2});
      if (node.getFlag("center_point_box"))
        return std::pair{first - second / 2, first + second / 2};
      return std::pair{min(first, second), max(first, second)};
    };
    auto [lowA, highA] = getEnds(a);
    auto [lowB, highB] = getEnds(b);
    areaOfA = areaOfA * (highA - lowA);
    areaOfB = areaOfB * (highB - lowB);
    Scalar high = min(highA, highB);
    shared = shared * max(high - max(lowA, lowB), 0);
  }
  return shared / (areaOfA + areaOfB - shared);
}

/// Each step takes the best box that is left of every class, and drops those
/// that overlap it. A box that is dropped has a score of minus infinity.
static Tensor convertNonMaxSuppression(Node &node) {
  Tensor scores = node.input(1), limit = node.input(2);
  Tensor overlap = node.input(3), threshold = node.input(4);
  if (!node.checkRank(scores, 3, 3))
    return {};
  Extent numClasses = scores.dim(1), numBoxes = scores.dim(2);
  Tensor boxes = expectShape(node.input(0), {scores.dim(0), numBoxes, 4});
  Extent count = min(max(limit ? toExtent(limit.item()) : 0, 0), numBoxes);
  Tensor candidates = map(scores, [&] {
    Scalar score = scores.read();
    return select(score > (threshold ? threshold.item() : -HUGE_VAL), score,
                  -HUGE_VAL);
  });
  auto step = [&](Extent, ArrayRef<Tensor> carried) {
    Tensor left = carried.front();
    Tensor best = findExtreme(node, Combiner::Max, left, 2, false);
    auto getBest = [&] { return best.read({0, 1}).to(DataType::Index); };
    Tensor next = map(left, [&] {
      Scalar box = index(node, 2), chosen = getBest();
      Scalar ratio = getOverlap(node, boxes, box, chosen);
      Scalar isDropped = ratio > (overlap ? overlap.item() : 0);
      isDropped = isDropped | (box == chosen);
      return select(isDropped, -HUGE_VAL, left.read());
    });
    Tensor taken = map(best, [&] {
      Scalar chosen = getBest();
      Scalar score = left.extract(join<Scalars>(indices(node, 0, 2), chosen));
      return select(score > -HUGE_VAL, best.read(), -1);
    });
    return Tensors{next, taken};
  };
  Tensor taken = moveAxis(forLoop(node, count, candidates, step).back(), 0, 2);
  Tensor flat =
      findNonZero(node, map(taken, [&] { return taken.read() >= 0; }));
  return compute(node, {flat.dim(0), 3}, [&] {
    Scalar at = readAlong(flat, 0).to(DataType::Index), column = index(node, 1);
    Scalar row = at / max(count, 1);
    Scalar batch = row / max(numClasses, 1), label = row % max(numClasses, 1);
    Scalar box = taken.extract({batch, label, at % max(count, 1)});
    Scalar group = select(column == 0, batch, label).to(DataType::Int64);
    return select(column == 2, box, group);
  });
}

Family getSelections() {
  constexpr llvm::StringLiteral dependsOnData =
      "Its shape depends on data, which only `cpu` takes.";
  static constexpr Operator table[] = {
      {"Compress", 9, 2, 2, "axis", convertCompress, dependsOnData},
      {"NonMaxSuppression", 10, 2, 5, "center_point_box",
       convertNonMaxSuppression, dependsOnData},
      {"NonZero", 9, 1, 1, "", convertNonZero, dependsOnData},
  };
  return {"Selections", table};
}

} // namespace graft::onnx
