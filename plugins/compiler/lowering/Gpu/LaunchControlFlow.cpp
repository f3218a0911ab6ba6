// Makes a kernel of each loop or branch that is left on a GPU's host.

#include "Gpu/CarriedBuffers.h"
#include "Gpu/Hoister.h"
#include "Gpu/IndependentLoops.h"
#include "Gpu/Launch.h"
#include "Passes.h"
#include "Prepare/Decompose.h"

#include "graft/Analysis/Hoisting.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTLAUNCHCONTROLFLOW
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

constexpr int64_t threadsPerBlock = 64, maxBlocks = 65535;
/// The most elements of temporaries that each thread gets to itself.
constexpr int64_t maxPrivateElements = 4096;

/// Rewrites all that is within `root` for one thread to run.
static void serialize(RewriterBase &rewriter, Operation *root) {
  root->walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto copy = dyn_cast<memref::CopyOp>(op);
        copy && llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      op = rewriter.replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(),
                                                       copy.getTarget());
    if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      if (structured.hasPureBufferSemantics() &&
          succeeded(linalg::linalgOpToLoops(rewriter, structured)))
        rewriter.eraseOp(op);
    } else if (auto forall = dyn_cast<scf::ForallOp>(op);
               forall && op->getNumResults() == 0) {
      std::ignore = scf::forallToForLoop(rewriter, forall);
    }
  });
}

/// The loops at the top of `op` whose iterations are independent. The scratch
/// buffers that this takes move into the innermost.
static SmallVector<LoopLikeOpInterface> findParallelNest(Operation *op,
                                                         bool analyzes) {
  SmallVector<LoopLikeOpInterface> nest;
  SmallVector<Operation *> scratch;
  while (isa<scf::ForallOp, scf::ParallelOp, scf::ForOp, affine::AffineForOp>(
      op)) {
    auto loop = cast<LoopLikeOpInterface>(op);
    if (op->getNumResults() != 0 || !loop.getLoopLowerBounds() ||
        !loop.getLoopUpperBounds() ||
        !llvm::all_of(op->getOperands(), [&](Value bound) {
          return nest.empty() || !isDefinedIn(nest.front(), bound);
        }))
      break;
    if (!isa<scf::ForallOp, scf::ParallelOp>(op) &&
        !op->hasAttr(parallelAttrName) &&
        !(analyzes && areIterationsIndependent(loop, scratch)))
      break;
    nest.push_back(loop);
    Block &body = op->getRegion(0).front();
    if (!llvm::hasSingleElement(body.without_terminator()))
      break;
    op = &body.front();
  }
  for (Operation *alloc : scratch) {
    Block &body = nest.back()->getRegion(0).front();
    alloc->moveBefore(&body, body.begin());
  }
  return nest;
}

/// Whether each thread can have the temporaries in `body` to itself.
static bool hasSmallTemporaries(Region &body) {
  int64_t elements = 0;
  body.walk([&](memref::AllocOp alloc) {
    elements += alloc.getType().hasStaticShape()
                    ? alloc.getType().getNumElements()
                    : maxPrivateElements + 1;
  });
  return elements <= maxPrivateElements;
}

/// Gives each iteration of `nest` a thread.
static gpu::LaunchOp launchParallel(RewriterBase &rewriter,
                                    MutableArrayRef<LoopLikeOpInterface> nest) {
  ImplicitLocOpBuilder builder(nest.front().getLoc(), nest.front());
  auto get = [&](OpFoldResult number) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), number);
  };
  struct Axis {
    Value variable, first, step, count;
  };
  SmallVector<Axis> axes;
  Value zero = get(builder.getIndexAttr(0)),
        total = get(builder.getIndexAttr(1));
  for (LoopLikeOpInterface loop : nest)
    for (auto [variable, first, end, step] :
         llvm::zip(*loop.getLoopInductionVars(), *loop.getLoopLowerBounds(),
                   *loop.getLoopUpperBounds(), *loop.getLoopSteps())) {
      Value span = builder.createOrFold<arith::MaxSIOp>(
          builder.createOrFold<arith::SubIOp>(get(end), get(first)), zero);
      Value count = builder.createOrFold<arith::CeilDivSIOp>(span, get(step));
      axes.push_back({variable, get(first), get(step), count});
      total = builder.createOrFold<arith::MulIOp>(total, count);
    }
  Value threads = get(builder.getIndexAttr(threadsPerBlock));
  gpu::LaunchOp launch =
      createLaunch(builder,
                   builder.createOrFold<arith::MinSIOp>(
                       builder.createOrFold<arith::CeilDivSIOp>(total, threads),
                       get(builder.getIndexAttr(maxBlocks))),
                   threadsPerBlock);
  Value start = arith::AddIOp::create(
      builder, arith::MulIOp::create(builder, launch.getBlockIds().x, threads),
      launch.getThreadIds().x);
  auto strided = scf::ForOp::create(
      builder, start, total,
      arith::MulIOp::create(builder, launch.getGridSize().x, threads));
  builder.setInsertionPointToStart(strided.getBody());
  Value rest = strided.getInductionVar();
  for (Axis &axis : llvm::reverse(axes)) {
    Value trip = arith::RemUIOp::create(builder, rest, axis.count);
    rest = arith::DivUIOp::create(builder, rest, axis.count);
    axis.variable.replaceAllUsesWith(arith::AddIOp::create(
        builder, axis.first, arith::MulIOp::create(builder, trip, axis.step)));
  }
  for (Operation &op : llvm::make_early_inc_range(
           nest.back()->getRegion(0).front().without_terminator()))
    op.moveBefore(strided.getBody()->getTerminator());
  rewriter.eraseOp(nest.front());
  rewriter.setInsertionPointToStart(&launch.getBody().front());
  strided.walk([&](Operation *op) {
    if (isa<memref::DeallocOp>(op))
      rewriter.eraseOp(op);
    else if (auto alloc = dyn_cast<memref::AllocOp>(op))
      rewriter.replaceOpWithNewOp<memref::AllocaOp>(alloc, alloc.getType(),
                                                    alloc.getAlignmentAttr());
  });
  return launch;
}

static LogicalResult launch(RewriterBase &rewriter, Operation *op,
                            bool analyzes) {
  SmallVector<LoopLikeOpInterface> nest = findParallelNest(op, analyzes);
  SmallVector<Operation *> regionOps;
  op->walk([&](Operation *inner) {
    if (inner->getNumRegions() != 0 && !isa<linalg::LinalgOp>(inner) &&
        !isa<linalg::LinalgOp>(inner->getParentOp()) &&
        llvm::none_of(nest, [&](Operation *loop) { return loop == inner; }))
      regionOps.push_back(inner);
  });
  for (Operation *regionOp : regionOps)
    if (failed(pinCarriedBuffers(regionOp)))
      return failure();
  if (!nest.empty() && hasSmallTemporaries(nest.back()->getRegion(0))) {
    serialize(rewriter, launchParallel(rewriter, nest));
    return success();
  }
  for (Operation *loop : llvm::reverse(nest))
    Hoister(loop).hoistAllocations();
  WalkResult search = op->walk([&](memref::AllocOp alloc) -> WalkResult {
    return emitError(alloc.getLoc(), "cannot lower this op within '")
           << op->getName()
           << "' for a GPU: expected a result whose extents are known outside";
  });
  if (search.wasInterrupted())
    return failure();
  serialize(rewriter, launchInOneThread(op));
  return success();
}

/// No kernel's generator takes a Linalg op with another in its body, so such a
/// one becomes control flow.
static void expandOuterLinalgOps(RewriterBase &rewriter, Operation *root) {
  DenseSet<Operation *> outer;
  root->walk([&](linalg::LinalgOp op) {
    outer.insert(op->getParentOfType<linalg::LinalgOp>());
    rewriter.setInsertionPoint(op);
    if (outer.erase(op) && op.hasPureBufferSemantics() &&
        succeeded(linalg::linalgOpToParallelLoops(rewriter, op)))
      rewriter.eraseOp(op);
  });
}

/// Whether `op` is control flow that needs a kernel of its own. Work on scalars
/// alone is repeated in the kernels that use it.
static bool needsLaunch(Operation *op) {
  auto isScalar = [](Type type) { return !isa<ShapedType>(type); };
  return op->getNumRegions() != 0 &&
         llvm::is_contained({"scf", "affine", "memref"},
                            op->getName().getDialectNamespace()) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
         !(isMemoryEffectFree(op) &&
           llvm::all_of(op->getResultTypes(), isScalar)) &&
         !op->walk([](gpu::LaunchOp) {
              return WalkResult::interrupt();
            }).wasInterrupted();
}

namespace {

struct LaunchControlFlow
    : graft::impl::GraftLaunchControlFlowBase<LaunchControlFlow> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.isPublic())
        continue;
      expandOuterLinalgOps(rewriter, function);
      for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
        if (isa<gpu::LaunchOp>(op))
          serialize(rewriter, &op);
        else if (needsLaunch(&op) && failed(launch(rewriter, &op, analyze)))
          return signalPassFailure();
      }
    }
  }
};

} // namespace
