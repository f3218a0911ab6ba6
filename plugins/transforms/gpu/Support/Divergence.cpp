#include "Support/Divergence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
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

/// Whether `op` is a forall whose iterations go to several of those threads.
static bool isSharedAmong(Operation *op, Among among) {
  if (among == Among::Threads)
    return isThreadForall(op);
  return isMappedTo<gpu::GPUThreadMappingAttr, gpu::GPULaneMappingAttr>(op);
}

std::optional<std::array<int64_t, 3>> graft::getStaticBlockSize(Operation *op) {
  std::optional<SmallVector<int64_t>> sizes;
  if (auto launch = op->getParentOfType<gpu::LaunchOp>())
    sizes =
        getConstantIntValues({launch.getBlockSizeX(), launch.getBlockSizeY(),
                              launch.getBlockSizeZ()});
  else if (auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
           kernel && kernel.getKnownBlockSize())
    sizes = llvm::to_vector_of<int64_t>(*kernel.getKnownBlockSize());
  if (!sizes || sizes->size() != 3 || llvm::any_of(*sizes, [](int64_t size) {
        return size < 1 || size > UINT16_MAX;
      }))
    return std::nullopt;
  return std::array{(*sizes)[0], (*sizes)[1], (*sizes)[2]};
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

/// Whether the lanes of a warp may differ in their `id` along `dimension`.
static bool variesInWarp(Value id, gpu::Dimension dimension) {
  auto block = getStaticBlockSize(&id.getParentBlock()->front());
  if (!block)
    return dimension == gpu::Dimension::x;
  auto position = size_t(dimension);
  return (*block)[position] > 1 &&
         llvm::product_of(ArrayRef(*block).take_front(position)) %
                 lanesPerWarp !=
             0;
}

/// Whether `expression`, a part of `map`, has one value while `id` runs through
/// the lanes of a warp.
static bool isSameInWarp(AffineExpr expression, AffineExpr id, AffineMap map) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary)
    return expression != id;
  if (isSameInWarp(binary.getLHS(), id, map) &&
      isSameInWarp(binary.getRHS(), id, map))
    return true;
  if (binary.getKind() != AffineExprKind::FloorDiv ||
      !binary.getRHS().isMultipleOf(lanesPerWarp) || !binary.isPureAffine())
    return false;
  auto getWarp = [&](int64_t lane) {
    AffineExpr thread = binary.getLHS().replace(id, id * lanesPerWarp + lane);
    return simplifyAffineExpr(thread.floorDiv(lanesPerWarp), map.getNumDims(),
                              map.getNumSymbols());
  };
  AffineExpr first = getWarp(0);
  return llvm::all_of(llvm::seq(lanesPerWarp),
                      [&](int64_t lane) { return getWarp(lane) == first; });
}

/// If the result of `op` depends on the thread's x only through its warp, as
/// `x / 32` and `x < 64` do, adds its other inputs to `inputs`.
static bool roundsToWarp(Operation *op, SmallVectorImpl<Value> &inputs) {
  AffineExpr result = getAffineDimExpr(0, op->getContext());
  SmallVector<Value> operands;
  if (isa<affine::AffineApplyOp>(op)) {
    operands.push_back(op->getResult(0));
  } else {
    using enum arith::CmpIPredicate;
    auto compare = dyn_cast<arith::CmpIOp>(op);
    if (!isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(op) &&
        !(compare &&
          llvm::is_contained({ult, slt, uge, sge}, compare.getPredicate())))
      return false;
    int64_t unit = getConstantIntValue(op->getOperand(1)).value_or(0);
    if (unit < 1 || !op->getOperand(0).getType().isIndex())
      return false;
    result = result.floorDiv(unit);
    operands.push_back(op->getOperand(0));
  }
  AffineMap map = AffineMap::get(1, 0, result);
  affine::fullyComposeAffineMapAndOperands(&map, &operands);

  auto *x = llvm::find_if(operands, [](Value operand) {
    return getThreadDimension(operand) == gpu::Dimension::x;
  });
  auto block = getStaticBlockSize(op);
  if (x == operands.end() || (block && block->front() % lanesPerWarp != 0))
    return false;
  unsigned position = x - operands.begin(), numDims = map.getNumDims();
  AffineExpr id =
      position < numDims
          ? getAffineDimExpr(position, op->getContext())
          : getAffineSymbolExpr(position - numDims, op->getContext());
  if (!isSameInWarp(map.getResult(0), id, map))
    return false;
  operands.erase(x);
  llvm::append_range(inputs, operands);
  return true;
}

static bool anyDependsOnThread(SmallVector<Value> pending, Among among) {
  DenseSet<Value> seen;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (!seen.insert(value).second)
      continue;
    if (std::optional<gpu::Dimension> dimension = getThreadDimension(value)) {
      if (among == Among::Threads || variesInWarp(value, *dimension))
        return true;
      continue;
    }
    if (Operation *op = value.getDefiningOp()) {
      if (among == Among::Lanes &&
          (isa<gpu::SubgroupIdOp>(op) || roundsToWarp(op, pending)))
        continue;
      if (isa<gpu::LaneIdOp, gpu::SubgroupIdOp, gpu::GlobalIdOp,
              memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
        return true;
      addInputs(op, pending);
      continue;
    }

    Block *block = value.getParentBlock();
    Operation *owner = block->getParentOp();
    auto loop = dyn_cast<LoopLikeOpInterface>(owner);
    if (isSharedAmong(owner, among))
      return true;
    if (loop && loop.getSingleInductionVar() == value)
      addControlValues(owner, pending);
    else if (!isa<gpu::LaunchOp, FunctionOpInterface>(owner) ||
             !block->isEntryBlock())
      addInputs(owner, pending);
  }
  return false;
}

bool graft::dependsOnThread(Value value, Among among) {
  return anyDependsOnThread({value}, among);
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

Operation *graft::findThreadDependentControl(Operation *op, Among among) {
  while (Operation *parent = op->getParentOp()) {
    bool isKernel = isa<gpu::LaunchOp, FunctionOpInterface>(parent);
    if (isKernel && op->getBlock()->isEntryBlock())
      break;
    SmallVector<Value> values;
    addControlValues(parent, values);
    if (anyDependsOnThread(std::move(values), among) ||
        (among == Among::Lanes && isSharedAmong(parent, among)))
      return parent;
    if (isKernel)
      break;
    op = parent;
  }
  return nullptr;
}
