#include "Gpu/Contraction/Plan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;
using linalg::LinalgOp;

/// A size that is left to the op.
constexpr int64_t automatic = 0;
constexpr int64_t largestTile = 128, maxThreads = 1024;

namespace {

/// The sizes that the user gave for one of the two paths.
struct Wishes {
  std::array<int64_t, 2> tiles, parts;
  int64_t slabDepth;
};

/// What automatic sizes aim at: at least `tiles`, of at most `threads` each.
struct Aims {
  int64_t tiles, threads;
};

} // namespace

int64_t Plan::getThreads() const {
  return sides[0].tile / sides[0].part * (sides[1].tile / sides[1].part) *
         (usesTensorCores ? lanesPerWarp : 1);
}

int64_t Plan::getSlabSize(const Side &side) const {
  int64_t bytes = getBytes(getStagedType());
  int64_t skew = side.isAlongDepth && !usesTensorCores
                     ? std::max<int64_t>(bankRowBytes, 16 * slabDepth)
                     : 0;
  return llvm::divideCeil(
      llvm::alignTo(side.tile * slabDepth * bytes + skew, 16), bytes);
}

int64_t Plan::getStageSize() const {
  return getSlabSize(sides[0]) + getSlabSize(sides[1]);
}

int64_t Plan::getSharedBytes() const {
  return stages * getStageSize() * getBytes(getStagedType());
}

bool Plan::isAsync(const Side &side, int64_t width) const {
  return usesTensorCores && side.value == side.argument && width > 1;
}

/// 80 and 90 for "sm_90a,sm_80", in that order; none for another maker's chip.
static SmallVector<int64_t> readCapabilities(const Target &target) {
  OpFoldResult source = target.findNamed("chip");
  auto chip = dyn_cast_if_present<Attribute>(source);
  if (auto param = dyn_cast_if_present<Value>(source)) {
    ArrayRef<Attribute> all = target.getState().getParams(param);
    if (all.size() == 1 || target.getIndex() < all.size())
      chip = all[all.size() == 1 ? 0 : target.getIndex()];
  }
  auto text = dyn_cast_if_present<StringAttr>(chip);
  SmallVector<int64_t> capabilities;
  for (StringRef name : llvm::split(text ? text.getValue() : "", ',')) {
    name = name.trim();
    if (int64_t number = 0;
        name.consume_front("sm_") && !name.consumeInteger(10, number))
      capabilities.push_back(number);
  }
  llvm::sort(capabilities);
  return capabilities;
}

/// The most shared memory that a block of an NVIDIA chip can ask for.
static int64_t getSharedLimit(int64_t capability) {
  if (capability < 80)
    return staticSharedBytes;
  if (capability == 80 || capability == 87)
    return 163 << 10;
  return capability >= 90 && capability < 120 ? 227 << 10 : 99 << 10;
}

/// Reads two tile sizes, two sizes of their parts, and a slab's depth.
static Result<Wishes> readWishes(const Target &target,
                                 std::array<StringRef, 5> names,
                                 bool isForTensorCores) {
  std::array<int64_t, 5> sizes{};
  for (auto [size, name] : llvm::zip(sizes, names)) {
    GRAFT_TRY(size, target.readNamedInt(name, {0, 1 << 16}));
    if (isForTensorCores && size != automatic &&
        (size < 16 || size > 256 || !llvm::isPowerOf2_64(size)))
      return target.refuse()
             << "expected " << name << " to be 0, 16, 32, 64, 128 or 256, got "
             << size;
  }
  for (int i : {0, 1}) {
    int64_t tile = sizes[i] == automatic ? largestTile : sizes[i];
    if (sizes[i + 2] != automatic && tile % sizes[i + 2] != 0)
      return target.refuse() << names[i + 2] << " must divide " << names[i]
                             << ": expected a positive multiple of "
                             << sizes[i + 2] << ", got " << tile;
  }
  return Wishes{{sizes[0], sizes[1]}, {sizes[2], sizes[3]}, sizes[4]};
}

/// The f16 or bf16 value that `factor` widens to f32, if any.
static Value findHalf(Value factor) {
  auto widen = factor.getDefiningOp<arith::ExtFOp>();
  return widen && factor.getType().isF32() &&
                 isa<Float16Type, BFloat16Type>(widen.getIn().getType())
             ? widen.getIn()
             : Value();
}

/// Finds the input of `side` that varies with the most loops, and its order.
static void findAccess(Side &side, LinalgOp root, const Plan &plan) {
  llvm::SetVector<Value> sources;
  sources.insert(side.value);
  for (size_t i = 0; i < sources.size(); ++i)
    if (Operation *op = sources[i].getDefiningOp(); op && root->isAncestor(op))
      sources.insert_range(op->getOperands());
  size_t most = 0;
  for (OpOperand *input : root.getDpsInputOperands()) {
    if (!isa<MemRefType>(input->get().getType()))
      continue;
    Value argument = root.getMatchingBlockArgument(input);
    size_t count = getLoopsOf(root, argument).count();
    std::optional<Access> access =
        Access::get(root, input->get(), root.getMatchingIndexingMap(input));
    if (!sources.contains(argument) || !access || count <= most)
      continue;
    most = count;
    side.access = access;
    side.argument = argument;
  }
  if (!side.access)
    return;
  int64_t across = side.access->getRun(side.loops),
          down = side.access->getRun(plan.depth);
  if (across != down)
    side.isAlongDepth = down > across;
  int64_t lanes =
      std::min(getMostLanes(side.argument.getType(), plan.vectorBytes),
               getMostLanes(side.value.getType(), plan.vectorBytes));
  LoopList along = side.isAlongDepth ? plan.depth : side.loops;
  side.width = side.access->getWidth(along, lanes);
  side.hopedWidth = side.access->getWidth(along, lanes, /*isHopeful=*/true);
}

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

/// Cuts a long depth if even the smallest tiles leave most of the chip idle.
static int64_t countShares(const Plan &plan, LinalgOp root, Aims aims) {
  constexpr int64_t leastDepth = 2048, leastShare = 256;
  int64_t tiles = countTiles(plan, root),
          depth = getStaticExtent(root, plan.depth);
  if (depth < leastDepth || tiles == 0 || tiles > aims.tiles / 2)
    return 1;
  int64_t most = depth / std::max(leastShare, 2 * plan.slabDepth);
  return std::max<int64_t>(1, std::min(4 * aims.tiles / tiles, most));
}

static void chooseTiles(Plan &plan, const Wishes &wishes, LinalgOp root,
                        Aims aims) {
  bool isWide = getBytes(plan.getStagedType()) > 4;
  int64_t leastPart = plan.usesTensorCores ? 16 : 1;
  auto getUnit = [&](int i) { return std::max(wishes.parts[i], leastPart); };
  for (auto [i, side] : llvm::enumerate(plan.sides)) {
    side.tile = wishes.tiles[i] != automatic
                    ? wishes.tiles[i]
                    : std::max(largestTile / (isWide ? 2 : 1), getUnit(i));
    side.tile = shrinkTo(side.extent, side.tile, getUnit(i));
  }
  auto mayShrink = [&](const Side &side, int i) {
    return wishes.tiles[i] == automatic &&
           side.tile > std::max<int64_t>(32, getUnit(i));
  };
  while (countTiles(plan, root) < aims.tiles &&
         halveLarger(plan, &Side::tile, mayShrink))
    ;

  auto chooseParts = [&] {
    int64_t largest = plan.usesTensorCores ? 64 : isWide ? 4 : 8;
    for (auto [side, wish] : llvm::zip(plan.sides, wishes.parts))
      side.part = wish != automatic ? wish : std::gcd(side.tile, largest);
  };
  chooseParts();
  while (plan.getThreads() > aims.threads &&
         halveLarger(plan, &Side::tile, mayShrink))
    chooseParts();

  // Narrow copies take more registers, so more threads share them.
  bool hasNarrowCopies =
      plan.usesTensorCores && llvm::any_of(plan.sides, [&](const Side &side) {
        return !plan.isAsync(side, side.width) || side.width < 8;
      });
  auto wantsThreads = [&] {
    int64_t area = plan.sides[0].part * plan.sides[1].part;
    int64_t wanted = hasNarrowCopies && area > 512 ? 256 : 128;
    return plan.getThreads() < std::min(area <= 16 ? 64 : wanted, aims.threads);
  };
  while (wantsThreads() &&
         halveLarger(plan, &Side::part, [&](const Side &side, int i) {
           return wishes.parts[i] == automatic && side.part > leastPart;
         }))
    ;
}

static void chooseSlabDepth(Plan &plan, const Wishes &wishes, LinalgOp root) {
  int64_t area = plan.sides[0].part * plan.sides[1].part;
  int64_t lines = plan.sides[0].tile + plan.sides[1].tile;
  // Small tiles need deeper slabs to cover a load's latency, and have the
  // registers for a thread's share of one.
  int64_t share = area >= 64 ? 8 : area >= 32 ? 16 : 32;
  if (wishes.slabDepth != automatic)
    plan.slabDepth = wishes.slabDepth;
  else if (plan.usesTensorCores)
    plan.slabDepth = lines <= 96 ? 64 : 32;
  else
    plan.slabDepth = std::clamp<int64_t>(
        llvm::bit_floor<uint64_t>(share * plan.getThreads() / lines), 8, 32);
  plan.slabDepth = shrinkTo(getStaticExtent(root, plan.depth), plan.slabDepth,
                            plan.usesTensorCores ? 16 : 1);
  // The loop over a slab is unrolled, and must stay in the instruction cache.
  while (!plan.usesTensorCores && plan.slabDepth > 1 &&
         plan.slabDepth * area > 2048)
    plan.slabDepth /= 2;
}

/// Gives up stages, then depth, then area. False if none is left.
static bool saveSharedMemory(Plan &plan) {
  int64_t leastDepth = plan.usesTensorCores ? 16 : 1;
  if (plan.stages > 3 || (plan.stages > 2 && plan.slabDepth <= 32))
    --plan.stages;
  else if (plan.slabDepth > leastDepth)
    plan.slabDepth /= 2;
  else
    return halveLarger(plan, &Side::tile, [](const Side &side, int) {
      return side.tile % (2 * side.part) == 0;
    });
  return true;
}

Result<Plan> Plan::make(const Kernel &kernel, ArrayRef<int64_t> unsetSizes,
                        const Target &target) {
  GRAFT_TRY(Wishes plain,
            readWishes(target,
                       {"tile_m", "tile_n", "thread_m", "thread_n", "tile_k"},
                       /*isForTensorCores=*/false));
  if (unsetSizes.equals({plain.tiles[0], plain.tiles[1], plain.slabDepth,
                         plain.parts[0], plain.parts[1]}))
    plain = {};
  GRAFT_TRY(Wishes tensor, readWishes(target,
                                      {"mma_tile_m", "mma_tile_n", "mma_warp_m",
                                       "mma_warp_n", "mma_tile_k"},
                                      /*isForTensorCores=*/true));
  GRAFT_TRY(int64_t stages, target.readNamedInt("mma_stages", {2, 8}));
  GRAFT_TRY(int64_t mayUseTensorCores,
            target.readNamedInt("tensor_cores", {0, 1}));
  Aims aims{};
  GRAFT_TRY(aims.tiles, target.readNamedInt("min_tiles", {1, INT32_MAX}));
  GRAFT_TRY(aims.threads, target.readNamedInt("tile_threads", {1, maxThreads}));
  GRAFT_TRY(int64_t sharedBytes,
            target.readNamedInt("shared_bytes", IntRange::positive()));
  Plan plan;
  GRAFT_TRY(plan.vectorBytes, target.readNamedInt("vector_bytes", {1, 16}));
  GRAFT_TRY(plan.maxBlocks, target.readNamedInt("max_blocks", {1, INT32_MAX}));
  GRAFT_TRY(Contraction form, kernel.matchContraction(target));

  SmallVector<int64_t> capabilities = readCapabilities(target);
  int64_t capability = capabilities.empty() ? 0 : capabilities.front();
  Value left = findHalf(form.left), right = findHalf(form.right);
  plan.usesTensorCores = mayUseTensorCores && capability >= 80 && left &&
                         right && left.getType() == right.getType();
  plan.batch = form.batch;
  plan.depth = form.depth;
  plan.sides[0].value = plan.usesTensorCores ? left : form.left;
  plan.sides[1].value = plan.usesTensorCores ? right : form.right;
  plan.sides[0].loops = form.rows;
  plan.sides[1].loops = form.columns;
  plan.sides[0].isAlongDepth = true;
  for (Side &side : plan.sides) {
    side.extent = getStaticExtent(kernel.root, side.loops);
    findAccess(side, kernel.root, plan);
    if (plan.isAsync(side, side.hopedWidth))
      plan.stages = stages;
  }

  const Wishes &wishes = plan.usesTensorCores ? tensor : plain;
  chooseTiles(plan, wishes, kernel.root, aims);
  chooseSlabDepth(plan, wishes, kernel.root);
  for (int64_t each : capabilities)
    sharedBytes = std::min(sharedBytes, getSharedLimit(each));
  while (plan.getSharedBytes() > sharedBytes)
    if (!saveSharedMemory(plan))
      return target.refuse() << "expected at most " << sharedBytes
                             << " bytes of shared memory, but the smallest "
                                "tiles take "
                             << plan.getSharedBytes();
  if (plan.getThreads() > maxThreads)
    return target.refuse() << "expected at most " << maxThreads
                           << " threads in a block, but these tile sizes take "
                           << plan.getThreads();
  if (wishes.tiles[0] == automatic && wishes.tiles[1] == automatic)
    plan.shares = countShares(plan, kernel.root, aims);
  plan.usesDynamicShared =
      capability != 0 && plan.getSharedBytes() > staticSharedBytes;
  for (Side &side : plan.sides)
    for (int64_t *width : {&side.width, &side.hopedWidth})
      *width = std::gcd(*width, side.isAlongDepth ? plan.slabDepth : side.tile);
  return plan;
}
