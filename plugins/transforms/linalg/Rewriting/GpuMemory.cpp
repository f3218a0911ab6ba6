#include "Rewriting/GpuMemory.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using Options = linalg::LinalgPromotionOptions;

/// The nearest op around `op` whose body may run several times at once.
static Operation *findParallelOp(Operation *op) {
  while ((op = op->getParentOp()) && !isa<FunctionOpInterface>(op))
    if (isa<scf::ForallOp, scf::ParallelOp, affine::AffineParallelOp,
            gpu::LaunchOp>(op))
      return op;
  return nullptr;
}

/// Gives each run of the body of `parallel` its own buffers in `space`.
static void allocateIn(Operation *parallel, gpu::AddressSpaceAttr space,
                       Options &options) {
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

static Outcome refuseSharing(const Target &target, Operation *cause) {
  Outcome refusal = target.refuse(
      "expected workgroup memory for an op that the threads of a block run "
      "together, got one that each may run on its own data");
  refusal.attachNote(cause->getLoc()) << "the op that tells the threads apart";
  return refusal;
}

static Outcome requireNoThreadForall(Operation *op, const Target &target) {
  while (auto forall = op->getParentOfType<scf::ForallOp>()) {
    if (forall.getMapping() &&
        llvm::any_of(
            *forall.getMapping(),
            llvm::IsaPred<gpu::GPUThreadMappingAttr, gpu::GPULaneMappingAttr,
                          gpu::GPUWarpMappingAttr,
                          gpu::GPUWarpgroupMappingAttr>))
      return refuseSharing(target, forall);
    op = forall;
  }
  return Outcome::success();
}

Outcome graft::readMemoryMapping(ArrayAttr mapping, Operation *op,
                                 Options &options, const Target &target) {
  std::optional<gpu::AddressSpace> space;
  if (mapping.size() == 1)
    if (auto entry = dyn_cast<gpu::GPUMemorySpaceMappingAttr>(mapping[0]))
      space = entry.getAddressSpace();
  if (space == gpu::AddressSpace::Workgroup) {
    if (target.checksMeaning())
      GRAFT_CHECK(requireNoThreadForall(op, target));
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

/// An op of `launch` that uses the id of its thread; null if there is none.
static Operation *findThreadIdUser(gpu::LaunchOp launch) {
  gpu::KernelDim3 own = launch.getThreadIds();
  SmallVector<Value> ids = {own.x, own.y, own.z};
  launch.walk([&](Operation *op) {
    if (isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::SubgroupIdOp, gpu::GlobalIdOp>(
            op))
      ids.push_back(op->getResult(0));
  });
  auto *used = llvm::find_if(ids, [](Value id) { return !id.use_empty(); });
  return used == ids.end() ? nullptr : *used->user_begin();
}

Outcome graft::requireThreadsApart(Operation *op, const Options &options,
                                   const Target &target) {
  Attribute space = options.memorySpace.value_or(nullptr);
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  bool isShared = number
                      ? number.getValue() == 3
                      : gpu::GPUDialect::isWorkgroupMemoryAddressSpace(space);
  auto launch = op->getParentOfType<gpu::LaunchOp>();
  if (!isShared || !launch || !target.checksMeaning())
    return Outcome::success();
  gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
  Operation *user = findThreadIdUser(launch);
  if (!user ||
      llvm::all_of(std::array{block.x, block.y, block.z}, isOneInteger))
    return Outcome::success();
  return refuseSharing(target, user);
}
