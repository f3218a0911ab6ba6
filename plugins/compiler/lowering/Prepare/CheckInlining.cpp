// Counts the ops that inlining would give, without making them.

#include "Passes.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTCHECKINLINING
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

constexpr uint64_t maxAddedOps = 100'000;

/// Visits the ops of `region` that count, in order, until `visit` fails.
static LogicalResult
walkCounted(Region &region, function_ref<LogicalResult(Operation *)> visit) {
  WalkResult result = region.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (failed(visit(op)))
      return WalkResult::interrupt();
    return op->getName().getDialectNamespace() == "linalg"
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// MLIR leaves the calls of a function that calls itself.
static bool staysCalled(const CallGraphNode *node) {
  auto function =
      dyn_cast<func::FuncOp>(node->getCallableRegion()->getParentOp());
  return (function && function.getNoInline()) ||
         llvm::any_of(*node, [&](const CallGraphNode::Edge &edge) {
           return edge.isCall() && edge.getTarget() == node;
         });
}

static LogicalResult checkInlining(ModuleOp module) {
  uint64_t limit = maxAddedOps;
  std::ignore = walkCounted(module.getBodyRegion(), [&](Operation *) {
    ++limit;
    return success();
  });

  // What a call of each function becomes. Callees come first, except where a
  // cycle closes, and there inlining stops too.
  DenseMap<const CallGraphNode *, uint64_t> sizes;
  const CallGraph graph(module);
  SymbolTableCollection symbols;
  for (const CallGraphNode *node : llvm::post_order(&graph)) {
    if (node->isExternal())
      continue;
    uint64_t size = 0;
    Region &body = *node->getCallableRegion();
    auto count = [&](Operation *op) -> LogicalResult {
      auto call = dyn_cast<func::CallOp>(op);
      uint64_t inlined =
          call && !call.getNoInline()
              ? sizes.lookup(graph.resolveCallable(call, symbols))
              : 0;
      // The callee's `return` goes.
      size += inlined ? inlined - 1 : 1;
      if (size <= limit)
        return success();
      return emitError(op->getLoc(), "inlining the calls up to here would add "
                                     "more than ")
             << maxAddedOps
             << " ops; use a loop, or for the CPU mark a callee 'no_inline'";
    };
    if (failed(walkCounted(body, count)))
      return failure();
    if (!staysCalled(node))
      sizes[node] = size;
  }
  return success();
}

namespace {

struct CheckInlining : graft::impl::GraftCheckInliningBase<CheckInlining> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(checkInlining(getOperation())))
      signalPassFailure();
  }
};

} // namespace
