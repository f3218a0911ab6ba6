// Spreads the outermost parallel loops over threads.

#include "Passes.h"

#include "mlir/Conversion/SCFToOpenMP/SCFToOpenMP.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Pass/PassManager.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPARALLELIZE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// Fewer iterations than this take less time than waking a thread.
constexpr uint64_t minIterations = 1 << 15;

static bool isInParallel(Operation *op) {
  while ((op = op->getParentOp()))
    if (isa<scf::ParallelOp, scf::ForallOp>(op) ||
        op->getName().getDialectNamespace() == "omp")
      return true;
  return false;
}

/// The loop of `op` to parallelize: of its leading parallel loops whose
/// iterations write apart, the first that is long, or else the longest.
static std::optional<unsigned> chooseLoop(linalg::LinalgOp op) {
  constexpr uint64_t enough = 16;
  SmallVector<uint64_t> ranges;
  uint64_t iterations = 1;
  for (int64_t range : op.getStaticLoopRanges()) {
    ranges.push_back(ShapedType::isDynamic(range) ? minIterations : range);
    iterations = llvm::SaturatingMultiply(iterations, ranges.back());
  }
  if (iterations < minIterations)
    return std::nullopt;
  std::optional<unsigned> best;
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray())) {
    AffineExpr index = getAffineDimExpr(loop, op.getContext());
    auto isIndexed = [&](OpOperand &init) {
      return llvm::is_contained(op.getMatchingIndexingMap(&init).getResults(),
                                index);
    };
    if (!linalg::isParallelIterator(kind) ||
        !llvm::all_of(op.getDpsInitsMutable(), isIndexed))
      break;
    if (ranges[loop] > (best ? ranges[*best] : 1))
      best = loop;
    if (ranges[loop] >= enough)
      break;
  }
  return best;
}

static void parallelize(RewriterBase &rewriter, linalg::LinalgOp op) {
  if (!op.hasPureBufferSemantics() || isInParallel(op))
    return;
  std::optional<unsigned> chosen = chooseLoop(op);
  if (!chosen)
    return;
  rewriter.setInsertionPoint(op);
  linalg::LinalgLoops loops =
      linalg::linalgOpToLoops(rewriter, op).value_or(linalg::LinalgLoops());
  if (loops.empty())
    return;
  rewriter.eraseOp(op);
  auto loop = cast<scf::ForOp>(loops[*chosen]);
  rewriter.setInsertionPoint(loop);
  auto parallel =
      scf::ParallelOp::create(rewriter, loop.getLoc(), loop.getLowerBound(),
                              loop.getUpperBound(), loop.getStep());
  rewriter.eraseOp(loop.getBody()->getTerminator());
  rewriter.inlineBlockBefore(loop.getBody(),
                             parallel.getBody()->getTerminator(),
                             parallel.getInductionVars());
  rewriter.eraseOp(loop);
}

namespace {

struct Parallelize : graft::impl::GraftParallelizeBase<Parallelize> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createConvertSCFToOpenMPPass()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    constexpr int64_t maxThreads = 4096;
    if (threads < 0 || threads > maxThreads) {
      emitError(module.getLoc(), "expected from 1 to ")
          << maxThreads << " threads, or 0 for one on each core; got "
          << threads.getValue();
      return signalPassFailure();
    }
    if (threads == 1)
      return markAllAnalysesPreserved();

    IRRewriter rewriter(&getContext());
    module.walk([&](linalg::LinalgOp op) { parallelize(rewriter, op); });
    // A loop that these refuse stays as it is, which is only slower.
    module.walk([&](scf::ForallOp loop) {
      if (loop.getOutputs().empty() && !isInParallel(loop))
        std::ignore = scf::forallToParallelLoop(rewriter, loop);
    });
    module.walk([&](scf::ParallelOp loop) {
      if (loop.getNumResults() == 0 && isInParallel(loop))
        std::ignore = scf::parallelForToNestedFors(rewriter, loop);
    });

    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createConvertSCFToOpenMPPass(
        {.numThreads = static_cast<unsigned>(threads)}));
    if (failed(runPipeline(passes, module)))
      signalPassFailure();
  }
};

} // namespace
