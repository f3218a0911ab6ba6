#include "Gpu/Contraction/Plan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::gemm;
using linalg::LinalgOp;

int64_t Plan::getThreads() const {
  return sides[0].tile / sides[0].part * (sides[1].tile / sides[1].part) *
         (usesTensorCores ? lanesPerWarp : 1);
}

int64_t Plan::getSlabSize(const Side &side) const {
  int64_t bytes = getElementBytes(getStagedType());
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
  return stages * getStageSize() * getElementBytes(getStagedType());
}

int64_t Plan::getStepDepth() const {
  return usesTensorCores ? 32 / getElementBytes(getStagedType()) : 1;
}

bool Plan::isAsync(const Side &side, int64_t width) const {
  return usesAsyncCopies && side.value == side.argument && width > 1 &&
         width * getElementBytes(getStagedType()) >= 4;
}

/// What `factor` widens to f32 or i32, or else itself.
static Value findNarrow(Value factor) {
  Operation *op = factor.getDefiningOp();
  return isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op) &&
                 factor.getType().getIntOrFloatBitWidth() == 32
             ? op->getOperand(0)
             : factor;
}

/// The factors before they are widened, if tensor cores take them so.
static std::optional<std::array<Value, 2>>
findNarrowFactors(const Contraction &form, const GpuHardware &hardware) {
  Value left = findNarrow(form.left), right = findNarrow(form.right);
  if (left == form.left || left.getType() != right.getType() ||
      getElementBytes(left.getType()) > 2 ||
      !llvm::is_contained(hardware.mmaTypes, left.getType()))
    return std::nullopt;
  return std::array{left, right};
}

bool gemm::fitsTensorCores(const Contraction &form, const GpuHardware &hardware,
                           bool allowsTf32) {
  return findNarrowFactors(form, hardware) ||
         (allowsTf32 && form.left.getType().isF32() &&
          llvm::any_of(hardware.mmaTypes, llvm::IsaPred<FloatTF32Type>));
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
  side.checkedWidth =
      side.access->getWidth(along, lanes, /*isCheckedAtRuntime=*/true);
}

Result<Plan> Plan::make(const Kernel &kernel, const Contraction &form,
                        const Options &options, const Target &target) {
  Plan plan;
  plan.vectorBytes = options.vectorBytes;
  plan.maxBlocks = options.maxBlocks;
  plan.usesTensorCores = options.instruction == Instruction::Mma;
  plan.usesAsyncCopies = plan.usesTensorCores && options.hardware.hasAsyncCopy;
  plan.batch = form.batch;
  plan.depth = form.depth;
  std::array<Value, 2> wide = {form.left, form.right}, staged = wide;
  if (plan.usesTensorCores)
    staged = findNarrowFactors(form, options.hardware).value_or(wide);
  for (auto [side, factor, value] : llvm::zip(plan.sides, wide, staged)) {
    side.value = value;
    side.isUnsigned = factor.getDefiningOp<arith::ExtUIOp>() != nullptr;
  }
  plan.sides[0].loops = form.rows;
  plan.sides[1].loops = form.columns;
  plan.sides[0].isAlongDepth = true;
  for (Side &side : plan.sides) {
    side.extent = getStaticExtent(kernel.root, side.loops);
    findAccess(side, kernel.root, plan);
    if (plan.isAsync(side, side.checkedWidth))
      plan.stages = options.asyncStages;
  }

  GRAFT_CHECK(chooseSizes(plan, kernel.root, options, target));
  plan.usesDynamicShared =
      plan.getSharedBytes() > options.hardware.staticSharedBytes;
  for (Side &side : plan.sides)
    for (int64_t *width : {&side.width, &side.checkedWidth})
      *width = std::gcd(*width, side.isAlongDepth ? plan.slabDepth : side.tile);
  return plan;
}
