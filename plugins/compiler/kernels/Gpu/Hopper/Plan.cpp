#include "Gpu/Hopper/Plan.h"

#include "graft/Hardware.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::hopper;
using Dimension = TensorView::Dimension;

constexpr int64_t maxStages = 8, maxTile = 256;

Result<Options> Options::read(const Target &target) {
  Options options;
  GRAFT_TRY(Target::Ints tile, target.readNamedInts("block_tile"));
  if (!tile.empty() && tile.size() != 2)
    return target.refuse() << "expected 2 sizes in block_tile, got "
                           << tile.size();
  for (auto [size, asked] : llvm::zip(options.tile, tile)) {
    if (!llvm::is_contained({0, 64, 128, 256}, asked))
      return target.refuse()
             << "expected a size of 0, 64, 128 or 256 in block_tile, got "
             << asked;
    size = asked;
  }
  GRAFT_TRY(options.stages, target.readNamedInt("stages", {2, maxStages}));
  GRAFT_TRY(options.cluster, target.readNamedInt("cluster", {1, 4}));
  if (options.cluster == 3)
    return target.refuse("expected a cluster of 1, 2 or 4 blocks, got 3");
  GRAFT_TRY(options.blocks, target.readNamedInt("blocks", {0, INT32_MAX}));
  GRAFT_TRY(options.hasProducer, target.readNamedInt("producer", {0, 1}));
  GRAFT_TRY(options.usesParity, target.readNamedInt("parity", {0, 1}));
  return options;
}

/// Joins `loops` to one dimension, if their strides allow that.
static std::optional<Dimension> join(Dimension::Role role, gemm::LoopList loops,
                                     ArrayRef<int64_t> extents,
                                     ArrayRef<int64_t> strides) {
  Dimension joined{role, 1, 0};
  for (unsigned loop : llvm::reverse(loops)) {
    if (extents[loop] == 1)
      continue;
    if (joined.extent == 1)
      joined.stride = strides[loop];
    if (ShapedType::isDynamic(joined.extent) ||
        strides[loop] != joined.stride * joined.extent)
      return std::nullopt;
    joined.extent = ShapedType::isDynamic(extents[loop])
                        ? ShapedType::kDynamic
                        : joined.extent * extents[loop];
  }
  return joined;
}

/// The limits are those of cuTensorMapEncodeTiled, and of coordinates of 32
/// bits.
static std::optional<TensorView> findView(const gemm::Side &side,
                                          const gemm::Plan &plan,
                                          linalg::LinalgOp root) {
  if (side.value != side.argument || !side.access)
    return std::nullopt;
  SmallVector<int64_t> strides = side.access->getStaticStrides();
  if (strides.empty())
    return std::nullopt;
  TensorView view{side.access->buffer, strides.back(), {}};
  SmallVector<int64_t> extents = root.getStaticLoopRanges();
  for (const auto &[role, loops] : {std::pair(Dimension::Across, side.loops),
                                    std::pair(Dimension::Depth, plan.depth)}) {
    std::optional<Dimension> joined = join(role, loops, extents, strides);
    if (!joined)
      return std::nullopt;
    view.dimensions.push_back(*joined);
  }
  for (unsigned loop : plan.batch)
    if (extents[loop] != 1 && strides[loop] != 0)
      view.dimensions.push_back(
          {Dimension::Batch, extents[loop], strides[loop], loop});
  std::ranges::sort(view.dimensions, {}, &Dimension::stride);

  constexpr int64_t alignment = 16 / elementBytes;
  const Dimension &first = view.dimensions.front();
  if (view.dimensions.size() > 5 || first.stride != 1 ||
      first.role == Dimension::Batch || view.offset % alignment != 0)
    return std::nullopt;
  for (auto [inner, outer] :
       llvm::zip(view.dimensions, llvm::drop_begin(view.dimensions)))
    if (inner.extent < 1 || inner.extent > INT32_MAX ||
        outer.stride % alignment != 0 ||
        outer.stride >= (int64_t(1) << 40) / elementBytes ||
        outer.stride / inner.extent < inner.stride)
      return std::nullopt;
  // A dynamic extent becomes all that the buffer holds. What that adds is read,
  // and so it may not be summed.
  const Dimension &last = view.dimensions.back();
  if (ShapedType::isDynamic(last.extent)
          ? last.role == Dimension::Depth ||
                !side.access->map.isProjectedPermutation() ||
                !cast<MemRefType>(view.buffer.getType())
                     .getLayout()
                     .isIdentity()
          : last.extent < 1 || last.extent > INT32_MAX)
    return std::nullopt;
  return view;
}

static void chooseTiles(Plan &plan, const Options &options,
                        linalg::LinalgOp root) {
  auto &[rows, columns] = plan.sides;
  rows.tile = options.tile[0] != gemm::automatic ? options.tile[0] : 128;
  columns.tile = options.tile[1] != gemm::automatic ? options.tile[1] : maxTile;
  for (gemm::Side &side : plan.sides)
    while (ShapedType::isStatic(side.extent) && side.tile > lineLength &&
           side.tile / 2 >= side.extent)
      side.tile /= 2;
  // A thread has registers for 128 sums.
  if (rows.tile == maxTile && columns.tile == maxTile)
    columns.tile /= 2;

  auto hasFewTiles = [&] {
    int64_t count = getStaticExtent(root, plan.batch);
    for (const gemm::Side &side : plan.sides) {
      if (ShapedType::isDynamic(count) || ShapedType::isDynamic(side.extent))
        return false;
      count *= llvm::divideCeilSigned(side.extent, side.tile);
    }
    return count < gemm::Options().minTiles;
  };
  auto mayShrink = [&](int side) {
    return options.tile[side] == gemm::automatic &&
           plan.sides[side].tile > lineLength;
  };
  while (hasFewTiles() && (mayShrink(0) || mayShrink(1)))
    plan.sides[mayShrink(1) && (!mayShrink(0) || columns.tile >= rows.tile)]
        .tile /= 2;
}

/// Null if the hardware has no such instruction.
static ArrayAttr findWgmmaTypes(Operation *op) {
  auto instructions = dyn_cast_if_present<DictionaryAttr>(
      findHardwareFact(op, "matrix_instructions"));
  return instructions ? instructions.getAs<ArrayAttr>("wgmma.m64k16") : nullptr;
}

Result<Plan> Plan::make(const Kernel &kernel, const Options &options,
                        const Target &target) {
  ArrayAttr types = findWgmmaTypes(kernel.root);
  if (!types)
    return target.refuse(
        "expected wgmma.m64k16 in the hardware fact matrix_instructions");
  GRAFT_TRY(Contraction form, kernel.matchContraction(target));
  gemm::Options warps;
  GRAFT_TRY(warps.hardware, GpuHardware::read(target));
  auto refuseTypes = [&] {
    return target.refuse("expected factors that are widened to f32 from one "
                         "type that the hardware's wgmma.m64k16 takes");
  };
  if (!gemm::fitsTensorCores(form, warps.hardware))
    return refuseTypes();

  // The kernel with `mma.sync` has the same sides, and says if they are too
  // few.
  warps.instruction = gemm::Instruction::Mma;
  warps.tileThreads = 256;
  warps.vectorBytes = 16;
  warps.sharedBytes = warps.hardware.maxSharedBytes;
  Plan plan;
  GRAFT_TRY(static_cast<gemm::Plan &>(plan),
            gemm::Plan::make(kernel, form, warps, target));
  if (!isa<Float16Type, BFloat16Type>(plan.getStagedType()) ||
      !llvm::is_contained(types, TypeAttr::get(plan.getStagedType())))
    return refuseTypes();
  if (plan.splitK > 1)
    return target.refuse("expected enough tiles that the depth need not be "
                         "split among blocks");
  for (auto [view, side] : llvm::zip_equal(plan.views, plan.sides)) {
    std::optional<TensorView> found = findView(side, plan, kernel.root);
    if (!found)
      return target.refuse(
          "expected factors that TMA can load: each is an input with static "
          "strides that are multiples of 16 bytes, and a static depth");
    view = std::move(*found);
  }

  chooseTiles(plan, options, kernel.root);
  plan.slabDepth = lineLength;
  plan.slabs = llvm::divideCeil(getStaticExtent(kernel.root, plan.depth),
                                plan.slabDepth);
  plan.stages = options.stages;
  while (plan.getDynamicBytes() > warps.hardware.maxSharedBytes)
    if (--plan.stages < 2)
      return target.refuse()
             << "expected two slabs to fit in the "
             << warps.hardware.maxSharedBytes << " bytes of shared memory";
  plan.hasProducer = options.hasProducer;
  plan.usesParity = options.usesParity;
  // A thread gets no token from the barrier of another block.
  plan.cluster = options.usesParity ? options.cluster : 1;
  const gemm::Side &rows = plan.sides[0];
  if (ShapedType::isStatic(rows.extent))
    plan.cluster =
        std::gcd(plan.cluster, llvm::divideCeilSigned(rows.extent, rows.tile));
  plan.maxBlocks = warps.hardware.maxBlocks;
  if (options.blocks != 0)
    plan.maxBlocks = std::min(plan.maxBlocks, options.blocks);
  return plan;
}
