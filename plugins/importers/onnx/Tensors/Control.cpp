// Loops and branches of the scf dialect.

#include "Tensors/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace graft::onnx {

static SmallVector<Value> getValues(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector(tensors, [](Tensor x) { return x.getValue(); });
}

static Tensors wrapLike(Builder &builder, ValueRange values,
                        ArrayRef<Tensor> like) {
  Tensors tensors;
  for (auto [value, other] : llvm::zip(values, like))
    tensors.push_back(builder.wrap(value, other.getType(), other.getShape()));
  return tensors;
}

static bool acceptsAll(Builder &builder, ArrayRef<Tensor> tensors) {
  return llvm::all_of(tensors, [&](Tensor x) { return builder.accepts(x); }) &&
         !builder.hasFailed;
}

namespace {
/// A block that is filled before its op is made, since what it yields decides
/// that op's types.
class PendingBlock {
public:
  explicit PendingBlock(Builder &builder)
      : builder(builder), block(std::make_unique<Block>()) {}
  ~PendingBlock() { builder.abandoned.push_back(std::move(block)); }

  Block *operator->() { return block.get(); }

  /// Adds an argument for each of `like`.
  Tensors addArguments(ArrayRef<Tensor> like) {
    SmallVector<Value> values;
    for (Tensor x : like)
      values.push_back(
          block->addArgument(x.getValue().getType(), builder.ops.getLoc()));
    return wrapLike(builder, values, like);
  }

  void append(function_ref<void()> build) {
    OpBuilder::InsertionGuard guard(builder.ops);
    builder.ops.setInsertionPointToEnd(block.get());
    build();
  }

  void moveTo(Region &region) {
    region.getBlocks().clear();
    region.push_back(std::exchange(block, std::make_unique<Block>()).release());
  }

private:
  Builder &builder;
  std::unique_ptr<Block> block;
};
} // namespace

/// Gives the first of `next` the types and shapes of `initial`.
static void keepShapes(Builder &builder, Tensors &next,
                       ArrayRef<Tensor> initial) {
  if (!require(builder, next.size() >= initial.size(),
               "expected " + Twine(initial.size()) + " carried values, got " +
                   Twine(next.size())) ||
      !acceptsAll(builder, next))
    return;
  for (auto [x, first] : llvm::zip(next, initial)) {
    require(builder, x.getType() == first.getType(),
            "a carried value changes its type from " +
                getName(first.getType()) + " to " + getName(x.getType()));
    bool mayFit = x.getRank() == first.getRank();
    for (auto [a, b] : llvm::zip(x.getShape(), first.getShape()))
      mayFit &= isEqual(a, b) != 0;
    require(builder, mayFit,
            "a carried value changes its shape from " +
                toString(first.getShape()) + " to " + toString(x.getShape()));
    x = expectShape(x, first.getShape());
  }
}

/// Whether `extent` can be used where there were only `numLeaves`.
static bool isOlder(Extent extent, unsigned numLeaves) {
  return extent.isStatic() || extent.getPolynomial()->newestLeaf < numLeaves;
}

Tensors forLoop(Builder &builder, Extent count, ArrayRef<Tensor> initial,
                function_ref<Tensors(Extent, ArrayRef<Tensor>)> body) {
  Tensors none(initial.size());
  if (!acceptsAll(builder, initial))
    return none;
  unsigned numLeaves = builder.symbols.getNumLeaves();
  PendingBlock block(builder);
  Value counter =
      block->addArgument(builder.ops.getIndexType(), builder.ops.getLoc());
  Extent position = builder.symbols.addLeaf(counter, /*isNonNegative=*/true);
  Tensors next, all(initial);
  block.append([&] {
    next = body(position, block.addArguments(initial));
    keepShapes(builder, next, initial);
  });
  for (size_t i = initial.size(); i < next.size() && !builder.hasFailed; ++i) {
    ArrayRef<Extent> shape = next[i].getShape();
    if (!llvm::all_of(shape, [&](Extent x) { return isOlder(x, numLeaves); }))
      fail(builder, "the shape of a scan output depends on the iteration");
    else
      all.push_back(builder.createEmpty(next[i].getType(), join(count, shape)));
    if (!builder.hasFailed)
      block.append([&] {
        next[i] = insertSlice(unsqueeze(next[i], 0),
                              block.addArguments(all.back()).front(),
                              join(position, Shape(shape.size(), 0)));
      });
  }
  if (builder.hasFailed)
    return none;
  block.append([&] { scf::YieldOp::create(builder.ops, getValues(next)); });
  auto loop = scf::ForOp::create(
      builder.ops, builder.materialize(Extent(0)), builder.materialize(count),
      builder.materialize(Extent(1)), getValues(all));
  block.moveTo(loop.getRegion());
  return wrapLike(builder, loop.getResults(), all);
}

Tensors whileLoop(Builder &builder, ArrayRef<Tensor> initial,
                  function_ref<Scalar(ArrayRef<Tensor>)> condition,
                  function_ref<Tensors(ArrayRef<Tensor>)> body) {
  Tensors none(initial.size());
  if (!acceptsAll(builder, initial))
    return none;
  PendingBlock before(builder), after(builder);
  before.append([&] {
    Tensors carried = before.addArguments(initial);
    Scalar goesOn = constant(builder, DataType::Bool, condition(carried));
    if (!builder.hasFailed)
      scf::ConditionOp::create(builder.ops, goesOn.getValue(),
                               getValues(carried));
  });
  after.append([&] {
    Tensors next = body(after.addArguments(initial));
    keepShapes(builder, next, initial);
    if (!builder.hasFailed)
      scf::YieldOp::create(builder.ops,
                           getValues(ArrayRef(next).take_front(none.size())));
  });
  if (builder.hasFailed)
    return none;
  SmallVector<Value> values = getValues(initial);
  auto loop =
      scf::WhileOp::create(builder.ops, ValueRange(values).getTypes(), values);
  before.moveTo(loop.getBefore());
  after.moveTo(loop.getAfter());
  return wrapLike(builder, loop.getResults(), initial);
}

Tensors branch(Tensor condition, function_ref<Tensors()> whenTrue,
               function_ref<Tensors()> whenFalse) {
  Scalar test = condition.item();
  if (!test.getValue())
    return {};
  Builder &builder = *test.getBuilder();
  test = constant(builder, DataType::Bool, test);
  if (std::optional<double> known = condition.getSplat())
    return *known != 0 ? whenTrue() : whenFalse();

  unsigned numLeaves = builder.symbols.getNumLeaves();
  PendingBlock yes(builder), no(builder);
  Tensors a, b;
  yes.append([&] { a = whenTrue(); });
  no.append([&] { b = whenFalse(); });
  if (!acceptsAll(builder, a) || !acceptsAll(builder, b) ||
      !require(builder, a.size() == b.size(),
               "the branches have different numbers of outputs"))
    return {};
  auto isShared = [&](Extent x, Extent y) {
    return x == y && isOlder(x, numLeaves);
  };
  SmallVector<Type> types;
  for (auto [x, y] : llvm::zip(a, b)) {
    if (!require(builder,
                 x.getType() == y.getType() && x.getRank() == y.getRank(),
                 "one branch gives " + getName(x.getType()) +
                     toString(x.getShape()) + ", and the other " +
                     getName(y.getType()) + toString(y.getShape())))
      return {};
    auto type = cast<RankedTensorType>(x.getValue().getType());
    SmallVector<int64_t> extents(type.getShape());
    for (int64_t dim : llvm::seq(x.getRank()))
      if (!isShared(x.dim(dim), y.dim(dim)))
        extents[dim] = ShapedType::kDynamic;
    types.push_back(type.clone(extents));
  }
  auto yield = [&](ArrayRef<Tensor> results) {
    SmallVector<Value> values = getValues(results);
    for (auto [value, type] : llvm::zip(values, types))
      if (value.getType() != type)
        value = tensor::CastOp::create(builder.ops, type, value);
    scf::YieldOp::create(builder.ops, values);
  };
  yes.append([&] { yield(a); });
  no.append([&] { yield(b); });
  auto op = scf::IfOp::create(builder.ops, types, test.getValue());
  yes.moveTo(op.getThenRegion());
  no.moveTo(op.getElseRegion());

  Tensors results;
  for (auto [value, x, y] : llvm::zip(op.getResults(), a, b)) {
    Shape shape(x.getShape());
    for (auto [dim, extent] : llvm::enumerate(shape))
      if (!isShared(extent, y.dim(dim)))
        extent = builder.symbols.addLeaf(
            tensor::DimOp::create(builder.ops, value, dim),
            /*isNonNegative=*/true);
    results.push_back(builder.wrap(value, x.getType(), shape));
  }
  return results;
}

} // namespace graft::onnx
