#include "Inlining.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"

#include "ConvertParallel.ops.inc"

using namespace mlir;
using namespace graft;

static Outcome requireNumResults(size_t expected, const Target &target) {
  size_t actual = target.getStep().getTransformOp()->getNumResults();
  if (actual != expected)
    return target.refuse("expected one result for each new loop, so " +
                         Twine(expected) + ", got " + Twine(actual));
  return Outcome::success();
}

static Outcome requireConvertible(scf::ForallOp loop, const Target &target) {
  if (!loop.getOutputs().empty())
    return target.refuse("expected a forall on buffers, got shared outputs");
  for (OpFoldResult step : loop.getMixedStep())
    if (int64_t length = getConstantIntValue(step).value_or(1); length <= 0)
      return target.refuse("expected a positive step, got ") << length;
  return Outcome::success();
}

static bool isBlockMapping(Attribute mapping) {
  using gpu::Processor;
  if (auto dim = dyn_cast<gpu::ParallelLoopDimMappingAttr>(mapping))
    return !llvm::is_contained(
        {Processor::ThreadX, Processor::ThreadY, Processor::ThreadZ},
        dim.getProcessor());
  return isa<gpu::GPUBlockMappingAttr>(mapping);
}

/// Whether the threads that `mapping` tells apart must be at `op` together.
static bool isCollective(Operation *op, ArrayAttr mapping) {
  bool splitsWarpgroup =
      !llvm::all_of(mapping, llvm::IsaPred<gpu::GPUWarpgroupMappingAttr>);
  bool splitsWarp = !llvm::all_of(
      mapping,
      llvm::IsaPred<gpu::GPUWarpMappingAttr, gpu::GPUWarpgroupMappingAttr>);
  auto isNamed = [&](std::initializer_list<StringRef> prefixes) {
    return llvm::any_of(prefixes, [&](StringRef prefix) {
      return op->getName().getStringRef().starts_with(prefix);
    });
  };
  return isNamed({"gpu.barrier", "gpu.all_reduce", "nvvm.barrier",
                  "rocdl.barrier", "rocdl.s.barrier", "amdgpu.lds_barrier"}) ||
         (splitsWarpgroup && isNamed({"nvgpu.warpgroup.mma", "nvvm.wgmma"})) ||
         (splitsWarp &&
          isNamed({"gpu.shuffle", "gpu.rotate", "gpu.subgroup_reduce",
                   "gpu.subgroup_broadcast", "gpu.subgroup_mma", "nvgpu.mma",
                   "nvgpu.ldmatrix", "nvvm.bar.warp", "nvvm.shfl", "nvvm.vote",
                   "nvvm.redux", "nvvm.match", "nvvm.mma", "nvvm.wmma",
                   "nvvm.ldmatrix", "nvvm.stmatrix", "amdgpu.mfma",
                   "amdgpu.wmma"}));
}

/// Refuses if the iterations of `loop` are threads that meet at some op, and so
/// cannot run one after another.
static Outcome requireIndependentThreads(Operation *loop,
                                         const Target &target) {
  auto mapping = loop->getAttrOfType<ArrayAttr>("mapping");
  if (!target.checksMeaning() || !mapping ||
      llvm::all_of(mapping, isBlockMapping))
    return Outcome::success();
  auto &tables = target.getStep().getShared<SymbolTableCollection>();
  Operation *collective = nullptr;
  SetVector<Operation *> bodies;
  bodies.insert(loop);
  for (size_t next = 0; next < bodies.size() && !collective; ++next)
    bodies[next]->walk([&](Operation *op) {
      if (isCollective(op, mapping))
        collective = op;
      else if (auto call = dyn_cast<CallOpInterface>(op))
        if (Operation *callee = call.resolveCallableInTable(&tables))
          bodies.insert(callee);
    });
  if (collective)
    return target.refuse("expected threads that can run in turn, got '")
           << collective->getName() << "', at which they meet";
  return Outcome::success();
}

Outcome ops::ForallToForOp::applyToOne(TransformRewriter &rewriter,
                                       scf::ForallOp loop, ResultList &results,
                                       Target &target) {
  GRAFT_CHECK(requireConvertible(loop, target));
  GRAFT_CHECK(requireNumResults(loop.getRank(), target));
  GRAFT_CHECK(requireIndependentThreads(loop, target));
  SmallVector<Operation *> nest;
  if (loop.getRank() == 0)
    replaceWithBlock(rewriter, loop.getBody());
  else if (failed(scf::forallToForLoop(rewriter, loop, &nest)))
    return target.fail("MLIR rejected a forall that was checked");
  results.append(nest);
  return Outcome::success();
}

/// An scf.parallel needs a counter, so `loop` gets one that runs once.
static scf::ParallelOp convertWithoutCounter(RewriterBase &rewriter,
                                             scf::ForallOp loop) {
  Value zero = arith::ConstantIndexOp::create(rewriter, loop.getLoc(), 0);
  Value one = arith::ConstantIndexOp::create(rewriter, loop.getLoc(), 1);
  auto once = scf::ParallelOp::create(rewriter, loop.getLoc(), zero, one, one);
  rewriter.moveOpBefore(loop, once.getBody()->getTerminator());
  replaceWithBlock(rewriter, loop.getBody());
  return once;
}

Outcome ops::ForallToParallelOp::applyToOne(TransformRewriter &rewriter,
                                            scf::ForallOp loop,
                                            ResultList &results,
                                            Target &target) {
  GRAFT_CHECK(requireConvertible(loop, target));
  GRAFT_CHECK(requireNumResults(1, target));
  scf::ParallelOp parallel;
  if (loop.getRank() == 0)
    parallel = convertWithoutCounter(rewriter, loop);
  else if (failed(scf::forallToParallelLoop(rewriter, loop, &parallel)))
    return target.fail("MLIR rejected a forall that was checked");
  results.push_back(parallel);
  return Outcome::success();
}

Outcome ops::ParallelForToNestedForsOp::applyToOne(TransformRewriter &rewriter,
                                                   scf::ParallelOp loop,
                                                   ResultList &results,
                                                   Target &target) {
  if (loop.getNumResults() != 0)
    return target.refuse("expected a loop with no reduction, got ")
           << loop.getNumResults();
  if (getNumResults() != 1)
    return target.refuse("expected one result, for the outermost loop, got ")
           << getNumResults();
  GRAFT_CHECK(requireIndependentThreads(loop, target));
  FailureOr<scf::LoopNest> nest = scf::parallelForToNestedFors(rewriter, loop);
  if (failed(nest))
    return target.fail("MLIR rejected a loop that was checked");
  results.push_back(nest->loops.front());
  return Outcome::success();
}
