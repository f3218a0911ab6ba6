#include "Nvgpu/CopyStages.h"

#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Transform/IR/TransformAttrs.h"

#include "PipelineSharedMemoryCopies.ops.inc"

using namespace mlir;
using namespace graft;
using Part = scf::PipeliningOption::PipelinerPart;

constexpr int64_t maxOps = 100'000;

static Outcome checkBody(scf::ForOp loop, int64_t depth, const Target &target) {
  for (Operation &op : *loop.getBody())
    if (op.getNumRegions() != 0 || isa<memref::AllocaOp>(op))
      return target.refuse("expected a body with no regions and no stack "
                           "buffers, got '")
             << op.getName() << "'";
  for (Value value : loop.getYieldedValues())
    if (!value.getDefiningOp() || loop.isDefinedOutsideOfLoop(value))
      return target.refuse("expected a body that computes what it yields, got "
                           "one that passes a value on");
  int64_t numOps = depth * int64_t(loop.getBody()->getOperations().size());
  if (numOps > maxOps)
    return target.refuse("expected at most " + Twine(maxOps) +
                         " ops outside the new loop, got " + Twine(numOps));
  return Outcome::success();
}

static Result<CopyStages> plan(scf::ForOp loop, int64_t depth,
                               const Target &target) {
  std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound()),
                         upper = getConstantIntValue(loop.getUpperBound()),
                         step = getConstantIntValue(loop.getStep());
  if (!lower || !upper || !step)
    return target.refuse("expected constant bounds and step, got dynamic ones");
  // The pipeliner's signed sums of three such numbers must not wrap.
  Type counter = loop.getInductionVar().getType();
  int64_t width = counter.isIndex() ? 64 : counter.getIntOrFloatBitWidth();
  int64_t far = llvm::maxIntN(std::clamp<int64_t>(width, 1, 64)) / 4;
  auto fits = [&](int64_t bound) {
    return bound <= far && bound >= (loop.getUnsignedCmp() ? 0 : -far);
  };
  if (!fits(*lower) || !fits(*upper) || *step < 1 || *step > far / depth)
    return target.refuse("expected bounds and a step well within ")
           << counter << ", got ones near the limits";
  int64_t trips = llvm::divideCeilSigned(*upper - *lower, *step);
  if (trips < depth)
    return target.refuse("expected at least " + Twine(depth) +
                         " iterations to fill the pipeline, got " +
                         Twine(std::max<int64_t>(trips, 0)));
  GRAFT_CHECK(checkBody(loop, depth, target));
  GRAFT_TRY(CopyStages stages,
            CopyStages::get(loop, *step, trips, depth, target));
  // The new loop carries what the early ops compute.
  SmallVector<Value> carried(loop.getResults());
  for (Operation &op : loop.getBody()->without_terminator())
    if (stages.isEarly(&op))
      llvm::append_range(carried, op.getResults());
  GRAFT_CHECK(requireNoAffineUser(carried, target));
  return stages;
}

/// Makes a copy read nothing unless `isNeeded`. Any other op can run anyway.
static Operation *predicate(RewriterBase &rewriter, Operation *op,
                            Value isNeeded) {
  auto copy = dyn_cast<nvgpu::DeviceAsyncCopyOp>(op);
  if (!copy)
    return op;
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  b.setInsertionPoint(op);
  Value count = copy.getSrcElements();
  if (!count)
    count = arith::ConstantOp::create(b, copy.getDstElementsAttr());
  count = arith::SelectOp::create(b, isNeeded, count,
                                  arith::ConstantIndexOp::create(b, 0));
  rewriter.modifyOpInPlace(copy,
                           [&] { copy.getSrcElementsMutable().assign(count); });
  return op;
}

/// A wait may skip one group for each iteration that has started since. If
/// those make none, it would skip groups from before the loop.
static bool mayRelaxWaits(scf::ForOp loop, const CopyStages &stages) {
  return llvm::any_of(loop.getOps<nvgpu::DeviceAsyncCreateGroupOp>(),
                      [&](Operation *op) { return stages.isEarly(op); }) ||
         !stages.mayInheritCopy();
}

static FailureOr<scf::ForOp> pipeline(RewriterBase &rewriter, scf::ForOp loop,
                                      const CopyStages &stages, int64_t depth,
                                      bool peels) {
  scf::PipeliningOption options;
  options.peelEpilogue = peels;
  options.predicateFn = predicate;
  options.getScheduleFn = [&](scf::ForOp, auto &schedule) {
    for (bool isEarly : {false, true})
      for (Operation &op : loop.getBody()->without_terminator())
        if (stages.isEarly(&op) == isEarly)
          schedule.emplace_back(&op, isEarly ? 0 : depth);
  };
  bool relaxes = mayRelaxWaits(loop, stages);
  options.annotateFn = [&](Operation *op, Part part, unsigned iteration) {
    auto wait = dyn_cast<nvgpu::DeviceAsyncWaitOp>(op);
    if (wait && relaxes && !wait.getNumGroups())
      wait.setNumGroups(depth - 1 - (part == Part::Epilogue ? iteration : 0));
  };
  // The pipeliner takes signed loops only, and the bounds fit in one.
  rewriter.modifyOpInPlace(loop, [&] { loop.setUnsignedCmp(false); });
  rewriter.setInsertionPoint(loop);
  return scf::pipelineForLoop(rewriter, loop, options);
}

Outcome ops::PipelineSharedMemoryCopiesOp::applyToOne(
    TransformRewriter &rewriter, scf::ForOp loop, ResultList &results,
    Target &target) {
  GRAFT_TRY(int64_t depth,
            target.readNamedInt("depth", {.min = 1, .max = maxOps}));
  GRAFT_TRY(CopyStages stages, plan(loop, depth, target));
  bool peels = getPeelEpilogue() || !stages.canOverrun();
  stages.addBarriers(rewriter);
  FailureOr<scf::ForOp> kernel = pipeline(rewriter, loop, stages, depth, peels);
  if (failed(kernel))
    return target.fail("the pipeliner rejected a schedule that was checked");
  results.push_back(*kernel);
  return Outcome::success();
}
