// Products of matrices. A transposed or broadcast factor is read through the
// maps of the contraction.

#include "Operators/Common.h"

#include "llvm/ADT/StringExtras.h"

namespace graft::onnx {

static bool checkFactors(Node &node, Tensor a, Extent aDepth, Tensor b,
                         Extent bDepth) {
  return node.check(isEqual(aDepth, bDepth),
                    "cannot multiply " + toString(a.getShape()) + " with " +
                        toString(b.getShape()));
}

/// Gives the first dimensions of `x` the extents `loops`, unless they are 1. So
/// what only a run can tell to be broadcast is copied first.
static Tensor stretch(Tensor x, ArrayRef<Extent> loops) {
  Shape shape(x.getShape());
  for (auto [extent, loop] : llvm::zip(shape, loops))
    if (extent != 1)
      extent = loop;
  return broadcast(x, shape);
}

Tensor multiplyMatrices(Node &node, Tensor a, Tensor b, Tensor aZero,
                        Tensor bZero) {
  if (!node.checkRank(a, 1) || !node.checkRank(b, 1) ||
      !checkFactors(node, a, a.dim(-1), b, b.dim(b.getRank() > 1 ? -2 : -1)))
    return {};
  auto getBatch = [](Tensor x) {
    return x.getShape().drop_back(std::min<size_t>(x.getRank(), 2));
  };
  Shape loops = broadcastShapes(node, getBatch(a), getBatch(b));
  int64_t numBatch = std::ssize(loops);
  for (Tensor *x : {&a, &b})
    *x = stretch(*x, ArrayRef(loops).take_back(getBatch(*x).size()));
  Subscripts aAt = loopsIn(numBatch - std::ssize(getBatch(a)), numBatch);
  Subscripts bAt = loopsIn(numBatch - std::ssize(getBatch(b)), numBatch);
  int64_t depth = numBatch + (a.getRank() > 1) + (b.getRank() > 1);
  if (a.getRank() > 1) {
    aAt.emplace_back(numBatch);
    loops.push_back(a.dim(-2));
  }
  aAt.emplace_back(depth);
  bAt.emplace_back(depth);
  if (b.getRank() > 1) {
    bAt.emplace_back(depth - 1);
    loops.push_back(b.dim(-1));
  }
  loops.push_back(a.dim(-1));
  if (aZero.getRank() == 1)
    aZero = unsqueeze(aZero, 1);
  return reduce(node, Combiner::Sum, loops, axesIn(0, depth), [&] {
    Scalar left =
        readFactor(a, aAt, aZero, ArrayRef(aAt).take_back(aZero.getRank()));
    return left *
           readFactor(b, bAt, bZero, ArrayRef(bAt).take_back(bZero.getRank()));
  });
}

static Tensor convertMatMul(Node &node) {
  Tensor a = node.input(0);
  return multiplyMatrices(node, a, node.input(1)).to(a.getType());
}

static Tensor convertGemm(Node &node) {
  Tensor a = node.input(0), b = node.input(1), c = node.input(2);
  bool turnsA = node.getFlag("transA"), turnsB = node.getFlag("transB");
  double alpha = node.getFloat("alpha", 1), beta = node.getFloat("beta", 1);
  if (!node.checkRank(a, 2, 2) || !node.checkRank(b, 2, 2) ||
      !checkFactors(node, a, a.dim(!turnsA), b, b.dim(turnsB)))
    return {};
  Tensor sums =
      reduce(node, Combiner::Sum,
             {a.dim(turnsA), b.dim(!turnsB), a.dim(!turnsA)}, {0, 1}, [&] {
               Scalar left =
                   readFactor(a, turnsA ? Subscripts{2, 0} : Subscripts{0, 2});
               return left * readFactor(b, turnsB ? Subscripts{1, 2}
                                                  : Subscripts{2, 1});
             });
  bool adds = c && beta != 0;
  if (alpha == 1 && !adds)
    return sums.to(a.getType());
  bool isScaled = alpha != 1 || beta != 1;
  DataType type =
      isScaled && !isFloat(a.getType()) ? DataType::Double : sums.getType();
  auto scale = [&](Tensor x, double by) {
    return by == 1 ? x.read().to(type) : x.read().to(type) * by;
  };
  return map(sums, [&] {
    Scalar y = scale(sums, alpha);
    return (adds ? y + scale(c, beta) : y).to(a.getType());
  });
}

namespace {
/// A tensor with a label for each dimension: a letter, or for those of the
/// ellipsis a negative number, which counts from its end.
struct Labelled {
  Tensor tensor;
  Axes labels;
};
} // namespace

static Axes parseLabels(Node &node, StringRef term, int64_t numUnnamed) {
  Axes labels;
  for (bool hasEllipsis = false; !term.empty() && !node.hasFailed();) {
    if (!hasEllipsis && term.consume_front("...")) {
      hasEllipsis = true;
      labels.append(axesIn(-numUnnamed, 0));
    } else if (node.check(llvm::isAlpha(term.front()) && labels.size() < 64,
                          "cannot read the equation at " + quote(term))) {
      labels.push_back(term.front());
      term = term.drop_front();
    }
  }
  return labels;
}

/// Multiplies one or two `factors`, and sums over all labels but `kept`.
static Labelled contract(Node &node, ArrayRef<Labelled> factors,
                         const Axes &kept) {
  Axes order = kept;
  for (const Labelled &factor : factors)
    for (int64_t label : factor.labels)
      if (!llvm::is_contained(order, label))
        order.push_back(label);
  Shape loops(order.size(), 1);
  SmallVector<Subscripts, 2> at;
  for (const Labelled &factor : factors) {
    at.emplace_back();
    for (auto [label, extent] :
         llvm::zip(factor.labels, factor.tensor.getShape())) {
      size_t loop = llvm::find(order, label) - order.begin();
      loops[loop] = broadcastShapes(node, loops[loop], extent).front();
      at.back().emplace_back(loop);
    }
  }
  Tensors inputs;
  for (const Labelled &factor : factors)
    inputs.push_back(stretch(
        factor.tensor, llvm::map_to_vector(factor.labels, [&](int64_t label) {
          return loops[llvm::find(order, label) - order.begin()];
        })));
  auto term = [&] {
    Scalar first = readFactor(inputs[0], at[0]);
    return at.size() == 1 ? first : first * readFactor(inputs[1], at[1]);
  };
  return {order.size() == kept.size() ? compute(node, loops, term)
                                      : reduce(node, Combiner::Sum, loops,
                                               axesIn(0, kept.size()), term),
          kept};
}

static Tensor convertEinsum(Node &node) {
  std::string equation = node.getString("equation").str();
  llvm::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (!node.check(terms.size() == node.getInputs().size() && terms.size() <= 64,
                  "expected a term for each of at most 64 inputs in " +
                      quote(equation)))
    return {};
  SmallVector<Labelled> factors;
  Axes all;
  int64_t widest = 0;
  for (auto [term, x] : llvm::zip(terms, node.getInputs())) {
    int64_t numUnnamed = x.getRank() - llvm::count_if(term, llvm::isAlpha);
    factors.push_back({x, parseLabels(node, term, numUnnamed)});
    node.checkRank(x, factors.back().labels.size(),
                   factors.back().labels.size());
    all.append(factors.back().labels);
    widest = std::max(widest, numUnnamed);
  }
  Axes output = parseLabels(node, right, widest);
  if (!StringRef(equation).contains("->"))
    for (int64_t label : axesIn(-widest, 'z' + 1))
      if (label < 0 || llvm::count(all, label) == 1)
        output.push_back(label);
  for (int64_t label : output)
    node.check(llvm::is_contained(all, label) &&
                   llvm::count(output, label) == 1,
               "a label of the result is repeated, or in no input");
  if (node.hasFailed())
    return {};

  // From left to right, keeping the labels that something later needs.
  while (factors.size() > 2) {
    Axes later = output, kept;
    for (const Labelled &factor : llvm::drop_begin(factors, 2))
      later.append(factor.labels);
    for (int64_t label : join<Axes>(factors[0].labels, factors[1].labels))
      if (llvm::is_contained(later, label) && !llvm::is_contained(kept, label))
        kept.push_back(label);
    factors[1] = contract(node, ArrayRef(factors).take_front(2), kept);
    factors.erase(factors.begin());
  }
  return contract(node, factors, output).tensor.to(node.input(0).getType());
}

/// Gaussian elimination, with the largest pivot of each column.
static Tensor convertDet(Node &node) {
  Tensor x = node.input(0);
  Extent n = x.dim(-1);
  if (!node.checkRank(x, 2))
    return {};
  int64_t row = x.getRank() - 2, column = row + 1;
  Shape batch(x.getShape().drop_back(2));
  Tensor square = expectShape(x, join(batch, n, n)).widen();
  auto eliminate = [&](Extent k, ArrayRef<Tensor> carried) {
    Tensor a = carried[0];
    auto at = [&](Scalar i, Scalar j) {
      return a.extract(join<Scalars>(indices(node, 0, row), i, j));
    };
    Tensor sizes = compute(node, join(batch, n), [&] {
      Scalar i = index(node, row);
      return select(i >= k, abs(at(i, k)), -1);
    });
    Tensor pivots = findExtreme(node, Combiner::Max, sizes, row, false);
    auto getPivot = [&] {
      return pivots.read(loopsIn(0, row)).to(DataType::Index);
    };
    Tensor next = map(a, [&] {
      Scalar p = getPivot(), i = index(node, row), j = index(node, column);
      Scalar source = select(i == p, k, i), pivot = at(p, k);
      Scalar factor = select(pivot == 0, 0, at(source, k) / pivot);
      Scalar removed = factor * at(p, j);
      return at(source, j) - removed;
    });
    Tensor determinant = map(carried[1], [&] {
      Scalar p = getPivot(), pivot = at(p, k);
      return select(p == k, pivot, -pivot) * carried[1].read();
    });
    return Tensors{next, determinant};
  };
  Tensor one = onnx::fill(batch, constant(node, square.getType(), 1));
  return forLoop(node, n, {square, one}, eliminate)[1].to(x.getType());
}

Family getProducts() {
  static constexpr Operator table[] = {
      {"Det", 11, 1, 1, "", convertDet},
      {"Einsum", 12, 1, many, "equation", convertEinsum,
       "Multiplies from left to right."},
      {"Gemm", 1, 2, 3, "alpha beta transA transB broadcast", convertGemm},
      {"MatMul", 1, 2, 2, "", convertMatMul},
  };
  return {"Products", table};
}

} // namespace graft::onnx
