#include "Gpu/Chunks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = Kernel::Values;

/// What arguments and allocations are aligned to.
constexpr int64_t bufferAlignment = 16;

/// The most ops that a chunk is unrolled to.
constexpr int64_t maxUnrolledOps = 256;

static bool startsAligned(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  if (Operation *origin = buffer.getDefiningOp())
    return isa<memref::AllocOp, memref::GetGlobalOp>(origin);
  return buffer.getParentBlock()->isEntryBlock() &&
         isa<FunctionOpInterface>(buffer.getParentBlock()->getParentOp());
}

/// The bytes of an element, if `buffer` can be accessed by vectors; else 0.
static int64_t getLaneBytes(Value buffer) {
  Type element = cast<MemRefType>(buffer.getType()).getElementType();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0;
  return llvm::isPowerOf2_32(bits) && startsAligned(buffer) ? bits / 8 : 0;
}

static bool variesWith(AffineMap map, ArrayRef<unsigned> loops) {
  return llvm::any_of(loops,
                      [&](unsigned loop) { return map.isFunctionOfDim(loop); });
}

/// Whether consecutive points of `run` are consecutive elements of `operand`.
static bool isDense(LinalgOp op, OpOperand &operand, ArrayRef<unsigned> run) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (!type || !type.getLayout().isIdentity() ||
      map.getNumResults() < run.size())
    return false;
  unsigned start = map.getNumResults() - run.size();
  return !variesWith(map.getSliceMap(0, start), run) &&
         llvm::equal(map.getResults().drop_front(start), run,
                     [&](AffineExpr index, unsigned loop) {
                       return index == getAffineDimExpr(loop, op.getContext());
                     });
}

Chunks::Chunks(LinalgOp op, ArrayRef<unsigned> loops,
               ArrayRef<OpFoldResult> sizes, int64_t vectorBytes)
    : sizes(sizes) {
  if (loops.empty())
    return;
  auto isRun = [&](ArrayRef<unsigned> last) {
    return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
      return !variesWith(op.getMatchingIndexingMap(&operand), last) ||
             isDense(op, operand, last);
    });
  };
  size_t length = 1;
  while (length < loops.size() && isRun(loops.take_back(length + 1)))
    ++length;
  run.assign(loops.take_back(length));
  outer.assign(loops.drop_back(length));

  isSingleRun = outer.empty();
  int64_t widest = 0;
  bool isStrided = false;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isDense(op, operand, run)) {
      isStrided |= variesWith(op.getMatchingIndexingMap(&operand), run);
      continue;
    }
    dense.insert(operand.get());
    widest = std::max(widest, getLaneBytes(operand.get()));
    isSingleRun &= std::cmp_equal(op.getRank(&operand), length);
  }
  // Chunks would move a warp's scalar accesses further apart.
  if (widest == 0 || vectorBytes <= 4 || isStrided)
    return;
  int64_t lanes =
      std::min<int64_t>(std::min(vectorBytes, bufferAlignment) / widest,
                        maxUnrolledOps / llvm::range_size(*op.getBlock()));
  width = llvm::bit_floor<uint64_t>(std::max<int64_t>(lanes, 1));
  int64_t extent = 1;
  for (unsigned loop : run)
    extent *= getConstantIntValue(sizes[loop]).value_or(width);
  if (!isSingleRun || extent < width)
    width = std::gcd(width, extent);
}

Value Chunks::emitCount(const IndexBuilder &index) const {
  return index.ceilDiv(
      index.mul(index.count(outer, sizes), index.count(run, sizes)),
      index.get(width));
}

namespace {

/// Turns the code of one point into that of several, op by op. Each point is a
/// lane. What is the same for all lanes stays as it is.
class Widener {
public:
  /// `position` stands for a lane's place in the run, which is `start` for the
  /// first. `indices` are those of the run's loops there.
  Widener(const IndexBuilder &index, const llvm::SmallDenseSet<Value> &dense,
          Value position, Value start, Values indices, int64_t count)
      : builder(index.builder), dense(dense), start(start),
        indices(std::move(indices)), lanes(count) {
    for (auto [number, lane] : llvm::enumerate(lanes))
      lane.map(position, index.add(start, index.get(number)));
  }

  /// Returns whether `op` has been replaced.
  bool widen(Operation &op) {
    builder.setInsertionPoint(&op);
    if (auto load = dyn_cast<memref::LoadOp>(op);
        load && isAlongRun(load.getMemRef(), load.getIndices())) {
      widenLoad(load);
    } else if (auto store = dyn_cast<memref::StoreOp>(op);
               store && isAlongRun(store.getMemRef(), store.getIndices())) {
      widenStore(store);
    } else if (op.getNumRegions() == 0 && !varies(op.getOperands()) &&
               wouldOpBeTriviallyDead(&op) &&
               !hasEffect<MemoryEffects::Allocate>(&op)) {
      return false;
    } else {
      for (IRMapping &lane : lanes)
        builder.clone(op, lane);
    }
    return true;
  }

  SmallVector<Values> lookUp(ValueRange values) const {
    return llvm::map_to_vector(lanes, [&](const IRMapping &lane) -> Values {
      return llvm::map_to_vector(
          values, [&](Value value) { return lane.lookupOrDefault(value); });
    });
  }

private:
  bool varies(ValueRange values) const {
    return llvm::any_of(values,
                        [&](Value value) { return lanes[0].contains(value); });
  }

  bool isAlongRun(Value buffer, ValueRange at) const {
    return dense.contains(buffer) &&
           llvm::equal(at.take_back(indices.size()), indices) &&
           !varies(at.drop_back(indices.size()));
  }

  /// A view of `buffer` with one dimension for the run, and a lane's indices.
  std::pair<Value, Values> locate(Location loc, Value buffer, ValueRange at,
                                  int64_t lane) {
    IndexBuilder index(builder, loc);
    Values place = at.drop_back(indices.size());
    place.push_back(index.add(start, index.get(lane)));
    if (indices.size() == 1)
      return {buffer, place};
    SmallVector<ReassociationIndices> groups(place.size());
    for (size_t dim : llvm::seq(at.size()))
      groups[std::min(dim, groups.size() - 1)].push_back(dim);
    return {memref::CollapseShapeOp::create(builder, loc, buffer, groups),
            place};
  }

  /// Of one access for all lanes; 0 if each needs its own.
  int64_t getAccessBytes(Value buffer) const {
    return lanes.size() == 1 ? 0 : getLaneBytes(buffer) * lanes.size();
  }

  VectorType getVectorOf(Type element) const {
    return VectorType::get(lanes.size(), element);
  }

  void widenLoad(memref::LoadOp load) {
    Location loc = load.getLoc();
    int64_t bytes = getAccessBytes(load.getMemRef());
    vector::LoadOp wide;
    for (auto [number, lane] : llvm::enumerate(lanes)) {
      if (!wide) {
        auto [view, place] =
            locate(loc, load.getMemRef(), load.getIndices(), number);
        if (bytes == 0) {
          lane.map(load.getResult(),
                   memref::LoadOp::create(builder, loc, view, place));
          continue;
        }
        wide = vector::LoadOp::create(builder, loc, getVectorOf(load.getType()),
                                      view, place);
        wide.setAlignment(bytes);
      }
      lane.map(load.getResult(),
               vector::ExtractOp::create(builder, loc, wide.getResult(),
                                         static_cast<int64_t>(number)));
    }
  }

  void widenStore(memref::StoreOp store) {
    Location loc = store.getLoc();
    Values values;
    for (IRMapping &lane : lanes)
      values.push_back(lane.lookupOrDefault(store.getValueToStore()));
    int64_t bytes = getAccessBytes(store.getMemRef());
    if (bytes != 0)
      values = {vector::FromElementsOp::create(
          builder, loc, getVectorOf(values.front().getType()), values)};
    for (auto [number, value] : llvm::enumerate(values)) {
      auto [view, place] =
          locate(loc, store.getMemRef(), store.getIndices(), number);
      if (bytes == 0)
        memref::StoreOp::create(builder, loc, value, view, place);
      else
        vector::StoreOp::create(builder, loc, value, view, place)
            .setAlignment(bytes);
    }
  }

  OpBuilder &builder;
  const llvm::SmallDenseSet<Value> &dense;
  Value start;
  Values indices;
  SmallVector<IRMapping, 0> lanes;
};

} // namespace

SmallVector<Values> Chunks::emitPoints(const IndexBuilder &index, Value first,
                                       int64_t count, Values point,
                                       EmitPoint emitPoint) const {
  // It has no listener, since much of what it makes is erased again.
  OpBuilder builder(index.loc.getContext());
  builder.restoreInsertionPoint(index.builder.saveInsertionPoint());
  IndexBuilder draft(builder, index.loc);
  Value start = first;
  if (!outer.empty()) {
    Value length = draft.count(run, sizes);
    start = draft.rem(first, length);
    draft.split(draft.div(first, length), outer, sizes, point);
  }
  auto position =
      arith::AddIOp::create(builder, index.loc, start, draft.get(0));
  draft.split(position, run, sizes, point);
  Values values = emitPoint(builder, point);
  SmallVector<Operation *> ops =
      llvm::to_vector(llvm::make_pointer_range(llvm::make_range(
          std::next(position->getIterator()), builder.getInsertionPoint())));

  builder.setInsertionPoint(position);
  Widener widener(
      draft, dense, position, start,
      llvm::map_to_vector(run, [&](unsigned loop) { return point[loop]; }),
      count);
  SmallVector<Operation *> replaced = {position};
  for (Operation *op : ops)
    if (widener.widen(*op))
      replaced.push_back(op);
  SmallVector<Values> lanes = widener.lookUp(values);
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  return lanes;
}

Values Chunks::emit(const IndexBuilder &index, Value chunk, Values point,
                    EmitPoint emitPoint, ValueRange carried,
                    Merge merge) const {
  OpBuilder &builder = index.builder;
  auto emitFrom = [&](Value first, int64_t count, Values values) {
    for (const Values &lane : emitPoints(index, first, count, point, emitPoint))
      if (merge)
        values = merge(values, lane);
    return values;
  };
  Value step = index.get(width), first = index.mul(chunk, step);
  Value length = index.count(run, sizes), rest = index.rem(length, step);
  if (isZeroInteger(rest))
    return emitFrom(first, width, carried);

  // A last chunk that is short, or runs that are not aligned, go one by one.
  Value end = index.add(first, step);
  Value isWhole = isSingleRun ? index.isLess(first, index.sub(length, rest))
                              : index.isLess(rest, index.get(1));
  auto choice = scf::IfOp::create(builder, index.loc, carried.getTypes(),
                                  isWhole, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(builder, index.loc, emitFrom(first, width, carried));
  builder.setInsertionPointToStart(choice.elseBlock());
  end = index.min(end, index.mul(index.count(outer, sizes), length));
  auto loop = scf::ForOp::create(
      builder, index.loc, first, end, index.get(1), carried,
      [&](OpBuilder &, Location loc, Value at, ValueRange values) {
        scf::YieldOp::create(builder, loc, emitFrom(at, 1, values));
      });
  scf::YieldOp::create(builder, index.loc, loop.getResults());
  return choice.getResults();
}
