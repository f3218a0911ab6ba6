#include "Kernel/SharedTile.h"
#include "Support/Accesses.h"
#include "Support/Divergence.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "StageReads.ops.inc"

using namespace mlir;
using namespace graft;

/// What CUDA allows a kernel to declare statically.
constexpr int64_t maxSharedBytes = 48 << 10;
/// The copy is unrolled, and holds its pieces in registers.
constexpr int64_t maxRounds = 128;

static Result<SmallVector<int64_t>> getBlockSizes(gpu::LaunchOp launch,
                                                  const Target &target) {
  std::optional<SmallVector<int64_t>> sizes;
  if (launch)
    sizes =
        getConstantIntValues({launch.getBlockSizeX(), launch.getBlockSizeY(),
                              launch.getBlockSizeZ()});
  if (!sizes ||
      llvm::any_of(*sizes, [](int64_t n) { return n < 1 || n > 1024; }))
    return target.refuse("expected a loop in a gpu.launch with constant block "
                         "sizes from 1 to 1024");
  return *sizes;
}

static Outcome checkLoop(scf::ForOp loop, gpu::LaunchOp launch,
                         const Target &target) {
  auto bounds = getConstantIntValues(
      {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
  if (!bounds || (*bounds)[0] < 0 || (*bounds)[0] >= (*bounds)[1] ||
      (*bounds)[2] < 1)
    return target.refuse("expected a loop that counts up between constants, "
                         "from 0 or more, at least once");
  bool isReached = launch.getBody().hasOneBlock();
  for (Operation *op = loop->getParentOp(); op != launch;
       op = op->getParentOp()) {
    size_t numControls = isa<scf::ForOp>(op) ? 3 : 1;
    isReached = isReached && isa<scf::ForOp, scf::IfOp>(op) &&
                llvm::all_of(op->getOperands().take_front(numControls),
                             [&](Value v) { return isSameInBlock(v, launch); });
  }
  if (!isReached)
    return target.refuse(
        "expected a loop that every thread of the block reaches");
  return Outcome::success();
}

static bool canStage(vector::TransferReadOp read, scf::ForOp loop,
                     gpu::LaunchOp launch, ArrayRef<MemoryAccess> inKernel) {
  auto type = dyn_cast<MemRefType>(read.getShapedType());
  if (!type || type.getRank() == 0 || read.getMask() ||
      read.getVectorType().isScalable() ||
      gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) ||
      !type.getElementType().isIntOrFloat() ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, type.getElementTypeBitWidth()))
    return false;
  return !conflict(collectVisibleAccesses(read), inKernel) &&
         llvm::all_of(std::array<Value, 2>{read.getBase(), read.getPadding()},
                      [&](Value value) {
                        return loop.isDefinedOutsideOfLoop(value) &&
                               isSameInBlock(value, launch);
                      });
}

/// Saturates, so that a huge footprint is refused and does not wrap around.
static uint64_t countBytes(ArrayRef<int64_t> shape, uint64_t bytes) {
  for (int64_t extent : shape)
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return bytes;
}

static Outcome checkSize(ArrayRef<SharedTile> tiles, gpu::LaunchOp launch,
                         const Target &target) {
  uint64_t bytes = 0;
  DenseSet<Attribute> counted;
  launch.walk([&](memref::GetGlobalOp use) {
    MemRefType type = use.getType();
    if (gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) &&
        counted.insert(use.getNameAttr()).second)
      bytes += countBytes(type.getShape(),
                          DataLayout().getTypeSize(type.getElementType()));
  });
  for (const SharedTile &tile : tiles)
    bytes = llvm::SaturatingAdd(
        bytes, countBytes(tile.getShape(), tile.getElementBytes()));
  if (bytes > maxSharedBytes)
    return target.refuse("expected at most ")
           << maxSharedBytes << " bytes of shared memory, but the tiles need "
           << bytes << "; choose smaller tiles";
  for (const SharedTile &tile : tiles)
    if (tile.getNumRounds() > maxRounds)
      return target.refuse("expected at most ")
             << maxRounds << " pieces for each thread to copy, got "
             << tile.getNumRounds() << "; choose smaller tiles or more threads";
  return Outcome::success();
}

Outcome ops::StageReadsOp::applyToOne(TransformRewriter &rewriter,
                                      scf::ForOp loop, ResultList &,
                                      Target &target) {
  auto launch = loop->getParentOfType<gpu::LaunchOp>();
  GRAFT_TRY(SmallVector<int64_t> block, getBlockSizes(launch, target));
  GRAFT_CHECK(checkLoop(loop, launch, target));

  Accesses inKernel = collectVisibleAccesses(launch);
  SmallVector<SharedTile, 2> tiles;
  for (auto read : loop.getOps<vector::TransferReadOp>())
    if (canStage(read, loop, launch, inKernel))
      if (std::optional<Footprint> box = Footprint::of(read, loop, block))
        tiles.emplace_back(std::move(*box), computeProduct(block));
  if (tiles.empty())
    return target.refuse(
        "expected a read that can be staged, but the loop has none");
  if (Outcome all = checkSize(tiles, launch, target); !all.succeeded()) {
    auto numIterations = static_cast<int64_t>(*getExactTripCount(loop));
    llvm::erase_if(tiles, [&](const SharedTile &tile) {
      return !tile.isReused(numIterations);
    });
    if (tiles.empty())
      return all;
    (void)all.silence();
    GRAFT_CHECK(checkSize(tiles, launch, target));
  }

  // The loads come before the first barrier, so that they overlap with the
  // work that slower threads still do on the previous tiles.
  SymbolTable &symbols =
      target.getStep().getShared<SymbolTableCollection>().getSymbolTable(
          SymbolTable::getNearestSymbolTable(launch));
  Location loc = loop.getLoc();
  Value thread = buildLinearThreadId(rewriter, loc, block);
  for (SharedTile &tile : tiles) {
    tile.allocate(rewriter, symbols);
    tile.load(rewriter, thread);
  }
  gpu::BarrierOp::create(rewriter, loc);
  for (SharedTile &tile : tiles)
    tile.store(rewriter, thread);
  gpu::BarrierOp::create(rewriter, loc);
  for (SharedTile &tile : tiles)
    tile.redirectRead(rewriter);
  return Outcome::success();
}
