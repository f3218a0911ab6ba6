// The choice of the sizes that a schedule leaves open.

#include "Gpu/Contraction/Plan.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;
using linalg::LinalgOp;

/// Halves `size` of the side where it is largest, among those that `may`.
static bool halveLarger(Plan &plan, int64_t Side::*size,
                        function_ref<bool(const Side &, int)> may) {
  Side *chosen = nullptr;
  for (auto [i, side] : llvm::enumerate(plan.sides))
    if (side.*size % 2 == 0 && may(side, i) &&
        (!chosen || side.*size >= chosen->*size))
      chosen = &side;
  if (chosen)
    chosen->*size /= 2;
  return chosen;
}

/// Halves `size` while half of it covers `extent` and is a multiple of `unit`.
static int64_t shrinkTo(int64_t extent, int64_t size, int64_t unit) {
  while (ShapedType::isStatic(extent) && size % (2 * unit) == 0 &&
         size / 2 >= extent)
    size /= 2;
  return size;
}

/// A dynamic number counts as plenty.
static int64_t countTiles(const Plan &plan, LinalgOp root) {
  int64_t count = getStaticExtent(root, plan.batch);
  for (const Side &side : plan.sides) {
    if (ShapedType::isDynamic(count) || ShapedType::isDynamic(side.extent))
      return INT64_MAX;
    count *= llvm::divideCeilSigned(side.extent, side.tile);
  }
  return count;
}

/// Splits a long depth if even the smallest tiles leave most of the chip idle.
static int64_t chooseSplitK(const Plan &plan, LinalgOp root,
                            const Options &options) {
  constexpr int64_t leastDepth = 2048, leastSlice = 256;
  int64_t tiles = countTiles(plan, root),
          depth = getStaticExtent(root, plan.depth);
  if (depth < leastDepth || tiles == 0 || tiles > options.minTiles / 2)
    return 1;
  int64_t most = depth / std::max(leastSlice, 2 * plan.slabDepth);
  return std::max<int64_t>(1, std::min(4 * options.minTiles / tiles, most));
}

static void chooseTiles(Plan &plan, LinalgOp root, const Options &options) {
  const RequestedTiles &requested = options.requested;
  bool isWide = getElementBytes(plan.getStagedType()) > 4;
  int64_t leastPart = plan.usesTensorCores ? 16 : 1;
  auto getUnit = [&](int i) { return std::max(requested.part[i], leastPart); };
  for (auto [i, side] : llvm::enumerate(plan.sides)) {
    side.tile = requested.block[i] != automatic
                    ? requested.block[i]
                    : std::max(largestTile / (isWide ? 2 : 1), getUnit(i));
    side.tile = shrinkTo(side.extent, side.tile, getUnit(i));
  }
  auto mayShrink = [&](const Side &side, int i) {
    return requested.block[i] == automatic &&
           side.tile > std::max<int64_t>(32, getUnit(i));
  };
  while (countTiles(plan, root) < options.minTiles &&
         halveLarger(plan, &Side::tile, mayShrink))
    ;

  auto chooseParts = [&] {
    int64_t largest = plan.usesTensorCores ? 64 : isWide ? 4 : 8;
    for (auto [side, size] : llvm::zip(plan.sides, requested.part))
      side.part = size != automatic ? size : std::gcd(side.tile, largest);
  };
  chooseParts();
  while (plan.getThreads() > options.tileThreads &&
         halveLarger(plan, &Side::tile, mayShrink))
    chooseParts();

  // Narrow copies take more registers, so more threads share them.
  bool hasNarrowCopies =
      plan.usesTensorCores && llvm::any_of(plan.sides, [&](const Side &side) {
        return !plan.isAsync(side, side.width) ||
               side.width * getElementBytes(plan.getStagedType()) < 16;
      });
  auto wantsThreads = [&] {
    int64_t area = plan.sides[0].part * plan.sides[1].part;
    int64_t wanted = hasNarrowCopies && area > 512 ? 256 : 128;
    return plan.getThreads() <
           std::min(area <= 16 ? 64 : wanted, options.tileThreads);
  };
  while (wantsThreads() &&
         halveLarger(plan, &Side::part, [&](const Side &side, int i) {
           return requested.part[i] == automatic && side.part > leastPart;
         }))
    ;
}

static void chooseSlabDepth(Plan &plan, const RequestedTiles &requested,
                            LinalgOp root) {
  int64_t area = plan.sides[0].part * plan.sides[1].part;
  int64_t lines = plan.sides[0].tile + plan.sides[1].tile;
  // Small tiles need deeper slabs to cover a load's latency, and have the
  // registers for a thread's part of one.
  int64_t perThread = area >= 64 ? 8 : area >= 32 ? 16 : 32;
  if (requested.slabDepth != automatic)
    plan.slabDepth = std::max(requested.slabDepth, plan.getStepDepth());
  else if (plan.usesTensorCores)
    plan.slabDepth = (lines <= 96 ? 4 : 2) * plan.getStepDepth();
  else
    plan.slabDepth = std::clamp<int64_t>(
        llvm::bit_floor<uint64_t>(perThread * plan.getThreads() / lines), 8,
        32);
  plan.slabDepth = shrinkTo(getStaticExtent(root, plan.depth), plan.slabDepth,
                            plan.getStepDepth());
  // The loop over a slab is unrolled, and must stay in the instruction cache.
  while (!plan.usesTensorCores && plan.slabDepth > 1 &&
         plan.slabDepth * area > 2048)
    plan.slabDepth /= 2;
}

/// Gives up stages, then depth, then area. False if none is left.
static bool saveSharedMemory(Plan &plan) {
  int64_t leastDepth = plan.getStepDepth();
  if (plan.stages > 3 || (plan.stages > 2 && plan.slabDepth <= 2 * leastDepth))
    --plan.stages;
  else if (plan.slabDepth > leastDepth)
    plan.slabDepth /= 2;
  else
    return halveLarger(plan, &Side::tile, [](const Side &side, int) {
      return side.tile % (2 * side.part) == 0;
    });
  return true;
}

Outcome gemm::chooseSizes(Plan &plan, LinalgOp root, const Options &options,
                          const Target &target) {
  const RequestedTiles &requested = options.requested;
  chooseTiles(plan, root, options);
  chooseSlabDepth(plan, requested, root);
  while (plan.getSharedBytes() > options.sharedBytes)
    if (!saveSharedMemory(plan))
      return target.refuse() << "expected at most " << options.sharedBytes
                             << " bytes of shared memory, but the smallest "
                                "tiles take "
                             << plan.getSharedBytes();
  if (plan.getThreads() > maxThreads)
    return target.refuse() << "expected at most " << maxThreads
                           << " threads in a block, but these tile sizes take "
                           << plan.getThreads();
  if (requested.block[0] == automatic && requested.block[1] == automatic)
    plan.splitK = chooseSplitK(plan, root, options);
  return Outcome::success();
}
