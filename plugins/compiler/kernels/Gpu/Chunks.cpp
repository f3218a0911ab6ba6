#include "Gpu/Chunks.h"

#include "Gpu/Unroller.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = Kernel::Values;

/// What arguments and allocations are aligned to.
constexpr int64_t bufferAlignment = 16;

/// The most ops that a chunk is unrolled to.
constexpr int64_t maxUnrolledOps = 256;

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
  Unroller unroller(
      draft, dense, position, start,
      llvm::map_to_vector(run, [&](unsigned loop) { return point[loop]; }),
      count);
  SmallVector<Operation *> replaced = {position};
  for (Operation *op : ops)
    if (unroller.unroll(*op))
      replaced.push_back(op);
  SmallVector<Values> lanes = unroller.lookUp(values);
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
