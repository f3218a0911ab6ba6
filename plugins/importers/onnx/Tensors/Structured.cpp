// Linalg ops, from formulas for their elements.

#include "Tensors/Builder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace graft::onnx {

/// The element of `x`, if all are known to be that one.
static std::optional<Scalar> readSplat(Tensor x) {
  Builder &builder = *x.getBuilder();
  const Elements *known = builder.folder.lookup(x.getValue());
  if (!known || !known->isSplat())
    return std::nullopt;
  return constant(builder, x.getType(),
                  isFloat(x.getType()) ? Scalar(toReal((*known)[0]))
                                       : Scalar((*known)[0]));
}

static Value addInput(Builder &builder, Value input,
                      ArrayRef<AffineExpr> results) {
  OpenBody &body = *builder.body;
  auto map =
      AffineMap::get(body.loops.size(), 0, results, builder.getContext());
  for (size_t i : llvm::seq(body.inputs.size()))
    if (body.inputs[i] == input && body.maps[i] == map)
      return body.block->getArgument(i);
  body.inputs.push_back(input);
  body.maps.push_back(map);
  return body.block->addArgument(getElementTypeOrSelf(input),
                                 builder.ops.getLoc());
}

Scalar Tensor::read(ArrayRef<Subscript> subscripts) const {
  if (!storage || !storage->builder->accepts(*this))
    return {};
  Builder &builder = *storage->builder;
  ArrayRef<Extent> loops = builder.body->loops;
  if (std::ssize(subscripts) != getRank()) {
    fail(builder, "expected a tensor of rank " + Twine(subscripts.size()) +
                      ", got the shape " + toString(getShape()));
    return {};
  }
  Shape kept, expected;
  SmallVector<AffineExpr> results;
  for (auto [extent, at] : llvm::zip(getShape(), subscripts)) {
    AffineExpr result = builder.ops.getAffineDimExpr(at.loop) * at.stride;
    if (at.window >= 0)
      result = result + builder.ops.getAffineDimExpr(at.window) * at.dilation;
    bool isPlain = isa<AffineDimExpr>(result);
    if (isPlain && extent == 1 && loops[at.loop] != 1)
      continue;
    kept.push_back(extent);
    expected.push_back(isPlain ? loops[at.loop] : extent);
    results.push_back(result);
  }
  // A broadcast leaves a dimension out, which keeps the map a projection.
  Tensor operand = expectShape(reshape(*this, kept), expected);
  if (!operand)
    return {};
  if (std::optional<Scalar> splat = readSplat(*this))
    return *splat;
  return {builder, addInput(builder, operand.getValue(), results), getType()};
}

Scalar Tensor::read() const {
  if (!storage || !storage->builder->accepts(*this))
    return {};
  Builder &builder = *storage->builder;
  ArrayRef<Extent> all = builder.body->loops;
  // An operand may have more leading ones than the result.
  ArrayRef<Extent> shape = getShape();
  while (shape.size() > all.size() && shape.front() == 1)
    shape = shape.drop_front();
  Tensor x = reshape(*this, shape);
  int64_t first = std::ssize(all) - x.getRank();
  std::string mismatch =
      "cannot broadcast " + toString(getShape()) + " to " + toString(all);
  if (!require(builder, first >= 0, mismatch))
    return {};
  auto pairs = llvm::zip(shape, all.drop_front(first));
  if (llvm::all_of(pairs, [](auto pair) {
        return std::get<0>(pair) == 1 || std::get<0>(pair) == std::get<1>(pair);
      }))
    return x.read(loopsIn(first, all.size()));

  // Only a run can tell whether some dimension is broadcast.
  Scalars at;
  for (auto [extent, loop] : pairs) {
    require(builder, max(isEqual(extent, 1), isEqual(extent, loop)), mismatch);
    Scalar position = index(builder, first + std::ssize(at));
    at.push_back(extent == loop ? position
                 : extent == 1  ? Scalar(0)
                                : position * (1 - isEqual(extent, 1)));
  }
  return x.extract(at);
}

Scalar Tensor::extract(ArrayRef<Scalar> indices) const {
  if (!storage || !storage->builder->accepts(*this))
    return {};
  Builder &builder = *storage->builder;
  require(builder, std::ssize(indices) == getRank(),
          "expected a tensor of rank " + Twine(indices.size()) +
              ", got the shape " + toString(getShape()));
  SmallVector<Value> values;
  for (Scalar at : indices)
    values.push_back(constant(builder, DataType::Index, at).getValue());
  if (builder.hasFailed)
    return {};
  if (std::optional<Scalar> splat = readSplat(*this))
    return *splat;
  // No index is inside, so the result is never looked at.
  if (llvm::is_contained(getShape(), Extent(0)))
    return constant(builder, getType(), 0);
  ImplicitLocOpBuilder at = builder.getScalarBuilder();
  auto op = tensor::ExtractOp::create(at, getValue(), values);
  if (!builder.body)
    builder.folder.visit(op);
  return {builder, op, getType()};
}

Scalar Tensor::item() const {
  if (!storage ||
      !require(*storage->builder, isEqual(product(getShape()), 1),
               "expected one element, got the shape " + toString(getShape())))
    return {};
  Tensor scalar = reshape(*this, {});
  return storage->builder->body ? scalar.read({}) : scalar.extract({});
}

Scalar index(Builder &builder, int64_t loop) {
  if (builder.hasFailed)
    return {};
  ImplicitLocOpBuilder at = builder.getScalarBuilder();
  return {builder, linalg::IndexOp::create(at, loop), DataType::Index};
}

Scalars indices(Builder &builder, int64_t begin, int64_t end) {
  Scalars all;
  for (int64_t loop = begin; loop < end; ++loop)
    all.push_back(index(builder, loop));
  return all;
}

static Scalar getNeutral(Combiner combiner, DataType type) {
  return combiner == Combiner::Min   ? getHighest(type)
         : combiner == Combiner::Max ? getLowest(type)
                                     : Scalar(combiner == Combiner::Product);
}

static Scalar combine(Combiner combiner, Scalar total, Scalar term) {
  return combiner == Combiner::Sum       ? total + term
         : combiner == Combiner::Product ? total * term
         : combiner == Combiner::Min     ? min(total, term)
                                         : max(total, term);
}

/// Linalg takes the range of a loop from an operand, so those that none shows
/// get one that holds nothing.
static void showRanges(Builder &builder, ArrayRef<int64_t> kept) {
  OpenBody &body = *builder.body;
  Shape shape;
  SmallVector<AffineExpr> results;
  for (auto [loop, extent] : llvm::enumerate(body.loops)) {
    AffineExpr result = builder.ops.getAffineDimExpr(loop);
    if (llvm::is_contained(kept, static_cast<int64_t>(loop)) ||
        llvm::any_of(body.maps, [&](AffineMap map) {
          return llvm::is_contained(map.getResults(), result);
        }))
      continue;
    shape.push_back(extent);
    results.push_back(result);
  }
  if (Tensor window = shape.empty()
                          ? Tensor()
                          : builder.createEmpty(DataType::Float, shape))
    addInput(builder, window.getValue(), results);
}

static Tensor createGeneric(Builder &builder, std::optional<Combiner> combiner,
                            ArrayRef<Extent> loops, ArrayRef<int64_t> kept,
                            Body formula) {
  if (builder.hasFailed)
    return {};
  for (Extent extent : loops)
    if (extent.getStatic() < 0)
      return fail(builder,
                  "the shape " + toString(loops) + " has a negative extent");
  OpenBody body{Shape(loops)};
  llvm::SaveAndRestore open(builder.body, &body);
  auto abandon = [&](Tensor result) {
    builder.abandoned.push_back(std::move(body.block));
    return result;
  };
  Scalar term = formula();
  if (!term.getValue())
    return abandon(fail(builder, "an input is missing"));

  DataType type = term.getType();
  Shape shape;
  SmallVector<AffineExpr> results;
  SmallVector<utils::IteratorType> iterators(loops.size(),
                                             utils::IteratorType::reduction);
  for (int64_t loop : kept) {
    shape.push_back(loops[loop]);
    results.push_back(builder.ops.getAffineDimExpr(loop));
    iterators[loop] = utils::IteratorType::parallel;
  }
  Tensor init = combiner
                    ? onnx::fill(shape, constant(builder, type,
                                                 getNeutral(*combiner, type)))
                    : builder.createEmpty(type, shape);
  showRanges(builder, kept);
  if (builder.hasFailed)
    return abandon({});
  if (llvm::is_contained(loops, Extent(0)))
    return abandon(init);

  Location location = builder.ops.getLoc();
  Scalar total(builder,
               body.block->addArgument(term.getValue().getType(), location),
               type);
  ImplicitLocOpBuilder at = builder.getScalarBuilder();
  linalg::YieldOp::create(
      at, (combiner ? combine(*combiner, total, term) : term).getValue());
  body.maps.push_back(
      AffineMap::get(loops.size(), 0, results, builder.getContext()));
  auto op = linalg::GenericOp::create(builder.ops, init.getValue().getType(),
                                      body.inputs, init.getValue(), body.maps,
                                      iterators);
  op.getRegion().push_back(body.block.release());
  return builder.wrap(raiseToNamedOp(op)->getResult(0), type, shape);
}

Tensor compute(Builder &builder, ArrayRef<Extent> shape, Body body) {
  return createGeneric(builder, std::nullopt, shape, axesIn(0, shape.size()),
                       body);
}

Tensor reduce(Builder &builder, Combiner combiner, ArrayRef<Extent> loops,
              ArrayRef<int64_t> kept, Body body) {
  return createGeneric(builder, combiner, loops, kept, body);
}

Shape broadcastShapes(Builder &builder, ArrayRef<Extent> a,
                      ArrayRef<Extent> b) {
  Shape result(a.size() < b.size() ? b : a);
  for (auto [both, x, y] :
       llvm::zip(llvm::reverse(result), llvm::reverse(a), llvm::reverse(b))) {
    // Of two that may differ, the plainer keeps later shapes easy to compare.
    auto getRank = [](Extent e) { return e.isStatic() + e.isOfInputs(); };
    if (x == 1 || y == 1 || x == y)
      both = x == 1 ? y : x;
    else if (x.isStatic() && y.isStatic())
      fail(builder, "cannot broadcast " + toString(a) + " with " + toString(b));
    else if (getRank(x) != getRank(y))
      both = getRank(x) > getRank(y) ? x : y;
    else
      both = select(isEqual(x, 1), y, x);
  }
  return result;
}

Tensor map(ArrayRef<Tensor> operands, Body body) {
  Builder *builder = nullptr;
  Shape shape;
  for (Tensor operand : operands)
    if (operand) {
      builder = operand.getBuilder();
      shape = broadcastShapes(*builder, shape, operand.getShape());
    }
  return builder ? compute(*builder, shape, body) : Tensor();
}

Tensor broadcast(Tensor x, ArrayRef<Extent> shape) {
  if (!x || x.getShape() == shape)
    return x;
  Builder &builder = *x.getBuilder();
  if (builder.accepts(x) && product(x.getShape()) == 1 && !builder.body)
    if (std::optional<Scalar> splat = readSplat(x))
      return onnx::fill(shape, *splat);
  return compute(builder, shape, [&] { return x.read(); });
}

Tensor transpose(Tensor x, ArrayRef<int64_t> permutation) {
  if (!x || !x.getBuilder()->accepts(x))
    return {};
  Builder &builder = *x.getBuilder();
  Axes sorted(permutation), moved;
  llvm::sort(sorted);
  if (sorted != axesIn(0, x.getRank()))
    return fail(builder, "expected a permutation of " + Twine(x.getRank()) +
                             " axes, got " + toString(join(permutation)));
  Shape shape;
  for (int64_t axis : permutation) {
    shape.push_back(x.dim(axis));
    if (x.dim(axis) != 1)
      moved.push_back(axis);
  }
  if (llvm::is_sorted(moved))
    return reshape(x, shape);
  Tensor init = builder.createEmpty(x.getType(), shape);
  if (!init || llvm::is_contained(shape, Extent(0)))
    return init;
  auto op = linalg::TransposeOp::create(builder.ops, x.getValue(),
                                        init.getValue(), permutation);
  return builder.wrap(op->getResult(0), x.getType(), shape);
}

Tensor moveAxis(Tensor x, int64_t from, int64_t to) {
  Axes order = axesIn(0, x.getRank());
  if (from >= x.getRank() || to >= x.getRank())
    return x ? fail(*x.getBuilder(), "the shape " + toString(x.getShape()) +
                                         " has too few dimensions")
             : x;
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(x, order);
}

Tensor softmax(Tensor x, int64_t axis) {
  if (!x || !require(*x.getBuilder(), isFloat(x.getType()),
                     "it does not take " + getName(x.getType())))
    return {};
  Builder &builder = *x.getBuilder();
  Tensor init = builder.createEmpty(x.getType(), x.getShape());
  if (!init || llvm::is_contained(x.getShape(), Extent(0)))
    return init;
  auto op = linalg::SoftmaxOp::create(builder.ops, x.getValue().getType(),
                                      x.getValue(), init.getValue(), axis);
  return builder.wrap(op->getResult(0), x.getType(), x.getShape());
}

} // namespace graft::onnx
