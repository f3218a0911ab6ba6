// Slices of elementwise ops, and concatenations as elementwise ops.

#include "Views/ViewFolder.h"

#include "BufferPlacement.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

void ViewFolder::raiseSlice(tensor::ExtractSliceOp op, unsigned depth) {
  LinalgOp producer = findMovable(op.getSource(), /*isOnlyUse=*/true);
  if (!producer || depth == maxDepth || producer.hasIndexSemantics() ||
      op.getDroppedDims().any())
    return;
  rewriter.setInsertionPoint(op);
  AffineMap toLoops = inversePermutation(
      producer.getIndexingMapMatchingResult(producer->getOpResult(0)));
  SmallVector<Value> operands;
  SmallVector<tensor::ExtractSliceOp> slices;
  for (OpOperand &operand : producer->getOpOperands()) {
    operands.push_back(operand.get());
    if (producer.getRank(&operand) == 0)
      continue;
    if (!isElementUsed(&operand) && producer.isDpsInit(&operand)) {
      operands.back() = sizes.createEmptyLike(rewriter, op);
      continue;
    }
    SmallVector<Range> ranges;
    for (AffineExpr index : producer.getMatchingIndexingMap(&operand)
                                .compose(toLoops)
                                .getResults()) {
      auto dim = dyn_cast<AffineDimExpr>(index);
      OpFoldResult one = rewriter.getIndexAttr(1);
      ranges.push_back(dim ? Range{op.getMixedOffsets()[dim.getPosition()],
                                   op.getMixedSizes()[dim.getPosition()],
                                   op.getMixedStrides()[dim.getPosition()]}
                           : Range{rewriter.getIndexAttr(0), one, one});
    }
    slices.push_back(tensor::ExtractSliceOp::create(rewriter, op.getLoc(),
                                                    operand.get(), ranges));
    sizes.learn(rewriter, slices.back());
    rewriter.setInsertionPoint(op);
    operands.back() = slices.back();
  }
  Operation *part = createLike(producer, ValueRange(operands).drop_back(),
                               operands.back(), producer.getIndexingMapsArray(),
                               producer.getIteratorTypesArray());
  replace(op, part->getResults());
  for (tensor::ExtractSliceOp slice : slices)
    raiseSlice(slice, depth + 1);
}

/// The element of `tensor` at `indices`. It is computed in place of being read,
/// by at most `budget` scalar ops, if `tensor` then need not be stored.
Value ViewFolder::emitElement(OpBuilder &builder, Value tensor,
                              ValueRange indices, bool isOnlyUse,
                              int64_t &budget) {
  Location loc = tensor.getLoc();
  auto get = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(builder, loc, size);
  };
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>();
      slice && slice.getDroppedDims().none() && --budget >= 0) {
    SmallVector<Value> from;
    for (auto [index, offset, stride] :
         llvm::zip(indices, slice.getMixedOffsets(), slice.getMixedStrides()))
      from.push_back(builder.createOrFold<arith::AddIOp>(
          loc, builder.createOrFold<arith::MulIOp>(loc, index, get(stride)),
          get(offset)));
    return emitElement(builder, slice.getSource(), from,
                       isOnlyUse && tensor.hasOneUse(), budget);
  }
  LinalgOp producer = findMovable(tensor, isOnlyUse);
  int64_t cost = 0;
  if (producer)
    producer.getBlock()->walk([&](Operation *) { ++cost; });
  if (!producer || cost > budget)
    return tensor::ExtractOp::create(builder, loc, tensor, indices);
  budget -= cost;

  SmallVector<Value> point(indices.size());
  AffineMap map = producer.getIndexingMapMatchingResult(cast<OpResult>(tensor));
  for (auto [dim, index] : llvm::enumerate(indices))
    point[map.getDimPosition(dim)] = index;
  IRMapping known;
  for (OpOperand *operand : producer.getOpOperandsMatchingBBargs()) {
    Value value = operand->get();
    if (!isElementUsed(operand))
      continue;
    SmallVector<Value> at;
    for (AffineExpr index :
         producer.getMatchingIndexingMap(operand).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      at.push_back(loop ? point[loop.getPosition()]
                        : get(builder.getIndexAttr(0)));
    }
    // What is broadcast would be computed many times.
    if (isa<TensorType>(value.getType()))
      value = emitElement(
          builder, value, at,
          isOnlyUse && tensor.hasOneUse() &&
              producer.getMatchingIndexingMap(operand).isPermutation(),
          budget);
    known.map(producer.getMatchingBlockArgument(operand), value);
  }
  for (Operation &step : producer.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(step)) {
      known.map(index.getResult(), point[index.getDim()]);
      continue;
    }
    builder.clone(step, known);
  }
  return known.lookupOrDefault(
      producer.getBlock()->getTerminator()->getOperand(0));
}

void ViewFolder::foldConcat(Operation *op, ValueRange pieces, int64_t dim) {
  // A Linalg op can write its piece in place, which saves a copy.
  auto needsCopy = [&](Value piece) {
    return !findProducer(piece) || !piece.hasOneUse() ||
           findMovable(piece, /*isOnlyUse=*/true);
  };
  if (std::ssize(pieces) > maxPieces || llvm::count_if(pieces, needsCopy) < 2 ||
      !hasBuffers(op))
    return;
  Location loc = op->getLoc();
  SmallVector<Value> starts = {
      arith::ConstantIndexOp::create(rewriter, loc, 0)};
  for (Value piece : pieces.drop_back())
    starts.push_back(rewriter.createOrFold<arith::AddIOp>(
        loc, starts.back(),
        getValueOrCreateConstantIndexOp(rewriter, loc,
                                        sizes.get(rewriter, piece)[dim])));

  constexpr int64_t maxOps = 48;
  int64_t budget = maxOps;
  auto emitFrom = [&](auto &self, OpBuilder &b, size_t first,
                      ValueRange indices) -> Value {
    auto emitFirst = [&](OpBuilder &at) {
      SmallVector<Value> own(indices);
      own[dim] = at.createOrFold<arith::SubIOp>(loc, own[dim], starts[first]);
      return emitElement(at, pieces[first], own, /*isOnlyUse=*/true, budget);
    };
    if (first + 1 == pieces.size())
      return emitFirst(b);
    Value isFirst = arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ult,
                                          indices[dim], starts[first + 1]);
    return scf::IfOp::create(
               b, loc, isFirst,
               [&](OpBuilder &at, Location) {
                 scf::YieldOp::create(at, loc, emitFirst(at));
               },
               [&](OpBuilder &at, Location) {
                 scf::YieldOp::create(at, loc,
                                      self(self, at, first + 1, indices));
               })
        .getResult(0);
  };
  linalg::GenericOp whole = createGenerator(
      rewriter, sizes, op, [&](OpBuilder &b, ValueRange indices) {
        return emitFrom(emitFrom, b, 0, indices);
      });
  remember(whole);
  replace(op, whole.getResults());
}

void ViewFolder::foldInsertions(tensor::InsertSliceOp last) {
  RankedTensorType type = last.getType();
  ArrayRef<int64_t> offsets = last.getStaticOffsets();
  int64_t dim =
      llvm::find_if(offsets, [](int64_t offset) { return offset != 0; }) -
      offsets.begin();
  if (!type.hasStaticShape() || dim == type.getRank())
    return;
  SmallVector<Value> pieces;
  int64_t end = type.getDimSize(dim);
  for (tensor::InsertSliceOp next = last; end != 0;
       next = next.getDest().getDefiningOp<tensor::InsertSliceOp>()) {
    if (!next || std::ssize(pieces) == maxPieces || !next.hasUnitStride() ||
        (next != last && !next->hasOneUse()) ||
        !next.getSourceType().hasStaticShape())
      return;
    SmallVector<int64_t> shape(type.getShape()), start(shape.size());
    shape[dim] = next.getStaticSizes()[dim];
    start[dim] = end -= shape[dim];
    if (next.getSourceType().getShape() != ArrayRef(shape) ||
        next.getStaticOffsets() != ArrayRef(start) ||
        next.getStaticSizes() != ArrayRef(shape))
      return;
    pieces.insert(pieces.begin(), next.getSource());
  }
  if (!pieces.empty())
    foldConcat(last, pieces, dim);
}
