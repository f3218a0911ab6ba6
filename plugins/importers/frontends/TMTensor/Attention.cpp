// softmax(Q K^T / sqrt(depth) + mask) V, for each matrix of a batch.

#include "TMTensor/Ops.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace graft::tm;
using Sizes = SmallVector<OpFoldResult>;
using Body = function_ref<Value(ValueRange)>;

static Value getFloat(ImplicitLocOpBuilder &b, Type type, double number) {
  return arith::ConstantOp::create(b, b.getFloatAttr(type, number));
}

static Value convert(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  return convertScalarToDtype(b, b.getLoc(), scalar, type,
                              /*isUnsignedCast=*/false);
}

static Value fill(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes,
                  Value scalar) {
  Value empty = tensor::EmptyOp::create(b, sizes, scalar.getType());
  return linalg::FillOp::create(b, scalar, empty).getResult(0);
}

/// A linalg.generic that reduces the loops which the last of `maps` lacks.
static Value compute(ImplicitLocOpBuilder &b, ValueRange inputs, Value init,
                     ArrayRef<AffineMap> maps, Body body) {
  SmallVector<utils::IteratorType> iterators(maps.back().getNumResults(),
                                             utils::IteratorType::parallel);
  iterators.resize(maps.back().getNumDims(), utils::IteratorType::reduction);
  // `b` itself is the builder that this is given.
  auto build = [&](OpBuilder &, Location, ValueRange elements) {
    linalg::YieldOp::create(b, body(elements));
  };
  return linalg::GenericOp::create(b, init.getType(), inputs, init, maps,
                                   iterators, build)
      .getResult(0);
}

/// Reads `tensor` by the first of `numLoops` loops, and repeats it along each
/// dimension of extent 1 in which `like` is longer.
static AffineMap broadcast(Value tensor, Value like, unsigned numLoops) {
  MLIRContext *context = tensor.getContext();
  SmallVector<AffineExpr> indices;
  for (auto [dim, extent] : llvm::enumerate(getTensorType(tensor).getShape()))
    indices.push_back(extent == 1 && getTensorType(like).getDimSize(dim) != 1
                          ? getAffineConstantExpr(0, context)
                          : getAffineDimExpr(dim, context));
  return AffineMap::get(numLoops, 0, indices, context);
}

/// The products of a batch of matrices, summed in `type`.
static Value multiply(ImplicitLocOpBuilder &b, Value left, Value right,
                      bool isTransposed, ArrayRef<OpFoldResult> sizes,
                      Type type) {
  unsigned row = sizes.size() - 2, column = row + 1, depth = row + 2;
  auto matrices = [&](unsigned first, unsigned second) {
    auto dims = llvm::to_vector(llvm::seq(row));
    dims.append({first, second});
    return AffineMap::getMultiDimMapWithTargets(depth + 1, dims,
                                                b.getContext());
  };
  return compute(
      b, {left, right}, fill(b, sizes, getFloat(b, type, 0)),
      {matrices(row, depth),
       isTransposed ? matrices(column, depth) : matrices(depth, column),
       matrices(row, column)},
      [&](ValueRange x) -> Value {
        Value first = convert(b, x[0], type), second = convert(b, x[1], type);
        return arith::AddFOp::create(b, x[2],
                                     arith::MulFOp::create(b, first, second));
      });
}

static Value getScale(ImplicitLocOpBuilder &b, OpFoldResult depth, Type type) {
  if (std::optional<int64_t> known = getConstantIntValue(depth))
    return getFloat(b, type, 1 / std::sqrt(static_cast<double>(*known)));
  Value count =
      arith::IndexCastOp::create(b, b.getI64Type(), cast<Value>(depth));
  Value root = math::SqrtOp::create(b, convert(b, count, type));
  return arith::DivFOp::create(b, getFloat(b, type, 1), root);
}

/// For each row of `mask`, whether it lets any key through.
static Value findOpenRows(ImplicitLocOpBuilder &b, Value mask) {
  Sizes sizes = tensor::getMixedSizes(b, b.getLoc(), mask);
  AffineMap all = b.getMultiDimIdentityMap(sizes.size());
  sizes.pop_back();
  return compute(
      b, mask, fill(b, sizes, arith::ConstantIntOp::create(b, 0, 1)),
      {all, all.getMajorSubMap(sizes.size())}, [&](ValueRange x) -> Value {
        Value isOpen = x[0];
        if (isa<FloatType>(isOpen.getType()))
          isOpen =
              arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, isOpen,
                                    getFloat(b, isOpen.getType(), -INFINITY));
        return arith::OrIOp::create(b, x[1], isOpen);
      });
}

Values graft::tm::lower(ImplicitLocOpBuilder &b, AttentionOp op) {
  ValueRange inputs = op.getInputs();
  Value query = inputs[0], key = inputs[1], output = op.getOutputs()[0];
  Value mask = inputs.size() == 4 ? inputs[3] : nullptr;
  Type narrow = getElementTypeOrSelf(query);
  Type wide = narrow.getIntOrFloatBitWidth() < 32 ? b.getF32Type() : narrow;
  Sizes sizes = tensor::getMixedSizes(b, b.getLoc(), query);
  unsigned rank = sizes.size();
  AffineMap all = b.getMultiDimIdentityMap(rank);
  auto empty = [&](Type type) -> Value {
    return tensor::EmptyOp::create(b, sizes, type);
  };

  Value scale = getScale(b, sizes.back(), wide);
  sizes.back() = tensor::getMixedSize(b, b.getLoc(), key, rank - 2);
  Values operands = {
      multiply(b, query, key, /*isTransposed=*/true, sizes, wide)};
  SmallVector<AffineMap> maps = {all, all};
  if (mask) {
    operands.push_back(mask);
    maps.insert(maps.begin() + 1, broadcast(mask, operands[0], rank));
  }
  Value scores = compute(b, operands, empty(wide), maps, [&](ValueRange x) {
    Value score = arith::MulFOp::create(b, x[0], scale);
    if (mask && isa<FloatType>(x[1].getType()))
      score = arith::AddFOp::create(b, score, convert(b, x[1], wide));
    else if (mask)
      score =
          arith::SelectOp::create(b, x[1], score, getFloat(b, wide, -INFINITY));
    return score;
  });
  Value weights = linalg::SoftmaxOp::create(b, scores.getType(), scores,
                                            empty(wide), rank - 1)
                      ->getResult(0);
  // Matrix instructions take two factors of one type.
  if (wide != narrow)
    weights = compute(b, weights, empty(narrow), {all, all},
                      [&](ValueRange x) { return convert(b, x[0], narrow); });

  operands = {multiply(b, weights, inputs[2], /*isTransposed=*/false,
                       tensor::getMixedSizes(b, b.getLoc(), output), wide)};
  if (!mask && wide == narrow)
    return operands;
  // The softmax of a row that is all hidden is NaN.
  if (mask) {
    operands.push_back(findOpenRows(b, mask));
    maps[1] = broadcast(operands[1], output, rank);
  }
  return {compute(b, operands, output, maps, [&](ValueRange x) {
    Value sum = convert(b, x[0], narrow);
    if (mask)
      sum = arith::SelectOp::create(b, x[1], sum, getFloat(b, narrow, 0));
    return sum;
  })};
}
