// The definitions of the ops that only place elements.

#include "Reference/Decompose.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::reference;

/// Sets each element of `init` to what `element` makes of its indices.
static Value tabulate(LocBuilder &b, Value init,
                      function_ref<Value(LocBuilder &, ValueRange)> element) {
  return createElementwise(b, {}, init, [&](LocBuilder &inner, ValueRange) {
    Values indices;
    for (int64_t dim : llvm::seq(cast<ShapedType>(init.getType()).getRank()))
      indices.push_back(linalg::IndexOp::create(inner, dim));
    return Values{element(inner, indices)};
  })[0];
}

/// Writes each element of `source` to the place in `dest` that `locate` gives.
static Value distribute(LocBuilder &b, Value source, Value dest, Body locate) {
  return forEachIndex(
      b, getExtents(b, source), dest,
      [&](LocBuilder &inner, ValueRange arguments) {
        ValueRange from = arguments.drop_back();
        Value element = tensor::ExtractOp::create(inner, source, from);
        return Values{tensor::InsertOp::create(inner, element, arguments.back(),
                                               locate(inner, from))};
      })[0];
}

/// Repeats the ops of `region`, and gives what it yields.
static Value expand(LocBuilder &b, Region &region, ValueRange arguments) {
  IRMapping copies;
  copies.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    b.clone(op, copies);
  return copies.lookupOrDefault(region.front().back().getOperand(0));
}

static Value define(LocBuilder &b, tensor::GenerateOp op) {
  return tabulate(
      b, tensor::EmptyOp::create(b, op.getType(), op.getDynamicExtents()),
      [&](LocBuilder &inner, ValueRange indices) {
        return expand(inner, op.getBody(), indices);
      });
}

static Value define(LocBuilder &b, tensor::SplatOp op) {
  return assign(b, op.getInput(),
                tensor::EmptyOp::create(b, op.getType(), op.getDynamicSizes()));
}

static Value define(LocBuilder &b, tensor::FromElementsOp op) {
  Value result = tensor::EmptyOp::create(b, op.getType(), ValueRange());
  SmallVector<int64_t> strides = computeStrides(op.getType().getShape());
  for (auto [position, element] : llvm::enumerate(op.getElements())) {
    Values indices;
    for (int64_t index : delinearize(position, strides))
      indices.push_back(getIndex(b, index));
    result = tensor::InsertOp::create(b, element, result, indices);
  }
  return result;
}

static Value define(LocBuilder &b, tensor::PadOp op) {
  Values lows = getIndices(b, op.getMixedLowPad());
  Values inside = getExtents(b, op.getSource());
  Values extents;
  for (auto [low, extent, high] :
       llvm::zip(lows, inside, getIndices(b, op.getMixedHighPad())))
    extents.push_back(
        arith::AddIOp::create(b, arith::AddIOp::create(b, low, extent), high));
  auto element = [&](LocBuilder &inner, ValueRange indices) {
    Values from;
    Value isInside = arith::ConstantIntOp::create(inner, 1, 1);
    for (auto [index, low, extent] : llvm::zip(indices, lows, inside)) {
      from.push_back(arith::SubIOp::create(inner, index, low));
      isInside = arith::AndIOp::create(
          inner, isInside,
          arith::CmpIOp::create(inner, arith::CmpIPredicate::ult, from.back(),
                                extent));
    }
    auto choice = scf::IfOp::create(inner, op.getType().getElementType(),
                                    isInside, /*withElseRegion=*/true);
    LocBuilder arm(inner.getLoc(), choice.getThenBodyBuilder());
    Value read = tensor::ExtractOp::create(arm, op.getSource(), from);
    scf::YieldOp::create(arm, read);
    arm.setInsertionPointToEnd(choice.elseBlock());
    scf::YieldOp::create(arm, expand(arm, op.getRegion(), indices));
    return choice.getResult(0);
  };
  return tabulate(b, createEmpty(b, op.getType(), extents), element);
}

static Value define(LocBuilder &b, tensor::ConcatOp op) {
  Values starts = {getIndex(b, 0)};
  for (Value piece : op.getInputs())
    starts.push_back(arith::AddIOp::create(b, starts.back(),
                                           getExtent(b, piece, op.getDim())));
  Values extents = getExtents(b, op.getInputs().front());
  extents[op.getDim()] = starts.back();
  Value result = createEmpty(b, op.getType(), extents);

  SmallVector<OpFoldResult> offsets(op.getRank(), starts.front());
  SmallVector<OpFoldResult> strides(op.getRank(), b.getIndexAttr(1));
  for (auto [piece, start] : llvm::zip(op.getInputs(), starts)) {
    offsets[op.getDim()] = start;
    result = tensor::InsertSliceOp::create(
        b, piece, result, offsets,
        mix(b, cast<ShapedType>(piece.getType()).getShape(),
            getExtents(b, piece)),
        strides);
  }
  return result;
}

/// Where the element at `plain` lies in the packed tensor of `op`.
template <typename OpType>
static Values locateInTiles(LocBuilder &b, OpType op, ValueRange plain) {
  Values tile(plain);
  Values withinTile;
  for (auto [dim, size] :
       llvm::zip(op.getInnerDimsPos(), getIndices(b, op.getMixedTiles()))) {
    tile[dim] = arith::DivUIOp::create(b, plain[dim], size);
    withinTile.push_back(arith::RemUIOp::create(b, plain[dim], size));
  }
  Values packed = tile;
  for (auto [position, dim] : llvm::enumerate(op.getOuterDimsPerm()))
    packed[position] = tile[dim];
  packed.append(withinTile);
  return packed;
}

static Value define(LocBuilder &b, linalg::PackOp op) {
  Value dest = op.getDest();
  if (Value padding = op.getPaddingValue())
    dest = assign(b, padding, dest);
  return distribute(b, op.getSource(), dest,
                    [&](LocBuilder &inner, ValueRange indices) {
                      return locateInTiles(inner, op, indices);
                    });
}

static Value define(LocBuilder &b, linalg::UnPackOp op) {
  return tabulate(b, op.getDest(), [&](LocBuilder &inner, ValueRange indices) {
    return tensor::ExtractOp::create(inner, op.getSource(),
                                     locateInTiles(inner, op, indices));
  });
}

/// Where the element at `indices` of the slices that `coordinates` name lies in
/// a tensor of `rank`. The slices may keep `dims`, with an extent of 1.
static Values locateInWhole(LocBuilder &b, ValueRange indices,
                            Value coordinates, ArrayRef<int64_t> dims,
                            size_t rank) {
  size_t numOuter = cast<ShapedType>(coordinates.getType()).getRank() - 1;
  Values place(indices.drop_front(numOuter));
  bool dropsDims = place.size() != rank;
  for (auto [position, dim] : llvm::enumerate(dims)) {
    Values which(indices.take_front(numOuter));
    which.push_back(getIndex(b, position));
    Value coordinate = tensor::ExtractOp::create(b, coordinates, which);
    if (!coordinate.getType().isIndex())
      coordinate = arith::IndexCastOp::create(b, b.getIndexType(), coordinate);
    if (dropsDims)
      place.insert(place.begin() + dim, coordinate);
    else
      place[dim] = coordinate;
  }
  return place;
}

static Value define(LocBuilder &b, tensor::GatherOp op) {
  Values extents = getExtents(b, op.getIndices());
  extents.pop_back();
  Values whole = getExtents(b, op.getSource());
  bool keepsDims =
      std::cmp_equal(op.getType().getRank(), extents.size() + whole.size());
  for (auto [dim, extent] : llvm::enumerate(whole))
    if (!llvm::is_contained(op.getGatherDims(), static_cast<int64_t>(dim)))
      extents.push_back(extent);
    else if (keepsDims)
      extents.push_back(getIndex(b, 1));
  return tabulate(b, createEmpty(b, op.getType(), extents),
                  [&](LocBuilder &inner, ValueRange indices) {
                    return tensor::ExtractOp::create(
                        inner, op.getSource(),
                        locateInWhole(inner, indices, op.getIndices(),
                                      op.getGatherDims(), whole.size()));
                  });
}

static Value define(LocBuilder &b, tensor::ScatterOp op) {
  return distribute(b, op.getSource(), op.getDest(),
                    [&](LocBuilder &inner, ValueRange indices) {
                      return locateInWhole(inner, indices, op.getIndices(),
                                           op.getScatterDims(),
                                           op.getDestType().getRank());
                    });
}

Value reference::defineDataMovement(LocBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<tensor::GenerateOp, tensor::SplatOp, tensor::FromElementsOp,
            tensor::PadOp, tensor::ConcatOp, linalg::PackOp, linalg::UnPackOp,
            tensor::GatherOp, tensor::ScatterOp>(
          [&](auto known) { return define(b, known); })
      .Default([](Operation *) { return Value(); });
}
