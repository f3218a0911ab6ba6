#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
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
    if (Operation *op = value.getDefiningOp()) {
      if (isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::SubgroupIdOp,
              gpu::GlobalIdOp, memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(
              op))
        return true;
      addInputs(op, pending);
      continue;
    }

    Block *block = value.getParentBlock();
    Operation *owner = block->getParentOp();
    auto launch = dyn_cast<gpu::LaunchOp>(owner);
    auto loop = dyn_cast<LoopLikeOpInterface>(owner);
    if (isThreadForall(owner))
      return true;
    if (launch && block->isEntryBlock()) {
      gpu::KernelDim3 ids = launch.getThreadIds();
      if (llvm::is_contained({ids.x, ids.y, ids.z}, value))
        return true;
    } else if (loop && loop.getSingleInductionVar() == value) {
      addControlValues(owner, pending);
    } else if (!isa<FunctionOpInterface>(owner) || !block->isEntryBlock()) {
      addInputs(owner, pending);
    }
  }
  return false;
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
