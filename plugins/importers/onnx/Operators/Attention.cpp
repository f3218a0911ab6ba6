#include "Operators/Common.h"

#include <cmath>

namespace graft::onnx {

/// As batch, heads, length and features. One of rank 3 has the last two of the
/// heads and the features as one, and the attribute `count` says how many
/// heads.
static Tensor splitHeads(Node &node, Tensor x, StringRef count) {
  if (!node.checkRank(x, 3, 4) || x.getRank() == 4)
    return x;
  int64_t heads = node.getInt(count);
  node.check(heads > 0, "expected a positive " + count);
  return transpose(reshape(x, {x.dim(0), x.dim(1), heads, x.dim(2) / heads}),
                   {0, 2, 1, 3});
}

static Tensor joinHeadsLike(Tensor y, Tensor like) {
  if (like.getRank() == 4)
    return y;
  return reshape(transpose(y, {0, 2, 1, 3}),
                 {y.dim(0), y.dim(2), y.dim(1) * y.dim(3)});
}

/// In a shape that broadcasts to `scores`. Keys past its end are masked.
static Tensor prepareMask(Node &node, Tensor mask, ArrayRef<Extent> scores) {
  if (!mask || !node.checkRank(mask, 1, 4))
    return {};
  mask = reshape(mask, join(Shape(4 - mask.getRank(), 1), mask.getShape()));
  if (node.getOpset() >= 24)
    mask =
        pad(mask, Shape(4, 0), {0, 0, 0, max(scores[4] - mask.dim(3), 0)},
            mask.getType() == DataType::Bool ? 0 : getLowest(mask.getType()));
  Shape heads = mask.dim(1) == 1 ? Shape{1, 1} : Shape(scores.slice(1, 2));
  return reshape(mask, join(mask.dim(0), heads, mask.dim(2), mask.dim(3)));
}

static Tensor convertAttention(Node &node) {
  Tensor q = splitHeads(node, node.input(0), "q_num_heads");
  Tensor k = splitHeads(node, node.input(1), "kv_num_heads");
  Tensor v = splitHeads(node, node.input(2), "kv_num_heads");
  Extent numPast = node.input(4) ? node.input(4).dim(2) : 0;
  if (node.input(4))
    k = concat({node.input(4), k}, 2);
  if (node.input(5))
    v = concat({node.input(5), v}, 2);
  node.setOutput(1, k);
  node.setOutput(2, v);

  // The heads that share keys and values are a dimension of their own.
  DataType type = q.getType();
  Extent batch = q.dim(0), numHeads = q.dim(1), shared = k.dim(1);
  Extent length = q.dim(2), depth = q.dim(3), numKeys = k.dim(2);
  Shape rows = {batch, shared, numHeads / shared, length};
  Shape shape = join(rows, numKeys);
  q = reshape(q, join(rows, depth));
  k = expectShape(k, {batch, shared, numKeys, depth});
  v = expectShape(v, {batch, shared, numKeys, v.dim(3)});
  Tensor mask = prepareMask(node, node.input(3), shape);
  Tensor products =
      reduce(node, Combiner::Sum, join(shape, depth), axesIn(0, 5), [&] {
        Scalar left = readFactor(q, {0, 1, 2, 3, 5});
        return left * readFactor(k, {0, 1, 4, 5});
      });

  // The steps are numbered as qk_matmul_output_mode is.
  double cap = node.getFloat("softcap", 0);
  auto getScores = [&](int64_t lastStep) {
    return compute(node, shape, [&] {
      Scalar x = products.read();
      x = x * (node.has("scale") ? Scalar(node.getFloat("scale"))
               : depth.isStatic()
                   ? Scalar(1 / std::sqrt(depth.getStatic()))
                   : 1 / sqrt(constant(node, x.getType(), depth)));
      if (lastStep == 0)
        return x;
      bool isBool = mask.getType() == DataType::Bool;
      if (mask && !isBool)
        x = x + mask.read().to(x.getType());
      if (cap > 0 && lastStep > 1)
        x = tanh(x / cap) * cap;
      if (isBool)
        x = select(mask.read(), x, -HUGE_VAL);
      if (node.getFlag("is_causal")) {
        Scalar key = index(node, 4);
        x = select(key <= index(node, 3) + numPast, x, -HUGE_VAL);
      }
      if (Tensor lengths = node.input(6)) {
        Scalar end = readAlong(lengths, 0).to(DataType::Index);
        x = select(index(node, 4) < end, x, -HUGE_VAL);
      }
      return x;
    });
  };
  Tensor scores = getScores(2);
  if (node.getType("softmax_precision", type) == DataType::Double)
    scores = scores.to(DataType::Double);
  Tensor weights = softmax(scores, 4).to(type);
  if (int64_t mode = node.getInt("qk_matmul_output_mode", 0); node.wants(3)) {
    node.check(mode >= 0 && mode <= 3, "unknown qk_matmul_output_mode");
    node.setOutput(3, reshape(mode == 3 ? weights : getScores(mode).to(type),
                              {batch, numHeads, length, numKeys}));
  }
  Tensor y = reduce(
      node, Combiner::Sum, join(rows, v.dim(3), numKeys), axesIn(0, 5), [&] {
        Scalar left = readFactor(weights, {0, 1, 2, 3, 5});
        return left * readFactor(v, {0, 1, 5, 4}).to(left.getType());
      });
  return joinHeadsLike(reshape(y.to(type), {batch, numHeads, length, v.dim(3)}),
                       node.input(0));
}

static Tensor convertRotaryEmbedding(Node &node) {
  Tensor x = splitHeads(node, node.input(0), "num_heads");
  Tensor positions = node.input(3);
  int64_t given = node.getInt("rotary_embedding_dim", 0);
  Extent half = (given ? given : x.dim(3)) / 2;
  bool isInterleaved = node.getFlag("interleaved");
  Tensor first = sliceAxis(x, 3, 0, half, isInterleaved ? 2 : 1);
  Tensor second =
      sliceAxis(x, 3, isInterleaved ? 1 : half, half, isInterleaved ? 2 : 1);
  if (positions)
    for (Tensor table : {node.input(1), node.input(2)})
      checkIndices(node, positions, table.dim(0));
  auto readTable = [&](Tensor table) {
    node.check(1 - isLess(table.dim(-1), half), "the caches are too narrow");
    if (!positions)
      return sliceAxis(table, 2, 0, half).read({0, 2, 3}).widen();
    Scalar row = toIndex(positions.read({0, 2}), table.dim(0));
    return table.extract({row, index(node, 3)}).widen();
  };
  Tensors parts;
  for (bool isSecond : {false, true})
    parts.push_back(map(first, [&] {
      Scalar a = first.read().widen(), b = second.read().widen();
      Scalar cosine = readTable(node.input(1)), sine = readTable(node.input(2));
      Scalar left = a * (isSecond ? sine : cosine);
      return (isSecond ? left + b * cosine : left - b * sine).to(x.getType());
    }));
  if (isInterleaved)
    parts = {
        reshape(concat({unsqueeze(parts[0], 4), unsqueeze(parts[1], 4)}, 4),
                withExtent(x, 3, 2 * half))};
  parts.push_back(sliceAxis(x, 3, 2 * half, x.dim(3) - 2 * half));
  return joinHeadsLike(concat(parts, 3), node.input(0));
}

Family getAttention() {
  static constexpr Operator table[] = {
      {"Attention", 23, 3, 7,
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap "
       "softmax_precision",
       convertAttention,
       "A key that `is_causal`, a `bool` mask or a length hides stays hidden "
       "after `softcap`."},
      {"RotaryEmbedding", 23, 3, 4,
       "interleaved num_heads rotary_embedding_dim", convertRotaryEmbedding},
  };
  return {"Attention", table};
}

} // namespace graft::onnx
