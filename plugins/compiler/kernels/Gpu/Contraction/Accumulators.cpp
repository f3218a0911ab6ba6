// A tile's reads and writes of the result, with the prologue and the epilogue.

#include "Gpu/Contraction/Block.h"
#include "Neutral.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;
using linalg::LinalgOp;

namespace {

/// Emits the scalar code of neighbouring columns, and joins its accesses.
class ColumnGroups {
public:
  ColumnGroups(const TileBuilder &tile, const Fragments &fragments);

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

ColumnGroups::ColumnGroups(const TileBuilder &tile, const Fragments &fragments)
    : tile(tile) {
  const Side &side = tile.plan.sides[1];
  width = ShapedType::isDynamic(side.extent)
              ? 1
              : std::gcd(fragments.width, side.extent);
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

Values gemm::emitStart(const TileBuilder &tile, const Fragments &fragments) {
  if (tile.partials) {
    Value zero = emitEmptySum(tile.builder, tile.loc,
                              getElementTypeOrSelf(tile.partials));
    return Values(fragments.rows.size() * fragments.columns.size(),
                  tile.pack(Values(fragments.width, zero)));
  }
  ColumnGroups groups(tile, fragments);
  Values sums;
  for (Value row : fragments.rows)
    for (Value column : fragments.columns) {
      Value sum;
      for (int64_t first = 0; first < fragments.width; first += groups.width)
        groups.emit(tile.clamp(0, row, 1),
                    tile.clamp(1, tile.add(column, first), groups.width),
                    [&](int64_t lane, const Values &point) {
                      Value start =
                          tile.kernel.emitStart(tile.builder, point).front();
                      if (fragments.width == 1) {
                        sum = start;
                        return;
                      }
                      if (!sum)
                        sum = tile.getZero(
                            VectorType::get(fragments.width, start.getType()));
                      sum = vector::InsertOp::create(tile.builder, tile.loc,
                                                     start, sum, first + lane);
                    });
      sums.push_back(sum);
    }
  return sums;
}

void gemm::emitFinish(const TileBuilder &tile, const Fragments &fragments,
                      ValueRange sums) {
  ColumnGroups groups(tile, fragments);
  auto emitInside = [&](int number, Value offset,
                        function_ref<void(Value)> emit) {
    const Side &side = tile.plan.sides[number];
    Value position = tile.add(tile.starts[number], offset), isInside;
    if (side.hasEdge())
      isInside = tile.isLess(position, tile.count(side.loops, tile.sizes));
    tile.emitIf(isInside, [&] {
      emit(position);
      return Values();
    });
  };
  auto emitLane = [&](Value sum, Value row, Value column, const Values &point) {
    if (tile.partials)
      tile.store(sum, tile.partials, {tile.slice, tile.batch, row, column});
    else
      tile.kernel.emitFinish(tile.builder, point, sum);
  };
  for (Value rowOffset : fragments.rows)
    emitInside(0, rowOffset, [&](Value row) {
      for (Value columnOffset : fragments.columns) {
        Values lanes = tile.unpack(sums.front());
        sums = sums.drop_front();
        for (int64_t first = 0; first < fragments.width; first += groups.width)
          emitInside(1, tile.add(columnOffset, first), [&](Value column) {
            groups.emit(row, column, [&](int64_t lane, const Values &point) {
              emitLane(lanes[first + lane], row, tile.add(column, lane), point);
            });
          });
      }
    });
}
