#include "Tiling/PureCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace graft;

using Callees = llvm::SetVector<func::FuncOp>;

/// Adds the effects of `root`, but for its calls, whose targets it adds to
/// `callees`. Fails if an effect or a callee's body is unknown.
static LogicalResult collect(Operation *root, Effects &effects,
                             Callees &callees) {
  WalkResult result = root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr());
      if (!callee || callee.isExternal())
        return WalkResult::interrupt();
      callees.insert(callee);
      return WalkResult::advance();
    }
    auto declared = dyn_cast<MemoryEffectOpInterface>(op);
    if (declared)
      declared.getEffects(effects);
    if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      return WalkResult::advance();
    return declared ? WalkResult::skip() : WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

std::optional<Effects> graft::getEffectsThroughCalls(Operation *op) {
  Effects effects, called;
  Callees callees;
  if (failed(collect(op, effects, callees)))
    return std::nullopt;
  // The list grows meanwhile.
  for (size_t next = 0; next < callees.size(); ++next) {
    func::FuncOp callee = callees[next];
    for (Operation &step : callee.getOps())
      if (failed(collect(&step, called, callees)) || !called.empty())
        return std::nullopt;
  }
  return effects;
}
