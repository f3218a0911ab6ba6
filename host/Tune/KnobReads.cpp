#include "Tune/KnobReads.h"

#include "graft/Actions.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;
using transform::IncludeOp;
using transform::NamedSequenceOp;

/// Whether `op`, or a step in it, may change the payload. The interpreter's
/// proxies say that they do, but take no handle.
static bool modifiesPayload(Operation *op) {
  return op
      ->walk([](transform::TransformOpInterface step) {
        return step->getNumOperands() != 0 && transform::doesModifyPayload(step)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool isParam(Type type) {
  return isa<transform::TransformParamTypeInterface>(type);
}

/// Adds what the callers of `sequence` get as its result `index`. Fails if one
/// of them is no `include`.
static LogicalResult addCallResults(NamedSequenceOp sequence, size_t index,
                                    SetVector<Value> &values) {
  auto uses = SymbolTable::getSymbolUses(sequence, sequence->getParentOp());
  return success(uses && llvm::all_of(*uses, [&](SymbolTable::SymbolUse use) {
                   auto call = dyn_cast<IncludeOp>(use.getUser());
                   if (call)
                     values.insert(call.getResult(index));
                   return bool(call);
                 }));
}

/// If the op of `use` only hands a param on, adds the values that get it.
static LogicalResult handOn(OpOperand &use, SetVector<Value> &values) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  size_t index = use.getOperandNumber();
  if (auto call = dyn_cast<IncludeOp>(user)) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<NamedSequenceOp>(
        call, call.getTarget());
    if (!callee || callee.isExternal())
      return failure();
    values.insert(callee.getArgument(index));
    return success();
  }
  if (isa<transform::YieldOp>(user)) {
    if (auto sequence = dyn_cast<NamedSequenceOp>(parent))
      return addCallResults(sequence, index, values);
    if (index >= parent->getNumResults())
      return failure();
    values.insert(parent->getResult(index));
    return success();
  }
  if (user->getNumResults() == 0 ||
      !llvm::all_of(user->getResultTypes(), isParam) || modifiesPayload(user))
    return failure();
  values.insert_range(user->getResults());
  return success();
}

namespace {

/// One run of a schedule.
struct ScheduleRun {
  void addStep(const StepAction::Facts &facts) {
    if (!module)
      module = facts.step->getParentOfType<ModuleOp>();
    bool isIdle = !facts.operandSizes.empty() &&
                  facts.operandSizes.front() == 0 &&
                  !isParam(facts.step->getOperand(0).getType());
    if (!isIdle)
      busy.insert(facts.step);
  }

  void describe(transform::tune::KnobOp knob, KnobReads &reads) const {
    SetVector<Value> values;
    values.insert(knob.getResult());
    for (size_t next = 0; next < values.size(); ++next) {
      for (OpOperand &use : Value(values[next]).getUses()) {
        if (succeeded(handOn(use, values)))
          continue;
        // The steps of a matcher run unseen, but none changes the payload.
        Operation *step = use.getOwner();
        bool steers = step->getNumRegions() != 0 || !modifiesPayload(step);
        reads.hasStep = true;
        reads.isRead |= steers || busy.contains(step);
        reads.steers |= steers;
      }
    }
  }

  /// The interpreter's own copy.
  ModuleOp module;
  /// The steps that ran with a target.
  DenseSet<Operation *> busy;
};

} // namespace

llvm::StringMap<KnobReads> graft::findKnobReads(MLIRContext &context,
                                                function_ref<void()> compile) {
  llvm::StringMap<KnobReads> reads;
  ScheduleRun *current = nullptr;
  context.registerActionHandler(
      [&](function_ref<void()> work, const tracing::Action &action) {
        if (const auto *step = dyn_cast<StepAction>(&action); step && current)
          current->addStep(step->facts);
        if (!isa<ScheduleAction>(&action))
          return work();
        ScheduleRun run;
        llvm::SaveAndRestore running(current, &run);
        work();
        if (run.module)
          run.module.walk([&](transform::tune::KnobOp knob) {
            run.describe(knob, reads[knob.getName()]);
          });
      });
  compile();
  context.registerActionHandler(nullptr);
  return reads;
}
