#include "Rewriting/GpuMemory.h"

#include "graft/Analysis/Alias.h"
#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgPromotionOptions;

/// The nearest op around `op` whose body may run several times at once.
static Operation *findParallelOp(Operation *op) {
  while ((op = op->getParentOp()) && !isa<FunctionOpInterface>(op))
    if (isa<scf::ForallOp, scf::ParallelOp, affine::AffineParallelOp,
            gpu::LaunchOp>(op))
      return op;
  return dyn_cast_if_present<gpu::GPUFuncOp>(op);
}

/// Gives each run of the body of `parallel` its own buffers in `space`.
static void allocateIn(Operation *parallel, gpu::AddressSpaceAttr space,
                       LinalgPromotionOptions &options) {
  options.allocationFn = [=](OpBuilder &builder, memref::SubViewOp subview,
                             ArrayRef<Value> sizes,
                             DataLayout &) -> std::optional<Value> {
    auto shape = getConstantIntValues(getAsOpFoldResult(sizes));
    if (!shape || llvm::any_of(*shape, [](int64_t size) { return size < 0; }))
      return std::nullopt;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&parallel->getRegion(0).front());
    return memref::AllocaOp::create(
        builder, subview.getLoc(),
        MemRefType::get(*shape, subview.getType().getElementType(), AffineMap(),
                        space));
  };
  options.deallocationFn = [](OpBuilder &, Value) { return success(); };
  // A memref.copy can neither be tiled over threads nor run in a kernel.
  options.copyInFn = [=](OpBuilder &builder, Value from, Value to) {
    bool isShared = space.getValue() == gpu::AddressSpace::Workgroup;
    if (isShared)
      gpu::BarrierOp::create(builder, from.getLoc());
    linalg::CopyOp::create(builder, from.getLoc(), from, to);
    if (isShared)
      gpu::BarrierOp::create(builder, from.getLoc());
    return success();
  };
}

Outcome graft::readMemoryMapping(ArrayAttr mapping, Operation *op,
                                 LinalgPromotionOptions &options,
                                 const Target &target) {
  std::optional<gpu::AddressSpace> space;
  if (mapping.size() == 1)
    if (auto entry = dyn_cast<gpu::GPUMemorySpaceMappingAttr>(mapping[0]))
      space = entry.getAddressSpace();
  if (space == gpu::AddressSpace::Workgroup) {
    options.allocationFn = linalg::allocateWorkgroupMemory;
    options.deallocationFn = linalg::deallocateWorkgroupMemory;
    options.copyInFn = linalg::copyToWorkgroupMemory;
  } else if (space == gpu::AddressSpace::Private) {
    options.allocationFn = linalg::allocateGPUPrivateMemory;
    options.deallocationFn = linalg::deallocateGPUPrivateMemory;
    options.copyInFn = linalg::copyToGPUPrivateMemory;
  } else {
    return target.refuse("expected a mapping of one workgroup or private "
                         "memory space, got ")
           << mapping;
  }
  auto attribute = gpu::AddressSpaceAttr::get(op->getContext(), *space);
  options.memorySpace = attribute;
  if (Operation *parallel = findParallelOp(op))
    allocateIn(parallel, attribute, options);
  // As upstream, a mapping rules out full tiles for the first two operands.
  options.setUseFullTileBuffers({false, false});
  return Outcome::success();
}

static bool isShared(const LinalgPromotionOptions &options) {
  Attribute space = options.memorySpace.value_or(nullptr);
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  return number ? number.getValue() == 3
                : gpu::GPUDialect::isWorkgroupMemoryAddressSpace(space);
}

/// Whether `entry` of a loop's mapping deals iterations to a block's threads.
static bool mapsToThreads(Attribute entry) {
  if (auto loop = dyn_cast<gpu::ParallelLoopDimMappingAttr>(entry))
    return llvm::is_contained({gpu::Processor::ThreadX, gpu::Processor::ThreadY,
                               gpu::Processor::ThreadZ},
                              loop.getProcessor());
  return isa<gpu::GPUThreadMappingAttr, gpu::GPULaneMappingAttr,
             gpu::GPUWarpMappingAttr, gpu::GPUWarpgroupMappingAttr>(entry);
}

/// The nearest loop around `op` that is mapped to threads; null if none is.
static Operation *findThreadLoop(Operation *op) {
  while ((op = op->getParentOp()))
    if (auto mapping = op->getAttrOfType<ArrayAttr>("mapping");
        mapping && llvm::any_of(mapping, mapsToThreads))
      return op;
  return nullptr;
}

/// The launch or function whose body each thread runs to reach `op`; null if a
/// block is known to have one thread.
static Operation *findThreadBody(Operation *op) {
  auto launch = op->getParentOfType<gpu::LaunchOp>();
  if (!launch)
    return op->getParentOfType<FunctionOpInterface>();
  gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
  return llvm::all_of(std::array{block.x, block.y, block.z}, isOneInteger)
             ? nullptr
             : launch;
}

/// An op of `body` that uses the id of its thread; null if there is none.
static Operation *findThreadIdUser(Operation *body) {
  SmallVector<Value> ids;
  if (auto launch = dyn_cast<gpu::LaunchOp>(body)) {
    gpu::KernelDim3 own = launch.getThreadIds();
    ids = {own.x, own.y, own.z};
  }
  body->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::SubgroupIdOp, gpu::GlobalIdOp>(
            op))
      ids.push_back(op->getResult(0));
    return op != body && isa<gpu::LaunchOp>(op) ? WalkResult::skip()
                                                : WalkResult::advance();
  });
  auto *used = llvm::find_if(ids, [](Value id) { return !id.use_empty(); });
  return used == ids.end() ? nullptr : *used->user_begin();
}

namespace {

/// The result of findThreadIdUser for each body, as a location.
struct ThreadIdUsers : DenseMap<Operation *, LocationAttr> {};

} // namespace

Outcome graft::requireThreadsApart(Operation *op,
                                   const LinalgPromotionOptions &options,
                                   const Target &target) {
  if (!isShared(options) || !target.checksMeaning())
    return Outcome::success();
  auto locate = [](Operation *found) {
    return found ? LocationAttr(found->getLoc()) : nullptr;
  };
  LocationAttr cause = locate(findThreadLoop(op));
  // Code for the host has no ids.
  if (Operation *body = findThreadBody(op);
      !cause && body &&
      (isa<gpu::LaunchOp>(body) || body->getParentOfType<gpu::GPUModuleOp>())) {
    auto [user, isNew] =
        target.getStep().getShared<ThreadIdUsers>().try_emplace(body);
    if (isNew)
      user->second = locate(findThreadIdUser(body));
    cause = user->second;
  }
  if (!cause)
    return Outcome::success();
  Outcome refusal = target.refuse(
      "expected workgroup memory for an op that the threads of a block run "
      "together, got one that each may run on its own data");
  refusal.attachNote(Location(cause)) << "the op that tells the threads apart";
  return refusal;
}

Outcome graft::requireNoRaceOn(OpOperand &operand,
                               const LinalgPromotionOptions &options,
                               const Target &target) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  Operation *parallel = findParallelOp(op);
  if (!target.checksMeaning() || !op.isDpsInit(&operand) || !parallel ||
      !(isShared(options) || options.allocationFn))
    return Outcome::success();
  Value buffer = getUnderlyingBuffer(operand.get());
  auto isOwnedBy = [&](Operation *owner) {
    return isAllocation(buffer) && !isInWorkgroupMemory(buffer) &&
           owner->isAncestor(buffer.getDefiningOp());
  };

  Operation *body = findThreadBody(op);
  if (isShared(options) &&
      isa_and_present<gpu::LaunchOp, gpu::GPUFuncOp>(body) && isOwnedBy(body) &&
      isElementUsed(&operand))
    return target.refuse("expected an init that the threads of a block share, "
                         "got operand #")
           << operand.getOperandNumber() << ", which each updates for itself";
  if (!isOwnedBy(parallel) &&
      !op.getMatchingIndexingMap(&operand).isProjectedPermutation(
          /*allowZeroInResults=*/true))
    return target.refuse(
               "expected an init that is written whole, got operand #")
           << operand.getOperandNumber()
           << ", whose copy back may undo what other threads write between "
              "its elements";
  return Outcome::success();
}
