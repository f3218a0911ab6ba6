// A group of rows on a GPU: a group of threads shares out each row's columns,
// and all of them learn the result of each reduction.

#include "Gpu/Groups.h"
#include "graft/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using Values = Kernel::Values;

/// The columns that a thread should have, and the most that it keeps in
/// registers.
constexpr int64_t usualColumns = 8, maxKeptColumns = 16;
/// Fewer threads than this leave a GPU idle.
constexpr int64_t busyThreads = 1 << 15;

static ThreadGroups chooseGroups(const RowGroup &group, Value rows,
                                 Value columns, BlockLimits limits) {
  int64_t bytes = 0;
  for (const RowGroup::Member &member : group.members)
    if (member.reduction)
      for (const Combiner &combiner : member.reduction->combiners)
        bytes += 2 * getElementBytes(combiner.op->getResult(0).getType());
  limits.fitShared(bytes);

  std::optional<int64_t> numRows = getConstantIntValue(rows),
                         length = getConstantIntValue(columns);
  int64_t neighbours = std::min(coalescedThreads, limits.threads);
  ThreadGroups groups;
  groups.areInterleaved = group.getLead().reduction->isByColumns;
  groups.size = cover(length, neighbours);
  if (groups.areInterleaved)
    groups.size = cover(length, limits.threads / cover(numRows, neighbours));
  else
    while (groups.size < cover(length, limits.threads) &&
           (numRows.value_or(busyThreads) * groups.size < busyThreads ||
            length.value_or(1024) > groups.size * usualColumns))
      groups.size *= 2;
  groups.fill(numRows, limits);
  return groups;
}

gpu::LaunchOp graft::launchRows(OpBuilder &builder, const RowGroup &group,
                                BlockLimits limits) {
  Location loc = group.getLead().op->getLoc();
  IndexBuilder index(builder, loc);
  SmallVector<OpFoldResult> sizes = group.emitSizes(builder);
  Value rows = index.count(group.rows, sizes),
        columns = index.count(group.columns, sizes);
  ThreadGroups groups = chooseGroups(group, rows, columns, limits);
  Grid grid = Grid::overBlocks(index, index.ceilDiv(rows, groups.count),
                               groups.getThreads(), limits.maxBlocks);
  Value thread = grid.launch.getThreadIds().x;
  Value rank = groups.emitRank(index, thread);

  // What lies past the last row or column repeats it, and is not stored.
  auto clamp = [&](Value &number, Value end, int64_t step, Value condition) {
    if (isZeroInteger(index.rem(end, step)))
      return condition;
    Value exists = index.isLess(number, end);
    number = index.min(number, index.sub(end, 1));
    return builder.createOrFold<arith::AndIOp>(loc, condition, exists);
  };
  Value always = arith::ConstantIntOp::create(builder, loc, 1, 1);
  Value number = index.add(index.mul(grid.item, groups.count),
                           groups.emitGroup(index, thread));
  Value hasRow = clamp(number, rows, groups.count, always);
  Values point(sizes.size());
  index.split(number, group.rows, sizes, point);
  RowValues row(builder, group, point);
  auto atColumn = [&](Value column) {
    index.split(column, group.columns, sizes, point);
    return row.at(point);
  };
  auto store = [&](RowValues &values, ValueRange buffers, Value condition) {
    for (Value buffer : buffers)
      values.get(buffer);
    if (!buffers.empty())
      emitWhere(index, condition, [&] { values.emitStores(buffers); });
  };

  SmallVector<std::pair<RowValues, Value>, 0> kept;
  std::optional<int64_t> length = getConstantIntValue(columns);
  if (length && *length <= maxKeptColumns * groups.size)
    for (int64_t first = 0; first < *length; first += groups.size) {
      Value column = index.add(rank, first), exists = always;
      if (first + groups.size > *length)
        exists = clamp(column, columns, groups.size, always);
      kept.emplace_back(atColumn(column), exists);
    }

  row.runAll([&](const RowGroup::Pass &pass) {
    const RowGroup::Member *member =
        pass.reduction ? &group.members[*pass.reduction] : nullptr;
    auto step = [&](RowValues &values, Value exists, ValueRange sofar) {
      store(values, pass.stored,
            builder.createOrFold<arith::AndIOp>(loc, hasRow, exists));
      if (!member)
        return Values();
      Values next = member->reduction->emitMerge(builder, sofar,
                                                 values.emitTerms(*member));
      for (auto [value, before] : llvm::zip(next, sofar))
        value =
            builder.createOrFold<arith::SelectOp>(loc, exists, value, before);
      return next;
    };
    Values parts = member ? member->reduction->emitNeutral(builder) : Values();
    for (auto &[values, exists] : kept)
      parts = step(values, exists, parts);
    if (kept.empty())
      parts =
          scf::ForOp::create(
              builder, loc, rank, columns, index.get(groups.size), parts,
              [&](OpBuilder &, Location, Value column, ValueRange sofar) {
                RowValues values = atColumn(column);
                scf::YieldOp::create(builder, loc, step(values, always, sofar));
              })
              .getResults();
    if (!member)
      return parts;
    return groups.emitAllReduce(
        index, grid, parts, [&](ValueRange a, ValueRange b) {
          return member->reduction->emitMerge(builder, a, b);
        });
  });
  store(
      row, group.stored,
      builder.createOrFold<arith::AndIOp>(loc, hasRow, index.isLess(rank, 1)));
  return grid.launch;
}
