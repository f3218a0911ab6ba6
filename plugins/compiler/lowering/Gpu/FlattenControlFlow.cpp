// A GPU's host only launches a list of kernels. So loops and branches around
// Linalg ops are taken apart where that is possible, and the ops stay parallel.

#include "Passes.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTFLATTENCONTROLFLOW
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// The most Linalg ops and launches that unrolling adds to a function.
constexpr int64_t maxUnrolledKernels = 2048;

static int64_t countKernels(Operation *root) {
  int64_t count = 0;
  root->walk([&](Operation *op) {
    count += isa<linalg::LinalgOp, linalg::SoftmaxOp, gpu::LaunchOp>(op) ||
             (op->hasTrait<OpTrait::Elementwise>() &&
              llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>));
  });
  return count;
}

/// Clones `block` in front of the builder, and returns what it yields.
static SmallVector<Value> cloneBlock(OpBuilder &builder, Block &block,
                                     IRMapping &mapping) {
  for (Operation &op : block.without_terminator()) {
    SmallVector<Value> folded;
    Operation *copy = builder.clone(op, mapping);
    // Inner bounds may depend on the outer index.
    if (op.getNumRegions() == 0 && succeeded(builder.tryFold(copy, folded)) &&
        !folded.empty()) {
      mapping.map(op.getResults(), folded);
      copy->erase();
    }
  }
  return llvm::map_to_vector(
      block.getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

static bool unroll(RewriterBase &rewriter, scf::ForOp loop, int64_t &budget) {
  std::optional<uint64_t> trips = getExactTripCount(loop);
  std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  int64_t kernels = countKernels(loop);
  if (!trips || !first || !step || kernels == 0 ||
      *trips > uint64_t(budget / kernels))
    return false;
  auto count = static_cast<int64_t>(*trips);
  budget -= count * kernels;
  SmallVector<Value> carried(loop.getInitArgs());
  for (int64_t trip : llvm::seq(count)) {
    IRMapping mapping;
    Value index = arith::ConstantOp::create(
        rewriter, loop.getLoc(),
        rewriter.getIntegerAttr(loop.getStep().getType(),
                                *first + (trip * *step)));
    mapping.map(loop.getInductionVar(), index);
    mapping.map(loop.getRegionIterArgs(), carried);
    carried = cloneBlock(rewriter, *loop.getBody(), mapping);
  }
  rewriter.replaceOp(loop, carried);
  return true;
}

/// Whether `op` has no effect, and does a fixed amount of work.
static bool isStaticComputation(Operation *op) {
  auto isDynamic = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && !shaped.hasStaticShape();
  };
  return (isa<linalg::LinalgOp, linalg::SoftmaxOp>(op) ? isMemoryEffectFree(op)
                                                       : isPure(op)) &&
         !isa<LoopLikeOpInterface>(op) &&
         llvm::none_of(op->getOperandTypes(), isDynamic) &&
         llvm::none_of(op->getResultTypes(), isDynamic);
}

/// Whether both sides of `branch` are harmless whatever its condition.
static bool canAlwaysRun(scf::IfOp branch) {
  WalkResult walk = branch.walk([](Operation *op) {
    return WalkResult(success(op->hasTrait<OpTrait::IsTerminator>() ||
                              isStaticComputation(op)));
  });
  return !walk.wasInterrupted() && !graft::mayTrap(branch);
}

static Value createSelect(OpBuilder &builder, Location loc, Value condition,
                          Value a, Value b) {
  auto type = dyn_cast<RankedTensorType>(a.getType());
  if (!type)
    return arith::SelectOp::create(builder, loc, condition, a, b);
  return linalg::MapOp::create(
             builder, loc, ValueRange{a, b},
             tensor::EmptyOp::create(builder, loc, type, ValueRange()),
             [&](OpBuilder &inner, Location, ValueRange elements) {
               Value chosen = arith::SelectOp::create(inner, loc, condition,
                                                      elements[0], elements[1]);
               linalg::YieldOp::create(inner, loc, chosen);
             })
      ->getResult(0);
}

/// Computes both branches, and selects among their elements.
static bool speculate(RewriterBase &rewriter, scf::IfOp branch) {
  if (llvm::none_of(branch.getResultTypes(), llvm::IsaPred<TensorType>) ||
      !canAlwaysRun(branch))
    return false;
  IRMapping mapping;
  SmallVector<Value> results =
      cloneBlock(rewriter, *branch.thenBlock(), mapping);
  SmallVector<Value> others =
      cloneBlock(rewriter, *branch.elseBlock(), mapping);
  for (auto [result, other] : llvm::zip(results, others))
    result = createSelect(rewriter, branch.getLoc(), branch.getCondition(),
                          result, other);
  rewriter.replaceOp(branch, results);
  return true;
}

static void flatten(RewriterBase &rewriter, Block &body) {
  int64_t budget = maxUnrolledKernels;
  for (Operation *op = &body.front(); op;) {
    Operation *previous = op->getPrevNode();
    rewriter.setInsertionPoint(op);
    auto loop = dyn_cast<scf::ForOp>(op);
    auto branch = dyn_cast<scf::IfOp>(op);
    // What takes an op's place is looked at in turn.
    if ((loop && unroll(rewriter, loop, budget)) ||
        (branch && speculate(rewriter, branch)))
      op = previous ? previous->getNextNode() : &body.front();
    else
      op = op->getNextNode();
  }
}

/// graft-launch-control-flow copies the buffers that control flow passes on,
/// which is right only for those that were tensors.
static WalkResult checkCarried(Operation *op) {
  if (isa<gpu::LaunchOp>(op))
    return WalkResult::skip();
  auto isBuffer = llvm::IsaPred<BaseMemRefType>;
  if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op) ||
      (llvm::none_of(op->getResultTypes(), isBuffer) &&
       llvm::none_of(op->getOperandTypes(), isBuffer)))
    return WalkResult::advance();
  return emitError(op->getLoc(), "cannot lower '")
         << op->getName()
         << "' for a GPU: expected it to pass on tensors and scalars, got a "
            "memref";
}

namespace {

struct FlattenControlFlow
    : graft::impl::GraftFlattenControlFlowBase<FlattenControlFlow> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.getBody().hasOneBlock())
        continue;
      flatten(rewriter, function.front());
      if (function.walk<WalkOrder::PreOrder>(checkCarried).wasInterrupted())
        return signalPassFailure();
    }
  }
};

} // namespace
