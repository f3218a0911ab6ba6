#include "Codegen/Loops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "LaunchThreads.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::LaunchThreadsOp::applyToOne(TransformRewriter &rewriter,
                                         linalg::LinalgOp op,
                                         ResultList &results, Target &target) {
  GRAFT_TRY(int64_t threads, target.readNamedInt("threads", {1, 1024}));
  GRAFT_TRY(int64_t maxBlocks,
            target.readNamedInt("max_blocks", {1, INT32_MAX}));
  if (op->getParentOfType<gpu::LaunchOp>() ||
      op->getParentOfType<gpu::GPUModuleOp>())
    return target.refuse("expected an op outside kernels");
  GRAFT_TRY(Kernel kernel, Kernel::around(op, target));

  Location loc = op.getLoc();
  rewriter.setInsertionPoint(kernel.getLast());
  IndexBuilder index(rewriter, loc);
  SmallVector<OpFoldResult> sizes = kernel.emitLoopSizes(rewriter);
  Value count = index.count(kernel.parallelLoops, sizes);
  std::optional<int64_t> known = getConstantIntValue(count);
  if (known)
    threads = std::clamp<int64_t>(*known, 1, threads);
  Value one = index.get(1), block = index.get(threads);
  Value blocks = index.min(index.ceilDiv(count, block), index.get(maxBlocks));
  auto launch =
      gpu::LaunchOp::create(rewriter, loc, blocks, one, one, block, one, one);

  rewriter.setInsertionPointToStart(&launch.getBody().front());
  rewriter.setInsertionPoint(gpu::TerminatorOp::create(rewriter, loc));
  Value linear = index.add(index.mul(launch.getBlockIds().x, block),
                           launch.getThreadIds().x);
  if (!known || llvm::divideCeilSigned(*known, threads) > maxBlocks) {
    auto loop = scf::ForOp::create(rewriter, loc, linear, count,
                                   index.mul(launch.getGridSize().x, block));
    linear = loop.getInductionVar();
    rewriter.setInsertionPointToStart(loop.getBody());
  } else if (*known % threads != 0) {
    auto guard = scf::IfOp::create(rewriter, loc, index.isLess(linear, count));
    rewriter.setInsertionPointToStart(guard.thenBlock());
  }
  Kernel::Values point(op.getNumLoops());
  index.split(linear, kernel.parallelLoops, sizes, point);
  emitSerialLoops(rewriter, kernel, sizes, point);
  kernel.erase(rewriter);
  results.push_back(launch);
  return Outcome::success();
}
