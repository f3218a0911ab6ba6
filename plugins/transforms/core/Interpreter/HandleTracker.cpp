#include "Interpreter/HandleTracker.h"

#include "graft/Checks.h"

using namespace mlir;
using namespace graft;
using transform::TransformState;

static bool isOpHandle(Value handle) {
  return isa<transform::TransformHandleTypeInterface>(handle.getType());
}

static bool isValueHandle(Value handle) {
  return isa<transform::TransformValueHandleTypeInterface>(handle.getType());
}

SmallVector<transform::MappedValue>
graft::getMapped(Value handle, const TransformState &state) {
  SmallVector<SmallVector<transform::MappedValue>> lists;
  transform::detail::prepareValueMappings(lists, handle, state);
  return std::move(lists.front());
}

void HandleTracker::revive(ValueRange handles) {
  for (Value handle : handles) {
    causes.erase(handle);
    spent.erase(handle);
  }
}

void HandleTracker::invalidateUnder(Operation *ancestor, Cause cause,
                                    const TransformState &state,
                                    DenseSet<Operation *> &walked) {
  cause.ancestor = ancestor->getLoc();
  SmallVector<Value> handles;
  auto record = [&](Operation *nested, LocationAttr value) {
    cause.nested = nested->getLoc();
    cause.value = value;
    for (Value handle : handles)
      causes.try_emplace(handle, cause);
    handles.clear();
  };
  auto visitValues = [&](Operation *owner, ValueRange values) {
    for (Value value : values)
      if (succeeded(state.getHandlesForPayloadValue(value, handles)))
        record(owner, value.getLoc());
  };

  ancestor->walk<WalkOrder::PreOrder>([&](Operation *op) {
    // Only an op with regions is worth remembering.
    if (op->getNumRegions() != 0 && !walked.insert(op).second)
      return WalkResult::skip();
    if (succeeded(state.getHandlesForPayloadOp(op, handles)))
      record(op, {});
    visitValues(op, op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        visitValues(op, block.getArguments());
    return WalkResult::advance();
  });
}

void HandleTracker::invalidate(OpOperand &consumer,
                               const TransformState &state) {
  Cause cause = {&consumer, {}, {}, {}, {}};
  DenseSet<Operation *> walked;
  if (isOpHandle(consumer.get()))
    for (Operation *op : state.getPayloadOps(consumer.get()))
      invalidateUnder(op, cause, state, walked);

  if (isValueHandle(consumer.get())) {
    DenseSet<Block *> blocks;
    for (Value value : state.getPayloadValues(consumer.get())) {
      Cause ofValue = {&consumer, {}, {}, value.getLoc(), {}};
      SmallVector<Value> handles;
      (void)state.getHandlesForPayloadValue(value, handles);
      for (Value handle : handles)
        causes.try_emplace(handle, ofValue);

      // A result takes its op along, and an argument the ops of its block.
      ofValue.consumedValue = value.getLoc();
      if (Operation *op = value.getDefiningOp())
        invalidateUnder(op, ofValue, state, walked);
      else if (blocks.insert(value.getParentBlock()).second)
        for (Operation &inBlock : *value.getParentBlock())
          invalidateUnder(&inBlock, ofValue, state, walked);
    }
  }
  causes.try_emplace(consumer.get(), cause);
}

Outcome HandleTracker::reportUse(Operation *user, Value handle) const {
  const Cause &cause = causes.at(handle);
  // Tests of schedules match on MLIR's words for this error.
  InFlightDiagnostic diag = emitError(
      user->getLoc(),
      "op uses a handle invalidated by a previously executed transform op");
  diag.attachNote(handle.getLoc()) << "invalidated handle";
  diag.attachNote(cause.consumer->getOwner()->getLoc())
      << "invalidated by this transform op that consumes its operand #"
      << cause.consumer->getOperandNumber();
  auto note = [&](LocationAttr location, StringRef text) {
    if (location)
      diag.attachNote(Location(location)) << text.str();
  };
  note(cause.ancestor, "ancestor payload op, which was consumed");
  note(cause.nested, cause.value ? "nested payload op, which defines the value"
                                 : "nested payload op, which the handle holds");
  note(cause.value, "payload value, which the handle holds");
  note(cause.consumedValue, "payload value, which was consumed");
  return Outcome::definiteFailure();
}

static Outcome refuseRepeats(OpOperand &operand, const TransformState &state) {
  llvm::SmallPtrSet<void *, 8> seen;
  for (transform::MappedValue entity : getMapped(operand.get(), state)) {
    if (isa<Attribute>(entity) || seen.insert(entity.getOpaqueValue()).second)
      continue;
    Outcome refusal = emitSilenceableFailure(operand.getOwner())
                      << "the handle that this op consumes as operand #"
                      << operand.getOperandNumber()
                      << " points to a payload entity more than once";
    if (auto *op = dyn_cast<Operation *>(entity))
      refusal.attachNote(op->getLoc()) << "repeated target op";
    else
      refusal.attachNote(cast<Value>(entity).getLoc())
          << "repeated target value";
    return refusal;
  }
  return Outcome::success();
}

Outcome HandleTracker::admit(Operation *step,
                             const llvm::SmallBitVector &consumed,
                             const TransformState &state) {
  for (Value handle : step->getOperands())
    if (!isValid(handle))
      return reportUse(step, handle);
  if (consumed.none())
    return Outcome::success();

  // An operand may not overlap one that is consumed before it.
  bool allowsRepeats = cast<transform::TransformOpInterface>(step)
                           .allowsRepeatedHandleOperands();
  for (OpOperand &operand : step->getOpOperands()) {
    if (!allowsRepeats && !isValid(operand.get()))
      return reportUse(step, operand.get());
    if (consumed[operand.getOperandNumber()])
      invalidate(operand, state);
  }
  if (!allowsRepeats)
    for (unsigned index : consumed.set_bits())
      GRAFT_CHECK(refuseRepeats(step->getOpOperand(index), state));

  // MLIR's trait makes this check only with the expensive ones.
  if (consumed[0] && step->hasTrait<transform::TransformEachOpTrait>())
    GRAFT_CHECK(checkNestedConsumption(
        step, llvm::to_vector(state.getPayloadOps(step->getOperand(0)))));
  for (unsigned index : consumed.set_bits())
    spent.insert(step->getOperand(index));
  return Outcome::success();
}

Outcome HandleTracker::admitYield(Operation *terminator) const {
  for (Value handle : terminator->getOperands())
    if (spent.contains(handle))
      return reportUse(terminator, handle);
  return Outcome::success();
}
