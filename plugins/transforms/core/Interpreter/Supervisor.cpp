#include "Interpreter/Supervisor.h"

#include "Interpreter/Review.h"
#include "Interpreter/WalkGuard.h"
#include "graft/Actions.h"

#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;
using transform::MappedValue;
using transform::TransformOpInterface;
using transform::TransformState;

namespace {

/// Names the running step in the last words of a crash.
class CrashNote : public llvm::PrettyStackTraceEntry {
public:
  explicit CrashNote(Operation *step)
      : name(step->getName()), location(step->getLoc()) {}

  void print(raw_ostream &os) const override {
    os << "Running the step '" << name << "' at " << location << "\n";
  }

private:
  OperationName name;
  Location location;
};

} // namespace

void Supervisor::attach(Operation *sequence) {
  SmallVector<Block *> blocks;
  sequence->walk([&](Block *block) { blocks.push_back(block); });
  for (Block *block : blocks)
    if (!block->getParentOp()->hasTrait<OpTrait::SymbolTable>())
      attach(*block);
  if (auto named = dyn_cast<transform::NamedSequenceOp>(sequence);
      named && checksHandles && !named.isExternal())
    guardWalks(named);
}

void Supervisor::attach(Block &block) {
  SmallVector<TransformOpInterface> ops(block.getOps<TransformOpInterface>());
  if (ops.empty())
    return;
  Block *aside = nullptr;
  if (isa<transform::NamedSequenceOp, transform::SequenceOp,
          transform::ForeachOp, transform::AlternativesOp,
          transform::tune::AlternativesOp>(block.getParentOp()))
    aside = &block.getParent()->emplaceBlock();

  for (TransformOpInterface op : ops) {
    Step step = {op, llvm::SmallBitVector(op->getNumOperands()),
                 changesPayloadItself(op), hasNoTwin(op)};
    for (OpOperand *operand : op.getConsumedHandleOpOperands())
      step.consumed.set(operand->getOperandNumber());

    Proxy &proxy = proxies.emplace_back(Proxy{aside ? op : nullptr, nullptr});
    if (aside)
      proxy.run = [this, step](TransformState &state) {
        return run(step, state);
      };
    else
      proxy.run = [this, step](TransformState &state) {
        // The step would run even after a suppressed refusal.
        return succeeded(check(step, state).checkAndReport())
                   ? Outcome::success()
                   : Outcome::definiteFailure();
      };
    OpBuilder builder(op);
    createProxyOp(builder, op, proxy);
    if (aside)
      op->moveBefore(aside, aside->end());
  }
  if (checksHandles)
    guardEnds(block);
}

/// A foreach lists its ops before it starts, and goes on to one that an earlier
/// iteration erased. By then that op has left the handle that the loop reads.
static Outcome checkStillThere(transform::ForeachOp loop,
                               TransformState &state) {
  for (auto [all, one] :
       llvm::zip(loop.getTargets(), loop.getBody().getArguments())) {
    // A handle that the body consumes tells nothing; its next use is the error.
    auto consumesInBody = [&](Operation *user) {
      auto step = dyn_cast<TransformOpInterface>(user);
      return step && loop->isProperAncestor(user) &&
             transform::isHandleConsumed(all, step);
    };
    if (!isa<transform::TransformHandleTypeInterface>(one.getType()) ||
        llvm::any_of(all.getUsers(), consumesInBody))
      continue;
    SmallVector<Value> holders;
    (void)state.getHandlesForPayloadOp(*state.getPayloadOps(one).begin(),
                                       holders);
    if (!llvm::is_contained(holders, all))
      return emitDefiniteFailure(loop,
                                 "an earlier iteration erased or replaced the "
                                 "op that this loop visits next");
  }
  return Outcome::success();
}

void Supervisor::insertCheckBefore(Operation *op, decltype(Proxy::run) run) {
  OpBuilder builder(op);
  createProxyOp(builder, op, proxies.emplace_back(nullptr, std::move(run)));
}

/// The block's arguments are new on each entry, and its yield is a use.
void Supervisor::guardEnds(Block &block) {
  insertCheckBefore(&block.front(), [this, &block](TransformState &state) {
    handles.revive(block.getArguments());
    auto loop = dyn_cast<transform::ForeachOp>(block.getParentOp());
    return loop ? checkStillThere(loop, state) : Outcome::success();
  });
  Operation *last = &block.back();
  if (last->hasTrait<OpTrait::IsTerminator>() && last->getNumOperands() != 0)
    insertCheckBefore(last, [this, last](TransformState &) {
      return handles.admitYield(last);
    });
}

/// Whether `caller` runs `sequence` as a matcher.
static bool callsAsMatcher(Operation *caller, Operation *sequence) {
  auto dispatch = dyn_cast_if_present<transform::ForeachMatchOp>(caller);
  if (!dispatch)
    return isa_and_present<transform::CollectMatchingOp>(caller);
  return llvm::any_of(dispatch.getMatchers().getAsRange<SymbolRefAttr>(),
                      [&](SymbolRefAttr matcher) {
                        return matcher.getLeafReference() ==
                               SymbolTable::getSymbolName(sequence);
                      });
}

/// Any sequence may be a matcher or an action of a foreach_match.
void Supervisor::guardWalks(transform::NamedSequenceOp sequence) {
  Block &body = sequence.getBody().front(), &aside = sequence.getBody().back();
  // Without steps, it changes nothing.
  BlockArgument spare;
  if (&aside != &body)
    spare = aside.addArgument(transform::AnyOpType::get(sequence.getContext()),
                              sequence.getLoc());
  insertCheckBefore(&body.front(), [=, this, &body](TransformState &state) {
    if (walk && callsAsMatcher(current, sequence))
      walk->visit(*state.getPayloadOps(body.getArgument(0)).begin());
    else if (walk && spare)
      return walk->beginAction(spare, state);
    return Outcome::success();
  });
  if (spare)
    insertCheckBefore(&body.back(), [=, this](TransformState &state) {
      return walk && !callsAsMatcher(current, sequence)
                 ? walk->endAction(spare, state)
                 : Outcome::success();
    });
}

Outcome Supervisor::check(const Step &step, TransformState &state) {
  if (!checksHandles)
    return Outcome::success();
  handles.revive(step.op->getResults());
  return handles.admit(step.op, step.consumed, state);
}

Outcome Supervisor::apply(const Step &step, TransformState &state) {
  Outcome outcome = check(step, state);
  if (outcome.succeeded())
    return state.applyTransform(cast<TransformOpInterface>(step.op));
  // Under failures(suppress), later steps read the results. The state lets only
  // block arguments be set from outside, but treats all handles alike.
  if (outcome.isSilenceableFailure())
    for (Value result : step.op->getResults())
      (void)state.mapBlockArgument(BlockArgument(result.getImpl()), {});
  return outcome;
}

Outcome Supervisor::applyAsAction(const Step &step, TransformState &state) {
  StepAction::Facts facts = {
      step.op, state.getTopLevel(), step.changesPayload, step.hasNoTwin, {}, {},
      {},      Outcome::success()};
  for (Value operand : step.op->getOperands()) {
    SmallVector<MappedValue> mapped;
    if (handles.isValid(operand))
      mapped = getMapped(operand, state);
    facts.operandSizes.push_back(mapped.size());
    for (MappedValue entity : mapped) {
      if (auto *op = dyn_cast<Operation *>(entity))
        facts.targets.push_back(op);
      else if (auto value = dyn_cast<Value>(entity))
        facts.targets.push_back(value.getDefiningOp()
                                    ? value.getDefiningOp()
                                    : value.getParentBlock()->getParentOp());
    }
  }

  bool hasRun = false;
  auto execute = [&] {
    hasRun = true;
    facts.outcome = apply(step, state);
    if (!facts.outcome.isDefiniteFailure())
      for (Value result : step.op->getResults())
        facts.resultSizes.push_back(getMapped(result, state).size());
  };
  step.op->getContext()->executeAction<StepAction>(execute, {}, facts);
  stopped |= !hasRun;
  return hasRun ? std::move(facts.outcome) : Outcome::definiteFailure();
}

Outcome Supervisor::run(const Step &step, TransformState &state) {
  CrashNote note(step.op);
  bool isObserved = step.op->getContext()->hasActionHandler();
  llvm::SaveAndRestore matching(
      isMatching,
      isMatching ||
          (isObserved &&
           callsAsMatcher(
               current,
               step.op->getParentOfType<transform::NamedSequenceOp>())));
  llvm::SaveAndRestore running(current, step.op);
  std::optional<WalkGuard> guard;
  if (auto dispatch = dyn_cast<transform::ForeachMatchOp>(step.op);
      dispatch && checksHandles && handles.isValid(dispatch.getRoot()))
    guard.emplace(dispatch, state);
  llvm::SaveAndRestore walking(walk, guard ? &*guard : nullptr);
  return isObserved && !isMatching ? applyAsAction(step, state)
                                   : apply(step, state);
}
