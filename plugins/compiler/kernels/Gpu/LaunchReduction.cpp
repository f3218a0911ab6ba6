#include "Gpu/Chunks.h"
#include "Gpu/ThreadGroups.h"
#include "Reduction.h"
#include "graft/Types.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "LaunchReduction.ops.inc"

using namespace mlir;
using namespace graft;
using Values = Kernel::Values;

/// A thread that takes this many steps is worth what it costs to merge.
constexpr int64_t stepsPerThread = 8;

/// A second launch costs more than it gains for a thread of fewer steps.
constexpr int64_t maxUncutSteps = 64;

/// The f32 in 32 bytes, the least that a GPU reads from its memory.
constexpr int64_t minColumns = 8;

namespace {

struct Limits : BlockLimits {
  int64_t minBlocks = 0, vectorBytes = 0;
};

/// Emits the launches of one reduction.
class Launcher {
public:
  Launcher(OpBuilder &builder, const Kernel &kernel, const Reduction &reduction,
           const Limits &limits)
      : builder(builder), loc(kernel.root->getLoc()), index(builder, loc),
        kernel(kernel), reduction(reduction), limits(limits),
        sizes(kernel.emitLoopSizes(builder)),
        outputs(index.count(reduction.outputs, sizes)) {}

  SmallVector<Operation *> emit();

private:
  /// Adds one step of an output to the values so far.
  using EmitStep = function_ref<Values(Value output, Value step, ValueRange)>;
  using EmitEnd = function_ref<void(Value output, Value part, ValueRange)>;

  ThreadGroups chooseGroups(Value steps, bool isByColumns) const;
  Value emitPartCount(const ThreadGroups &groups, Value outputTiles,
                      Value steps) const;
  /// Each of the `outputTiles` gets `parts` blocks, which share its `steps`.
  gpu::LaunchOp launch(const ThreadGroups &groups, Value outputTiles,
                       Value parts, Value steps, EmitStep emitStep,
                       EmitEnd emitEnd) const;
  Values emitPoint(Value output) const;
  void emitFinish(Value output, ValueRange values) const;

  OpBuilder &builder;
  Location loc;
  IndexBuilder index;
  const Kernel &kernel;
  const Reduction &reduction;
  Limits limits;
  SmallVector<OpFoldResult> sizes;
  Value outputs;
};

} // namespace

ThreadGroups Launcher::chooseGroups(Value steps, bool isByColumns) const {
  std::optional<int64_t> width = getConstantIntValue(outputs);
  std::optional<int64_t> depth = getConstantIntValue(steps);
  int64_t neighbours = std::min(coalescedThreads, limits.threads);
  ThreadGroups groups;
  groups.areInterleaved = isByColumns;
  if (isByColumns) {
    groups.size = cover(depth, limits.threads / cover(width, neighbours));
    // Fewer columns to a block, down to a sector of memory, may spare a cut.
    for (int64_t columns = neighbours; depth && columns >= minColumns;
         columns /= 2)
      if (int64_t size = cover(depth, limits.threads / cover(width, columns));
          *depth < size * maxUncutSteps) {
        groups.size = size;
        break;
      }
  } else {
    groups.size = cover(depth, neighbours);
    auto wantsMore = [&] {
      return (width &&
              *width < limits.minBlocks * limits.threads / groups.size) ||
             (depth && *depth > groups.size * stepsPerThread);
    };
    while (groups.size < cover(depth, limits.threads) && wantsMore())
      groups.size *= 2;
  }
  groups.fill(width, limits);
  return groups;
}

Value Launcher::emitPartCount(const ThreadGroups &groups, Value outputTiles,
                              Value steps) const {
  Value one = index.get(1);
  Value room =
      index.div(index.get(limits.minBlocks), index.max(outputTiles, one));
  Value work = index.div(steps, index.get(groups.size * stepsPerThread));
  if (getConstantIntValue(room).value_or(2) < 2 ||
      getConstantIntValue(work).value_or(maxUncutSteps) * stepsPerThread <
          maxUncutSteps)
    return one;
  return index.max(index.min(room, work), one);
}

gpu::LaunchOp Launcher::launch(const ThreadGroups &groups, Value outputTiles,
                               Value parts, Value steps, EmitStep emitStep,
                               EmitEnd emitEnd) const {
  Grid grid = Grid::overBlocks(index, index.mul(outputTiles, parts),
                               groups.getThreads(), limits.maxBlocks);
  Value thread = grid.launch.getThreadIds().x, size = index.get(groups.size);
  Value rank = groups.emitRank(index, thread);
  Value part = index.rem(grid.item, parts);
  Value output =
      index.add(index.mul(index.div(grid.item, parts), index.get(groups.count)),
                groups.emitGroup(index, thread));

  // A group past the last output takes no steps, but still meets the others.
  Value isLeader = index.isLess(rank, index.get(1));
  if (!isZeroInteger(index.rem(outputs, index.get(groups.count)))) {
    Value exists = index.isLess(output, outputs);
    steps = arith::SelectOp::create(builder, loc, exists, steps, index.get(0));
    isLeader = arith::AndIOp::create(builder, loc, isLeader, exists);
  }
  Value first = index.add(index.mul(part, size), rank);
  Value stride = index.mul(parts, size);
  auto loop = scf::ForOp::create(
      builder, loc, first, steps, stride, reduction.emitNeutral(builder),
      [&](OpBuilder &, Location, Value step, ValueRange values) {
        scf::YieldOp::create(builder, loc, emitStep(output, step, values));
      });
  Values merged = groups.emitMerge(index, grid, loop.getResults(),
                                   [&](ValueRange a, ValueRange b) {
                                     return reduction.emitMerge(builder, a, b);
                                   });
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, loc, isLeader).thenBlock());
  emitEnd(output, part, merged);
  builder.setInsertionPointAfter(grid.launch);
  return grid.launch;
}

Values Launcher::emitPoint(Value output) const {
  Values point(sizes.size());
  index.split(output, reduction.outputs, sizes, point);
  return point;
}

void Launcher::emitFinish(Value output, ValueRange values) const {
  Values point = emitPoint(output);
  kernel.emitFinish(
      builder, point,
      reduction.emitMerge(builder, kernel.emitStart(builder, point), values));
}

SmallVector<Operation *> Launcher::emit() {
  Chunks chunks(kernel.root, reduction.depth, sizes,
                reduction.isByColumns ? 0 : limits.vectorBytes);
  Value one = index.get(1), steps = chunks.emitCount(index);
  ThreadGroups groups = chooseGroups(steps, reduction.isByColumns);
  Value outputTiles = index.ceilDiv(outputs, index.get(groups.count));
  Value parts = emitPartCount(groups, outputTiles, steps);

  auto addChunk = [&](Value output, Value chunk, ValueRange values) {
    return chunks.emit(
        index, chunk, emitPoint(output),
        [&](OpBuilder &inner, ValueRange point) {
          return reduction.emitTerms(inner, point);
        },
        values,
        [&](ValueRange sums, ValueRange terms) {
          return reduction.emitMerge(builder, sums, terms);
        });
  };
  auto finish = [&](Value output, Value, ValueRange values) {
    emitFinish(output, values);
  };
  if (isOneInteger(parts))
    return {launch(groups, outputTiles, one, steps, addChunk, finish)};

  // Where there are several parts, there are at most minBlocks blocks.
  int64_t capacity = getConstantIntValue(index.mul(outputs, parts))
                         .value_or(limits.minBlocks * groups.count);
  Values partials;
  for (const Combiner &combiner : reduction.combiners)
    partials.push_back(memref::AllocOp::create(
        builder, loc,
        MemRefType::get(capacity, combiner.op->getResult(0).getType())));
  auto keepPart = [&](Value output, Value part, ValueRange values) {
    if (!getConstantIntValue(parts)) {
      auto isCut = scf::IfOp::create(builder, loc, index.isLess(one, parts),
                                     /*withElseRegion=*/true);
      builder.setInsertionPointToStart(isCut.elseBlock());
      emitFinish(output, values);
      builder.setInsertionPointToStart(isCut.thenBlock());
    }
    Value place = index.add(index.mul(output, parts), part);
    for (auto [value, buffer] : llvm::zip(values, partials))
      memref::StoreOp::create(builder, loc, value, buffer, place);
  };
  auto addPart = [&](Value output, Value part, ValueRange values) {
    Value place = index.add(index.mul(output, parts), part);
    Values terms;
    for (Value buffer : partials)
      terms.push_back(memref::LoadOp::create(builder, loc, buffer, place));
    return reduction.emitMerge(builder, values, terms);
  };
  Operation *first =
      launch(groups, outputTiles, parts, steps, addChunk, keepPart);
  groups = chooseGroups(parts, /*isByColumns=*/false);
  Value isCut = index.min(index.sub(parts, one), one);
  outputTiles =
      index.mul(index.ceilDiv(outputs, index.get(groups.count)), isCut);
  Operation *second = launch(groups, outputTiles, one, parts, addPart, finish);
  for (Value buffer : partials)
    memref::DeallocOp::create(builder, loc, buffer);
  return {first, second};
}

Outcome ops::LaunchReductionOp::applyToOne(TransformRewriter &rewriter,
                                           linalg::LinalgOp op,
                                           ResultList &results,
                                           Target &target) {
  GRAFT_TRY(BlockLimits block, BlockLimits::read(target, {1, 1024}));
  Limits limits{block};
  GRAFT_TRY(limits.minBlocks, target.readNamedInt("min_blocks", {1, 65535}));
  GRAFT_TRY(limits.vectorBytes,
            target.readNamedInt("vector_bytes", IntRange::nonNegative()));
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));
  GRAFT_TRY(Reduction reduction, Reduction::match(kernel, target));

  int64_t bytesPerThread = 0;
  for (Value accumulator : op.getRegionOutputArgs())
    bytesPerThread += getElementBytes(accumulator.getType());
  limits.fitShared(bytesPerThread);

  rewriter.setInsertionPoint(kernel.getLast());
  results.push_back(ResultList::Entry::of(
      Launcher(rewriter, kernel, reduction, limits).emit()));
  kernel.erase(rewriter);
  return Outcome::success();
}
