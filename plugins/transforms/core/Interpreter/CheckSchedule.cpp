// The graft-check-schedule pass.

#include "Interpreter/Review.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTCHECKSCHEDULE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// Whether the results of `step` hold the very ops of its operands.
static bool regroups(Operation *step) {
  return isa<transform::CastOp, transform::SplitHandleOp,
             transform::MergeHandlesOp>(step) ||
         step->getName().getStringRef() == "transform.graft.cast";
}

/// Whether they hold those ops, or ops within them.
static bool narrows(Operation *step) {
  return regroups(step) || isa<transform::CollectMatchingOp>(step) ||
         step->getName().getStringRef().ends_with(".structured.match");
}

namespace {

struct Consumption {
  Operation *step;
  /// Of this very handle, and not of one that shares ops with it.
  bool isDirect;
};

/// Follows the steps of one sequence in the order in which they run.
class HandleChecker {
public:
  void check(Operation *op);

  bool hasFailed = false;

private:
  void checkUse(OpOperand &use);
  void consume(Value handle, Operation *step);

  DenseMap<Value, Consumption> consumed;
  /// The steps that come before the current one.
  DenseSet<Operation *> earlier;
};

} // namespace

/// Whether the two ops lie in different regions of one op, of which one runs.
static bool excludeEachOther(Operation *first, Operation *second) {
  Region *region = first->getParentRegion();
  while (region && !region->getParentOp()->isProperAncestor(second))
    region = region->getParentRegion();
  return region && !region->findAncestorOpInRegion(*second);
}

void HandleChecker::checkUse(OpOperand &use) {
  auto found = consumed.find(use.get());
  Operation *user = use.getOwner();
  if (found == consumed.end() || excludeEachOther(found->second.step, user))
    return;
  auto [step, isDirect] = found->second;
  bool isCertain = isDirect && step->getBlock()->findAncestorOpInBlock(*user);
  hasFailed |= isCertain;
  InFlightDiagnostic diag =
      isCertain ? emitError(user->getLoc()) : emitWarning(user->getLoc());
  diag << "operand #" << use.getOperandNumber()
       << (isDirect ? " is a handle that '" : " points to ops that '")
       << step->getName() << (isCertain ? "' consumed" : "' may have consumed")
       << "; use a result of that step, or match again after it";
  diag.attachNote(step->getLoc()) << "consumed here";
}

void HandleChecker::consume(Value handle, Operation *step) {
  if (isa<transform::TransformParamTypeInterface>(handle.getType()))
    return;
  // What was found within the handle goes too, and so does what it is a part
  // of; but not the other parts of that.
  SetVector<Value> within, around;
  within.insert(handle);
  for (size_t next = 0; next < within.size(); ++next)
    for (Operation *user : Value(within[next]).getUsers())
      if (earlier.contains(user) && narrows(user))
        within.insert_range(user->getResults());
  around.insert(handle);
  for (size_t next = 0; next < around.size(); ++next)
    if (Operation *source = around[next].getDefiningOp();
        source && regroups(source))
      around.insert_range(source->getOperands());

  consumed.insert_or_assign(handle, Consumption{step, /*isDirect=*/true});
  for (Value other : llvm::concat<const Value>(within, around))
    consumed.try_emplace(other, Consumption{step, /*isDirect=*/false});
}

void HandleChecker::check(Operation *op) {
  for (OpOperand &use : op->getOpOperands())
    checkUse(use);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      check(&inner);
  if (auto step = dyn_cast<transform::TransformOpInterface>(op)) {
    graft::warnOfUnknownOps(op);
    for (OpOperand *operand : step.getConsumedHandleOpOperands())
      consume(operand->get(), op);
    earlier.insert(op);
  }
}

namespace {

struct CheckSchedule : graft::impl::GraftCheckScheduleBase<CheckSchedule> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<transform::TransformOpInterface>(op))
        return WalkResult::advance();
      HandleChecker checker;
      checker.check(op);
      if (checker.hasFailed)
        signalPassFailure();
      return WalkResult::skip();
    });
  }
};

} // namespace
