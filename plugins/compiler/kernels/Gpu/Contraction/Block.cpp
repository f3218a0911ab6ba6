// The helpers of a tile's code, and its reads and writes of the result.

#include "Gpu/Contraction/Block.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;
using linalg::LinalgOp;

Value TileBuilder::convert(Value value, Type type) const {
  if (value.getType() == type)
    return value;
  return builder.createOrFold<arith::IndexCastUIOp>(loc, type, value);
}

Values TileBuilder::place(Values point, LoopList loops, Value linear) const {
  int64_t extent = getStaticExtent(kernel.root, loops);
  if (loops.size() < 2 || extent <= 0 || extent > INT32_MAX) {
    split(linear, loops, sizes, point);
    return point;
  }
  // A GPU divides much faster in 32 bits.
  Type narrow = builder.getI32Type(), wide = builder.getIndexType();
  linear = convert(linear, narrow);
  for (unsigned loop : llvm::reverse(loops.drop_front())) {
    Value size = convert(get(sizes[loop]), narrow);
    point[loop] =
        convert(builder.createOrFold<arith::RemUIOp>(loc, linear, size), wide);
    linear = builder.createOrFold<arith::DivUIOp>(loc, linear, size);
  }
  point[loops.front()] = convert(linear, wide);
  return point;
}

static bool hasEdge(const Side &side) {
  return ShapedType::isDynamic(side.extent) || side.extent % side.tile != 0;
}

Value TileBuilder::clamp(int side, Value offset, int64_t width) const {
  Value position = add(starts[side], offset);
  if (!hasEdge(plan.sides[side]))
    return position;
  return min(position, sub(count(plan.sides[side].loops, sizes), get(width)));
}

Values TileBuilder::emitIf(Value condition, function_ref<Values()> emit) const {
  if (!condition || matchPattern(condition, m_One()))
    return emit();
  OpBuilder::InsertionGuard guard(builder);
  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  // The op's types are known only once its body is.
  auto draft = scf::IfOp::create(builder, loc, TypeRange(), condition,
                                 /*addThenBlock=*/true, /*addElseBlock=*/false);
  builder.setInsertionPointToStart(draft.thenBlock());
  Values values = emit();
  scf::YieldOp::create(builder, loc, values);
  if (values.empty())
    return {};
  builder.restoreInsertionPoint(outside);
  auto branch =
      scf::IfOp::create(builder, loc, TypeRange(ValueRange(values)), condition,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  draft.erase();
  builder.createBlock(&branch.getElseRegion());
  for (Value &value : values)
    value = getZero(value.getType());
  scf::YieldOp::create(builder, loc, values);
  return Values(branch.getResults());
}

Value TileBuilder::pack(ValueRange lanes) const {
  if (lanes.size() == 1)
    return lanes[0];
  return builder.createOrFold<vector::FromElementsOp>(
      loc, VectorType::get(lanes.size(), lanes[0].getType()), lanes);
}

Values TileBuilder::unpack(Value group) const {
  auto type = dyn_cast<VectorType>(group.getType());
  if (!type)
    return {group};
  return llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t i) {
    return builder.createOrFold<vector::ExtractOp>(loc, group, i);
  });
}

Value TileBuilder::accumulate(Value sum, Value left, Value right) const {
  if (isa<IntegerType>(getElementTypeOrSelf(sum)))
    return arith::AddIOp::create(
        builder, loc, sum,
        right ? arith::MulIOp::create(builder, loc, left, right) : left);
  auto fused = arith::FastMathFlags::contract;
  return arith::AddFOp::create(
      builder, loc, sum,
      right ? arith::MulFOp::create(builder, loc, left, right, fused) : left,
      fused);
}

Value TileBuilder::getZero(Type type) const {
  return arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
}

Value TileBuilder::load(Value buffer, ValueRange indices, int64_t width) const {
  if (width == 1)
    return memref::LoadOp::create(builder, loc, buffer, indices);
  Type element = getElementTypeOrSelf(buffer);
  auto op = vector::LoadOp::create(
      builder, loc, VectorType::get(width, element), buffer, indices);
  op.setAlignment(width * getBytes(element));
  return op;
}

void TileBuilder::store(Value group, Value buffer, ValueRange indices) const {
  auto type = dyn_cast<VectorType>(group.getType());
  if (!type) {
    memref::StoreOp::create(builder, loc, group, buffer, indices);
    return;
  }
  vector::StoreOp::create(builder, loc, group, buffer, indices)
      .setAlignment(type.getNumElements() * getBytes(type.getElementType()));
}

namespace {

/// Emits the scalar code of neighbouring columns, and joins its accesses.
class ColumnGroups {
public:
  ColumnGroups(const TileBuilder &tile, const Multiplier &multiplier);

  /// Calls `emitLane` for the `width` points that start at `row` and `column`.
  void emit(Value row, Value column,
            function_ref<void(int64_t, const Values &)> emitLane) const;

  /// The columns that are either all inside the result or all outside.
  int64_t width;

private:
  void join(ArrayRef<Operation *> lanes) const;

  const TileBuilder &tile;
  /// Whether each access of a buffer can be one vector for a group.
  DenseMap<Value, bool> isWide;
};

} // namespace

ColumnGroups::ColumnGroups(const TileBuilder &tile,
                           const Multiplier &multiplier)
    : tile(tile) {
  const Side &side = tile.plan.sides[1];
  width = ShapedType::isDynamic(side.extent)
              ? 1
              : std::gcd(multiplier.width, side.extent);
  if (tile.partials)
    isWide[tile.partials] =
        width <= getMostLanes(getElementTypeOrSelf(tile.partials),
                              tile.plan.vectorBytes);
  LinalgOp root = tile.kernel.root;
  SmallVector<Kernel::Neighbour> members = tile.kernel.prologues;
  members.push_back(tile.kernel.epilogue);
  members.push_back(
      {root, tile.builder.getMultiDimIdentityMap(root.getNumLoops())});
  for (auto [op, loops] : members) {
    if (!op)
      continue;
    for (Value gathered : getReadsOfBody(op).value_or(Values()))
      isWide[gathered] = false;
    for (OpOperand &operand : op->getOpOperands()) {
      std::optional<Access> access =
          Access::get(root, operand.get(),
                      op.getMatchingIndexingMap(&operand).compose(loops));
      int64_t most = getMostLanes(getElementTypeOrSelf(operand.get()),
                                  tile.plan.vectorBytes);
      isWide.try_emplace(operand.get(), true).first->second &=
          access && access->getWidth(side.loops, most) >= width &&
          cast<MemRefType>(operand.get().getType()).isLastDimUnitStride() &&
          access->map.getNumResults() != 0;
    }
  }
}

void ColumnGroups::join(ArrayRef<Operation *> lanes) const {
  OpBuilder::InsertionGuard guard(tile.builder);
  if (auto first = dyn_cast<memref::LoadOp>(lanes.front())) {
    tile.builder.setInsertionPoint(first);
    Value group = tile.load(first.getMemRef(), first.getIndices(), width);
    for (auto [op, value] : llvm::zip(lanes, tile.unpack(group)))
      op->getResult(0).replaceAllUsesWith(value);
  } else {
    auto store = cast<memref::StoreOp>(lanes.front());
    tile.builder.setInsertionPoint(lanes.back());
    tile.store(tile.pack(llvm::map_to_vector(
                   lanes, [](Operation *op) { return op->getOperand(0); })),
               store.getMemRef(), store.getIndices());
  }
  for (Operation *op : lanes)
    op->erase();
}

void ColumnGroups::emit(
    Value row, Value column,
    function_ref<void(int64_t, const Values &)> emitLane) const {
  Values point = tile.place(tile.origin, tile.plan.sides[0].loops, row);
  // Each lane has the same accesses in the same order.
  SmallVector<SmallVector<Operation *>> accesses;
  for (int64_t lane : llvm::seq(width)) {
    Values own =
        tile.place(point, tile.plan.sides[1].loops, tile.add(column, lane));
    // `add` has left at least its constant before the insertion point.
    Block::iterator before = std::prev(tile.builder.getInsertionPoint());
    emitLane(lane, own);
    size_t count = 0;
    for (Operation &op : llvm::make_range(std::next(before),
                                          tile.builder.getInsertionPoint())) {
      if (width == 1 || !isa<memref::LoadOp, memref::StoreOp>(op) ||
          !isWide.lookup(op.getOperand(isa<memref::StoreOp>(op) ? 1 : 0)))
        continue;
      if (lane == 0)
        accesses.emplace_back();
      accesses[count++].push_back(&op);
    }
  }
  for (ArrayRef<Operation *> lanes : accesses)
    join(lanes);
}

Values gemm::emitStart(const TileBuilder &tile, const Multiplier &multiplier) {
  if (tile.partials) {
    Value zero = tile.getZero(getElementTypeOrSelf(tile.partials));
    return Values(multiplier.rows.size() * multiplier.columns.size(),
                  tile.pack(Values(multiplier.width, zero)));
  }
  ColumnGroups groups(tile, multiplier);
  Values sums;
  for (Value row : multiplier.rows)
    for (Value column : multiplier.columns) {
      Value sum;
      for (int64_t first = 0; first < multiplier.width; first += groups.width)
        groups.emit(tile.clamp(0, row, 1),
                    tile.clamp(1, tile.add(column, first), groups.width),
                    [&](int64_t lane, const Values &point) {
                      Value start =
                          tile.kernel.emitStart(tile.builder, point).front();
                      if (multiplier.width == 1) {
                        sum = start;
                        return;
                      }
                      if (!sum)
                        sum = tile.getZero(
                            VectorType::get(multiplier.width, start.getType()));
                      sum = vector::InsertOp::create(tile.builder, tile.loc,
                                                     start, sum, first + lane);
                    });
      sums.push_back(sum);
    }
  return sums;
}

void gemm::emitFinish(const TileBuilder &tile, const Multiplier &multiplier,
                      ValueRange sums) {
  ColumnGroups groups(tile, multiplier);
  auto emitInside = [&](int number, Value offset,
                        function_ref<void(Value)> emit) {
    const Side &side = tile.plan.sides[number];
    Value position = tile.add(tile.starts[number], offset), isInside;
    if (hasEdge(side))
      isInside = tile.isLess(position, tile.count(side.loops, tile.sizes));
    tile.emitIf(isInside, [&] {
      emit(position);
      return Values();
    });
  };
  auto emitLane = [&](Value sum, Value row, Value column, const Values &point) {
    if (tile.partials)
      tile.store(sum, tile.partials, {tile.share, tile.batch, row, column});
    else
      tile.kernel.emitFinish(tile.builder, point, sum);
  };
  for (Value rowOffset : multiplier.rows)
    emitInside(0, rowOffset, [&](Value row) {
      for (Value columnOffset : multiplier.columns) {
        Values lanes = tile.unpack(sums.front());
        sums = sums.drop_front();
        for (int64_t first = 0; first < multiplier.width; first += groups.width)
          emitInside(1, tile.add(columnOffset, first), [&](Value column) {
            groups.emit(row, column, [&](int64_t lane, const Values &point) {
              emitLane(lanes[first + lane], row, tile.add(column, lane), point);
            });
          });
      }
    });
}
