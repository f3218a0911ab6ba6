#include "Support/Accesses.h"
#include "Support/Divergence.h"
#include "graft/Types.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "RewriteCopyAsTma.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

struct Load {
  Operation *copy;
  gpu::LaunchOp launch;
  TypedValue<MemRefType> from, to;
};

/// What each launch may write, gathered once.
class Writes {
public:
  bool mayReach(gpu::LaunchOp launch, Value memref) {
    std::unique_ptr<AliasSet> &written = sets[launch];
    if (!written)
      written = gather(launch);
    return written->mayAlias(memref);
  }

private:
  std::unique_ptr<AliasSet> gather(gpu::LaunchOp launch) {
    auto written = std::make_unique<AliasSet>(ArgumentAliasing::Distinct);
    SetVector<Operation *> bodies;
    bodies.insert(launch);
    for (size_t next = 0; next < bodies.size(); ++next) {
      for (const MemoryAccess &access : collectVisibleAccesses(bodies[next])) {
        if (access.memref && access.writes &&
            !isInWorkgroupMemory(access.memref))
          written->insert(access.buffer);
        auto call = dyn_cast<CallOpInterface>(access.op);
        if (!call)
          continue;
        for (Value operand : call->getOperands())
          if (isInGlobalMemory(operand))
            written->insert(operand);
        if (Operation *callee = call.resolveCallableInTable(&tables))
          bodies.insert(callee);
      }
    }
    return written;
  }

  SymbolTableCollection tables;
  DenseMap<Operation *, std::unique_ptr<AliasSet>> sets;
};

} // namespace

/// The limits are those of cuTensorMapEncodeTiled.
static bool fitsTensorMap(MemRefType type) {
  Type element = type.getElementType();
  bool isKnown =
      isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element) ||
      llvm::any_of(std::array{8, 16, 32, 64},
                   [&](int width) { return element.isInteger(width); });
  return isKnown && type.getRank() >= 1 && type.getRank() <= 5 &&
         llvm::all_of(
             type.getShape(),
             [](int64_t extent) { return extent >= 1 && extent <= 256; }) &&
         type.getShape().back() * getElementBytes(element) % 16 == 0;
}

static Result<Load> matchLoad(Operation *op, const Target &target) {
  auto launch = op->getParentOfType<gpu::LaunchOp>();
  if (!isa<linalg::CopyOp>(op) || !launch)
    return target.refuse("expected a 'linalg.copy' in a 'gpu.launch', got '")
           << op->getName() << (launch ? "'" : "' outside of one");
  auto from = dyn_cast<TypedValue<MemRefType>>(op->getOperand(0));
  auto to = dyn_cast<TypedValue<MemRefType>>(op->getOperand(1));
  if (!from || !to || !isInGlobalMemory(from) || !isInWorkgroupMemory(to) ||
      !from.getType().getLayout().isIdentity() ||
      !to.getType().getLayout().isIdentity() ||
      from.getType().getShape() != to.getType().getShape() ||
      from.getType().getElementType() != to.getType().getElementType())
    return target.refuse(
               "expected a global and a workgroup buffer of one shape "
               "and element type, with no layout, got ")
           << op->getOperandTypes();
  if (!fitsTensorMap(from.getType()))
    return target.refuse("expected 1 to 5 extents of 1 to 256, and rows of "
                         "common numbers in multiples of 16 bytes, got ")
           << from.getType();
  if (launch.getBody().isAncestor(from.getParentRegion()))
    return target.refuse("expected a source that the host can describe, got "
                         "one that the launch defines");
  return Load{op, launch, from, to};
}

static Outcome requireCollective(const Load &load, Writes &writes,
                                 const Target &target) {
  bool isDivergent = findThreadDependentControl(load.copy) ||
                     dependsOnThread(load.to, Among::Threads);
  for (Operation *op = load.copy->getParentOp(); op != load.launch;
       op = op->getParentOp())
    isDivergent |= isThreadForall(op) || !isa<RegionBranchOpInterface>(op);
  if (isDivergent)
    return target.refuse("expected the same copy in every thread of a block, "
                         "got a thread-dependent one");
  // The accelerator does not see what threads have stored without a fence.
  if (writes.mayReach(load.launch, load.from))
    return target.refuse(
        "expected a source that the launch only reads, got one it may write");
  return Outcome::success();
}

/// Whether `load` can be under way together with `batch`.
static bool canJoin(ArrayRef<Load> batch, const AliasSet &destinations,
                    const Load &load) {
  Operation *op = batch.back().copy->getNextNode();
  while (op && op != load.copy && isMemoryEffectFree(op))
    op = op->getNextNode();
  return op == load.copy && !destinations.mayAlias(load.to);
}

static Attribute getWorkgroupSpace(Builder &b) {
  return b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
}

static Value buildDescriptor(ImplicitLocOpBuilder &b, const Load &load) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(load.launch);
  MemRefType type = load.from.getType();
  Value unranked = memref::CastOp::create(
      b, UnrankedMemRefType::get(type.getElementType(), type.getMemorySpace()),
      load.from);
  SmallVector<Value> box;
  for (int64_t extent : type.getShape())
    box.push_back(arith::ConstantIndexOp::create(b, extent));
  auto descriptor = nvgpu::TensorMapDescriptorType::get(
      b.getContext(),
      MemRefType::Builder(type).setMemorySpace(getWorkgroupSpace(b)),
      nvgpu::TensorMapSwizzleKind::SWIZZLE_NONE,
      nvgpu::TensorMapL2PromoKind::L2PROMO_NONE,
      nvgpu::TensorMapOOBKind::OOB_ZERO,
      nvgpu::TensorMapInterleaveKind::INTERLEAVE_NONE);
  return nvgpu::TmaCreateDescriptorOp::create(b, descriptor, unranked, box);
}

/// A barrier in its first phase, at which every thread is to arrive.
static Value buildBarrier(ImplicitLocOpBuilder &b, gpu::LaunchOp launch,
                          Value zero) {
  // In a loop, a thread may still be waiting for the last round.
  if (b.getInsertionBlock() != &launch.getBody().front())
    gpu::BarrierOp::create(b);
  AffineExpr x, y, z;
  bindSymbols(b.getContext(), x, y, z);
  OpFoldResult numThreads = affine::makeComposedFoldedAffineApply(
      b, b.getLoc(), x * y * z,
      {launch.getBlockSizeX(), launch.getBlockSizeY(), launch.getBlockSizeZ()});
  Value barrier = nvgpu::MBarrierCreateOp::create(
      b, nvgpu::MBarrierGroupType::get(b.getContext(), getWorkgroupSpace(b)));
  nvgpu::MBarrierInitOp::create(
      b, barrier, getValueOrCreateConstantIndexOp(b, b.getLoc(), numThreads),
      zero, /*predicate=*/nullptr);
  gpu::BarrierOp::create(b);
  return barrier;
}

static Value buildIsFirstThread(ImplicitLocOpBuilder &b, gpu::LaunchOp launch,
                                Value zero) {
  Value ids = gpu::ThreadIdOp::create(b, gpu::Dimension::x);
  for (auto [size, dimension] :
       {std::pair(launch.getBlockSizeY(), gpu::Dimension::y),
        std::pair(launch.getBlockSizeZ(), gpu::Dimension::z)})
    if (!isOneInteger(size))
      ids = arith::OrIOp::create(b, ids, gpu::ThreadIdOp::create(b, dimension));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, ids, zero);
}

static void replaceBatch(RewriterBase &rewriter, ArrayRef<Load> batch) {
  constexpr int64_t nanosecondsPerTry = 10'000'000;
  ImplicitLocOpBuilder b(batch.back().copy->getLoc(), rewriter);
  b.setInsertionPoint(batch.back().copy);
  gpu::LaunchOp launch = batch.back().launch;
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value barrier = buildBarrier(b, launch, zero);
  auto arrive = [&](int64_t bytes) {
    nvgpu::MBarrierArriveExpectTxOp::create(
        b, barrier, arith::ConstantIndexOp::create(b, bytes), zero,
        /*predicate=*/nullptr);
  };

  auto choice = scf::IfOp::create(b, buildIsFirstThread(b, launch, zero),
                                  /*withElseRegion=*/true);
  b.setInsertionPointToStart(choice.thenBlock());
  int64_t bytes = 0;
  for (const Load &load : batch) {
    MemRefType type = load.to.getType();
    nvgpu::TmaAsyncLoadOp::create(b, load.to, barrier, buildDescriptor(b, load),
                                  SmallVector<Value>(type.getRank(), zero),
                                  zero,
                                  /*multicastMask=*/nullptr,
                                  /*predicate=*/nullptr);
    bytes += type.getNumElements() * getElementBytes(type.getElementType());
  }
  arrive(bytes);
  b.setInsertionPointToStart(choice.elseBlock());
  arrive(0);

  b.setInsertionPointAfter(choice);
  Value phase = LLVM::ConstantOp::create(b, b.getI1Type(), 0);
  nvgpu::MBarrierTryWaitParityOp::create(
      b, barrier, phase, arith::ConstantIndexOp::create(b, nanosecondsPerTry),
      zero);
  for (const Load &load : batch)
    rewriter.eraseOp(load.copy);
}

/// Not ApplyToEach's own `apply`, since targets may share a barrier.
Outcome ops::RewriteCopyAsTmaOp::apply(TransformRewriter &rewriter,
                                       TransformResults &results,
                                       TransformState &state) {
  Writes writes;
  SmallVector<SmallVector<Load, 2>> batches;
  std::optional<AliasSet> destinations;
  Outcome outcome = graft::detail::applyToEach(
      *this, rewriter, results, state,
      [&](ResultList &, Target &target) -> Outcome {
        GRAFT_TRY(Load load, matchLoad(target.getOp(), target));
        if (target.checksMeaning())
          GRAFT_CHECK(requireCollective(load, writes, target));
        if (!destinations || !canJoin(batches.back(), *destinations, load)) {
          batches.emplace_back();
          destinations.emplace(ArgumentAliasing::Distinct);
        }
        batches.back().push_back(load);
        destinations->insert(load.to);
        return Outcome::success();
      });
  for (ArrayRef<Load> batch : batches)
    replaceBatch(rewriter, batch);
  return outcome;
}
