#include "Gpu/Transpose.h"

#include "graft/Analysis/Combiners.h"
#include "graft/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;
using Values = Kernel::Values;

constexpr int64_t side = 32;
/// A row has one element more, which puts a column's in different banks.
constexpr int64_t pitch = side + 1;

std::optional<Transpose> Transpose::match(const Kernel &kernel,
                                          ArrayRef<OpFoldResult> sizes,
                                          int64_t threads,
                                          int64_t sharedBytes) {
  linalg::LinalgOp op = kernel.root;
  auto isLong = [&](unsigned loop) {
    return getConstantIntValue(sizes[loop]).value_or(side) >= side / 2;
  };
  if (!kernel.accumulates || !kernel.serialLoops.empty() || threads < side ||
      kernel.parallelLoops.empty() || !isLong(kernel.parallelLoops.back()))
    return std::nullopt;

  Transpose transpose;
  transpose.writeLoop = kernel.parallelLoops.back();
  transpose.rows = llvm::bit_floor<uint64_t>(threads / side);
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (!map.isFunctionOfDim(transpose.writeLoop) || !isElementUsed(input))
      continue;
    auto last = dyn_cast<AffineDimExpr>(map.getResults().back());
    Value argument = op.getMatchingBlockArgument(input);
    if (!last || last.getPosition() == transpose.writeLoop ||
        !isLong(last.getPosition()) || !argument.getType().isIntOrFloat() ||
        (!transpose.transposed.empty() &&
         last.getPosition() != transpose.readLoop))
      continue;
    sharedBytes -= side * pitch * getElementBytes(argument.getType());
    if (sharedBytes < 0)
      break;
    transpose.readLoop = last.getPosition();
    transpose.transposed.push_back(argument);
  }
  if (transpose.transposed.empty())
    return std::nullopt;
  return transpose;
}

gpu::LaunchOp Transpose::emit(const IndexBuilder &index, const Kernel &kernel,
                              ArrayRef<OpFoldResult> sizes,
                              int64_t maxBlocks) const {
  OpBuilder &builder = index.builder;
  Location loc = index.loc;
  linalg::LinalgOp op = kernel.root;
  Value edge = index.get(side);
  SmallVector<OpFoldResult> tileCounts(sizes);
  for (unsigned loop : {readLoop, writeLoop})
    tileCounts[loop] = index.ceilDiv(index.get(sizes[loop]), edge);
  Grid grid =
      Grid::overBlocks(index, index.count(kernel.parallelLoops, tileCounts),
                       side * rows, maxBlocks);
  Values tiles, corner(op.getNumLoops());
  for (Value argument : transposed)
    tiles.push_back(grid.addShared({side * pitch}, argument.getType()));
  index.split(grid.item, kernel.parallelLoops, tileCounts, corner);
  Value thread = grid.launch.getThreadIds().x;

  // Visits the tile with neighbouring threads `along` one of its loops.
  auto sweep = [&](unsigned along, unsigned across,
                   function_ref<void(ValueRange, Value)> visit) {
    OpBuilder::InsertionGuard guard(builder);
    auto rowLoop =
        scf::ForOp::create(builder, loc, index.get(0), edge, index.get(rows));
    builder.setInsertionPointToStart(rowLoop.getBody());
    Values point = corner, within(corner.size());
    within[along] = index.rem(thread, edge);
    within[across] =
        index.add(index.div(thread, edge), rowLoop.getInductionVar());
    for (unsigned loop : {along, across}) {
      point[loop] = index.add(index.mul(corner[loop], edge), within[loop]);
      if (getConstantIntValue(sizes[loop]).value_or(1) % side == 0)
        continue;
      Value isInside = index.isLess(point[loop], index.get(sizes[loop]));
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, loc, isInside).thenBlock());
    }
    visit(point, index.add(index.mul(within[writeLoop], index.get(pitch)),
                           within[readLoop]));
  };

  sweep(readLoop, writeLoop, [&](ValueRange point, Value place) {
    IRMapping known;
    Values values = emitValues(builder, op, point, transposed, known);
    for (auto [value, tile] : llvm::zip(values, tiles))
      memref::StoreOp::create(builder, loc, value, tile, place);
  });
  gpu::BarrierOp::create(builder, loc);
  sweep(writeLoop, readLoop, [&](ValueRange point, Value place) {
    IRMapping known;
    for (auto [argument, tile] : llvm::zip(transposed, tiles))
      known.map(argument, memref::LoadOp::create(builder, loc, tile, place));
    kernel.emitFinish(builder, point,
                      emitValues(builder, op, point,
                                 op.getBlock()->getTerminator()->getOperands(),
                                 known));
  });
  if (grid.repeats)
    gpu::BarrierOp::create(builder, loc);
  return grid.launch;
}
