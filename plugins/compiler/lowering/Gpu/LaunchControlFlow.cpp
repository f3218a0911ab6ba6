// Makes a kernel of each loop or branch that is left on a GPU's host.

#include "Gpu/KernelBoundary.h"
#include "Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace graft;

constexpr int64_t threadsPerBlock = 64, maxBlocks = 65535;
/// The most elements of temporaries that each thread gets to itself.
constexpr int64_t maxPrivateElements = 4096;

static bool isOutside(Value value, Operation *op) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

/// Moves the allocations in `op` in front of it, with their sizes and views.
static void hoistAllocations(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : llvm::make_early_inc_range(region.getOps())) {
      if (isa<memref::DeallocOp>(inner))
        inner.erase();
      else if ((isa<memref::AllocOp, memref::DimOp>(inner) ||
                (isPure(&inner) && inner.getNumRegions() == 0 &&
                 !inner.hasTrait<OpTrait::IsTerminator>())) &&
               llvm::all_of(inner.getOperands(),
                            [&](Value value) { return isOutside(value, op); }))
        inner.moveBefore(op);
    }
}

namespace {

/// Gives each buffer that an op passes on, which was a tensor, one fixed place.
/// No allocation then outlives its iteration, so all can be made ahead.
class Carrier {
public:
  explicit Carrier(Operation *op) : op(op), builder(op->getLoc(), op) {}

  LogicalResult run() {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      carry(loop.getInitArgsMutable(), loop.getRegionIterArgs(),
            loop.getBody()->getTerminator());
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      carry(loop.getInitsMutable(), loop.getBeforeArguments(),
            loop.getYieldOp());
    hoistAllocations(op);
    for (OpResult result : op->getResults())
      if (isa<BaseMemRefType>(result.getType()) && failed(settle(result)))
        return emitError(op->getLoc(), "cannot lower '")
               << op->getName()
               << "' for a GPU: expected results whose extents are known "
                  "before it runs";
    return success();
  }

private:
  /// A new buffer in front of the op, of the type and the extents of `like`.
  Value allocate(Value like) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(op);
    auto type = cast<MemRefType>(like.getType());
    SmallVector<Value> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        sizes.push_back(builder.createOrFold<memref::DimOp>(like, dim));
    Value buffer = memref::AllocOp::create(
        builder, MemRefType::get(type.getShape(), type.getElementType()),
        sizes);
    return builder.createOrFold<memref::CastOp>(type, buffer);
  }

  void copy(Value from, Value to) {
    auto type = cast<MemRefType>(from.getType());
    for (int64_t dim : llvm::seq(type.getRank())) {
      Value isSame = builder.createOrFold<arith::CmpIOp>(
          arith::CmpIPredicate::eq,
          builder.createOrFold<memref::DimOp>(from, dim),
          builder.createOrFold<memref::DimOp>(to, dim));
      if (!matchPattern(isSame, m_One()))
        cf::AssertOp::create(builder, isSame,
                             "expected a tensor to have the same extents in "
                             "every iteration and branch");
    }
    linalg::CopyOp::create(builder, from, to);
  }

  void carry(MutableArrayRef<OpOperand> inits,
             MutableArrayRef<BlockArgument> arguments, Operation *yield) {
    SmallVector<std::pair<Value, Value>> updates;
    for (auto [init, argument, next] :
         llvm::zip(inits, arguments, yield->getOpOperands())) {
      if (!isa<MemRefType>(argument.getType()))
        continue;
      if (next.get() == argument) {
        argument.replaceAllUsesWith(init.get());
        continue;
      }
      builder.setInsertionPoint(op);
      Value place = allocate(init.get()), pending = allocate(place);
      copy(init.get(), place);
      init.set(place);
      argument.replaceAllUsesWith(place);
      // One value may go on as another, so all are read before any is written.
      builder.setInsertionPoint(yield);
      copy(next.get(), pending);
      next.set(place);
      updates.emplace_back(pending, place);
    }
    for (auto [pending, place] : updates)
      copy(pending, place);
  }

  /// Replaces `result` with a buffer from outside the op.
  LogicalResult settle(OpResult result) {
    unsigned index = result.getResultNumber();
    auto type = dyn_cast<MemRefType>(result.getType());
    Value place;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      place = loop.getInitArgs()[index];
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      place = loop.getConditionOp().getArgs()[index];
      if (!isOutside(place, op))
        return failure();
      loop.getAfterArguments()[index].replaceAllUsesWith(place);
      hoistAllocations(op);
    } else if (type && isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
      for (Region &region : op->getRegions()) {
        OpOperand &yielded =
            region.front().getTerminator()->getOpOperand(index);
        if (!place && !type.hasStaticShape() && !isOutside(yielded.get(), op))
          return failure();
        if (!place)
          place = allocate(yielded.get());
        builder.setInsertionPoint(yielded.getOwner());
        copy(yielded.get(), place);
        yielded.set(place);
      }
    }
    if (!type || !place)
      return failure();
    result.replaceAllUsesWith(place);
    return success();
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
};

} // namespace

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

/// The loops at the top of `op` whose iterations are independent.
static SmallVector<LoopLikeOpInterface> findParallelNest(Operation *op) {
  SmallVector<LoopLikeOpInterface> nest;
  while (isa<scf::ForallOp, scf::ParallelOp>(op) ||
         (isa<scf::ForOp>(op) && op->hasAttr(parallelAttrName))) {
    auto loop = cast<LoopLikeOpInterface>(op);
    if (op->getNumResults() != 0 ||
        !llvm::all_of(op->getOperands(), [&](Value bound) {
          return nest.empty() || isOutside(bound, nest.front());
        }))
      break;
    nest.push_back(loop);
    Block &body = op->getRegion(0).front();
    if (!llvm::hasSingleElement(body.without_terminator()))
      break;
    op = &body.front();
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

/// Scalar results come back through memory.
static gpu::LaunchOp launchAlone(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  gpu::LaunchOp launch = createLaunch(builder, nullptr, 1);
  op->moveBefore(builder.getBlock(), builder.getInsertionPoint());
  for (Value result : op->getResults()) {
    if (result.use_empty())
      continue;
    ImplicitLocOpBuilder host(op->getLoc(), launch);
    Value cell =
        memref::AllocOp::create(host, MemRefType::get({}, result.getType()));
    host.setInsertionPointAfter(launch);
    result.replaceAllUsesWith(memref::LoadOp::create(host, cell));
    memref::StoreOp::create(builder, result, cell);
  }
  return launch;
}

static LogicalResult launch(RewriterBase &rewriter, Operation *op) {
  SmallVector<LoopLikeOpInterface> nest = findParallelNest(op);
  SmallVector<Operation *> holders;
  op->walk([&](Operation *inner) {
    if (inner->getNumRegions() != 0 && !isa<linalg::LinalgOp>(inner) &&
        !isa<linalg::LinalgOp>(inner->getParentOp()) &&
        llvm::none_of(nest, [&](Operation *loop) { return loop == inner; }))
      holders.push_back(inner);
  });
  for (Operation *holder : holders)
    if (failed(Carrier(holder).run()))
      return failure();
  if (!nest.empty() && hasSmallTemporaries(nest.back()->getRegion(0))) {
    serialize(rewriter, launchParallel(rewriter, nest));
    return success();
  }
  for (Operation *loop : llvm::reverse(nest))
    hoistAllocations(loop);
  WalkResult search = op->walk([&](memref::AllocOp alloc) -> WalkResult {
    return emitError(alloc.getLoc(), "cannot lower this op within '")
           << op->getName()
           << "' for a GPU: expected a result whose extents are known outside";
  });
  if (search.wasInterrupted())
    return failure();
  serialize(rewriter, launchAlone(op));
  return success();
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

struct LaunchControlFlowPass
    : PassWrapper<LaunchControlFlowPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LaunchControlFlowPass)

  StringRef getName() const override { return "GraftLaunchControlFlow"; }
  StringRef getArgument() const override { return "graft-launch-control-flow"; }
  StringRef getDescription() const override {
    return "Runs each loop and branch on buffers as a GPU kernel, in one "
           "thread unless its iterations are independent";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<affine::AffineDialect, arith::ArithDialect,
                cf::ControlFlowDialect, gpu::GPUDialect, linalg::LinalgDialect,
                memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.isPublic())
        continue;
      for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
        if (isa<gpu::LaunchOp>(op))
          serialize(rewriter, &op);
        else if (needsLaunch(&op) && failed(launch(rewriter, &op)))
          return signalPassFailure();
      }
    }
  }
};

} // namespace

void graft::registerLaunchControlFlowPass() {
  PassRegistration<LaunchControlFlowPass>();
}
