#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;

template <typename... Attrs>
static bool isMappedTo(Operation *op) {
  auto forall = dyn_cast<scf::ForallOp>(op);
  return forall && forall.getMapping() &&
         llvm::any_of(*forall.getMapping(), llvm::IsaPred<Attrs...>);
}

bool graft::isThreadForall(Operation *op) {
  return isMappedTo<gpu::GPUThreadMappingAttr, gpu::GPULaneMappingAttr,
                    gpu::GPUWarpMappingAttr, gpu::GPUWarpgroupMappingAttr>(op);
}

bool graft::isBlockForall(Operation *op) {
  return isMappedTo<gpu::GPUBlockMappingAttr>(op);
}

std::optional<gpu::Dimension> graft::getThreadDimension(Value value) {
  if (auto id = value.getDefiningOp<gpu::ThreadIdOp>())
    return id.getDimension();
  auto launch = dyn_cast<gpu::LaunchOp>(value.getParentRegion()->getParentOp());
  if (!launch)
    return std::nullopt;
  gpu::KernelDim3 ids = launch.getThreadIds();
  for (auto [dimension, id] : llvm::enumerate(std::array{ids.x, ids.y, ids.z}))
    if (id == value)
      return gpu::Dimension(dimension);
  return std::nullopt;
}

Value graft::buildLinearThreadId(OpBuilder &builder, Location loc,
                                 ArrayRef<int64_t> block,
                                 std::optional<int64_t> period) {
  SmallVector<OpFoldResult> ids;
  for (gpu::Dimension dimension :
       {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
    ids.push_back(gpu::ThreadIdOp::create(builder, loc, dimension).getResult());
  AffineExpr x, y, z;
  bindDims(builder.getContext(), x, y, z);
  AffineExpr linear = x + (y + z * block[1]) * block[0];
  if (period && *period < llvm::product_of(block))
    linear = linear % *period;
  return affine::makeComposedAffineApply(builder, loc, linear, ids);
}

/// Adds the values that decide which blocks of `op` run, and how often.
static void addControlValues(Operation *op, SmallVectorImpl<Value> &values) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    llvm::append_values(values, loop.getLowerBound(), loop.getUpperBound(),
                        loop.getStep());
  else if (auto loop = dyn_cast<affine::AffineForOp>(op))
    llvm::append_range(values, loop.getControlOperands());
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    values.push_back(loop.getConditionOp().getCondition());
  else if (!isa<gpu::LaunchOp>(op))
    llvm::append_range(values, op->getOperands());

  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (block.getNumSuccessors() > 1)
        llvm::append_range(values, block.back().getOperands());
}

/// Adds all that flows into the results and block arguments of `op`.
static void addInputs(Operation *op, SmallVectorImpl<Value> &values) {
  llvm::append_range(values, op->getOperands());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!block.empty())
        llvm::append_range(values, block.back().getOperands());
}

static bool dependsOnThread(SmallVector<Value> pending) {
  DenseSet<Value> seen;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!seen.insert(value).second)
      continue;
    if (getThreadDimension(value))
      return true;
    if (Operation *op = value.getDefiningOp()) {
      if (isa<gpu::LaneIdOp, gpu::SubgroupIdOp, gpu::GlobalIdOp,
              memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
        return true;
      addInputs(op, pending);
      continue;
    }

    Block *block = value.getParentBlock();
    Operation *owner = block->getParentOp();
    auto loop = dyn_cast<LoopLikeOpInterface>(owner);
    if (isThreadForall(owner))
      return true;
    if (loop && loop.getSingleInductionVar() == value)
      addControlValues(owner, pending);
    else if (!isa<gpu::LaunchOp, FunctionOpInterface>(owner) ||
             !block->isEntryBlock())
      addInputs(owner, pending);
  }
  return false;
}

bool graft::isSameInBlock(Value value, gpu::LaunchOp launch) {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    Value source = sources[i];
    if (!launch.getBody().isAncestor(source.getParentRegion()))
      continue;
    if (scf::ForOp loop = scf::getForInductionVarOwner(source)) {
      sources.insert(loop.getLowerBound());
      sources.insert(loop.getStep());
      continue;
    }
    Operation *op = source.getDefiningOp();
    if (!op) {
      if (source.getParentBlock() != &launch.getBody().front() ||
          getThreadDimension(source))
        return false;
      continue;
    }
    if (isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp>(op))
      continue;
    // Ops of other dialects may read the thread's id without an operand.
    if (!isMemoryEffectFree(op) || op->getNumRegions() != 0 ||
        !llvm::is_contained({"arith", "affine", "index", "ub"},
                            op->getName().getDialectNamespace()))
      return false;
    sources.insert_range(op->getOperands());
  }
  return true;
}

Operation *graft::findThreadDependentControl(Operation *op) {
  while (Operation *parent = op->getParentOp()) {
    bool isKernel = isa<gpu::LaunchOp, FunctionOpInterface>(parent);
    if (isKernel && op->getBlock()->isEntryBlock())
      break;
    SmallVector<Value> values;
    addControlValues(parent, values);
    if (dependsOnThread(std::move(values)))
      return parent;
    if (isKernel)
      break;
    op = parent;
  }
  return nullptr;
}
