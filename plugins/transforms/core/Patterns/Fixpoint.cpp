#include "Patterns/Fixpoint.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace graft;

constexpr int64_t maxPasses = 100;
/// The constant part is for unrolling, which turns one op into very many.
constexpr int64_t baseRewrites = 250'000, rewritesPerOp = 100;

namespace {

/// Charges for each pattern that succeeds. So it does for one that creates ops
/// and then fails, which can keep the driver busy for ever.
struct Meter : RewriterBase::ForwardingListener {
  Meter(RewriterBase::Listener &listener, int64_t &budget, Operation *&target)
      : ForwardingListener(&listener), budget(budget), target(target) {}

  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    hasInserted = true;
    ForwardingListener::notifyOperationInserted(op, previous);
  }

  /// The driver may go on to a target that is not isolated.
  void notifyOperationErased(Operation *op) override {
    if (op == target)
      target = nullptr;
    ForwardingListener::notifyOperationErased(op);
  }

  void notifyPatternEnd(const Pattern &pattern, LogicalResult status) override {
    if (std::exchange(hasInserted, false) || succeeded(status))
      --budget;
    ForwardingListener::notifyPatternEnd(pattern, status);
  }

  int64_t &budget;
  Operation *&target;
  bool hasInserted = false;
};

/// Once the budget is spent, it claims every op ahead of the other patterns and
/// changes nothing, so that the driver's worklist runs dry.
struct Brake : RewritePattern {
  Brake(MLIRContext *context, const int64_t &budget)
      : RewritePattern(MatchAnyOpTypeTag(),
                       std::numeric_limits<uint16_t>::max() - 1, context),
        budget(budget) {}

  LogicalResult matchAndRewrite(Operation *, PatternRewriter &) const override {
    return success(budget <= 0);
  }

  const int64_t &budget;
};

} // namespace

static SmallVector<Operation *> getNestedOps(Operation *target) {
  SmallVector<Operation *> ops;
  target->walk([&](Operation *op) { ops.push_back(op); });
  ops.pop_back();
  return ops;
}

Fixpoint::Fixpoint(RewritePatternSet patterns) {
  patterns.add<Brake>(patterns.getContext(), budget);
  this->patterns = SoundPatterns(std::move(patterns));
}

LogicalResult Fixpoint::reach(Operation *target, const FixpointOptions &options,
                              RewriterBase::Listener &listener) {
  budget = baseRewrites + rewritesPerOp * std::ssize(getNestedOps(target));
  Meter meter(listener, budget, target);
  GreedyRewriteConfig config;
  config.setListener(&meter).setMaxNumRewrites(options.maxNumRewrites);
  config.setMaxIterations(options.maxIterations == GreedyRewriteConfig::kNoLimit
                              ? maxPasses
                              : std::min(options.maxIterations, maxPasses));
  IRRewriter rewriter(target->getContext(), &listener);
  for (int64_t round = 0; round < maxPasses; ++round) {
    if (failed(target->hasTrait<OpTrait::IsIsolatedFromAbove>()
                   ? patterns.applyWithin(target, config)
                   : patterns.applyTo(getNestedOps(target), config)) ||
        budget <= 0)
      return failure();
    bool hasMerged = false;
    if (options.appliesCse && target) {
      DominanceInfo dominance;
      eliminateCommonSubExpressions(rewriter, dominance, target, &hasMerged);
    }
    if (!hasMerged)
      return success();
  }
  return failure();
}
