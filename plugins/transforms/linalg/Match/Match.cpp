#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Transform/IR/TransformAttrs.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/TilingInterface.h"

// The enum alone; the header that wraps it declares every upstream Linalg op.
#include "mlir/Dialect/Linalg/TransformOps/LinalgTransformOpsEnums.h.inc"

#include "Match.ops.inc"

using namespace mlir;
using namespace graft;
using transform::MappedValue;

/// The one payload op of `transformOp`'s first operand.
static Result<Operation *> getOnlyTarget(Operation *transformOp,
                                         TransformState &state) {
  auto payload = state.getPayloadOps(transformOp->getOperand(0));
  if (llvm::hasSingleElement(payload))
    return *payload.begin();
  return Outcome(emitDefiniteFailure(transformOp)
                 << "expected a handle to exactly one op, got "
                 << llvm::range_size(payload));
}

static bool implements(Operation *op, transform::MatchInterfaceEnum interface) {
  switch (interface) {
  case transform::MatchInterfaceEnum::LinalgOp:
    return isa<linalg::LinalgOp>(op);
  case transform::MatchInterfaceEnum::TilingInterface:
    return isa<TilingInterface>(op);
  case transform::MatchInterfaceEnum::LoopLikeInterface:
    return isa<LoopLikeOpInterface>(op);
  }
  return false;
}

/// Whether `op` passes every filter but that of operand types.
static bool passesFilters(ops::MatchOp match, Operation *op) {
  if (ArrayAttr names = match.getOpsAttr();
      names && !llvm::is_contained(names, op->getName().getIdentifier()))
    return false;
  if (match.getInterface() && !implements(op, *match.getInterface()))
    return false;
  if (DictionaryAttr attributes = match.getOpAttrsAttr())
    for (NamedAttribute wanted : attributes)
      if (op->getAttr(wanted.getName()) != wanted.getValue())
        return false;
  std::optional<Type> type = match.getFilterResultType();
  return !type ||
         (op->getNumResults() == 1 && op->getResult(0).getType() == *type);
}

/// A list of one type stands for any number of operands.
static bool hasOperandTypes(Operation *op, ArrayAttr types) {
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    Attribute type = types[types.size() == 1 ? 0 : operand.getOperandNumber()];
    return operand.get().getType() == cast<TypeAttr>(type).getValue();
  });
}

Outcome ops::MatchOp::apply(TransformRewriter &, TransformResults &results,
                            TransformState &state) {
  GRAFT_TRY(Operation * root, getOnlyTarget(*this, state));
  SmallVector<Operation *> found;
  root->walk([&](Operation *op) {
    if (passesFilters(*this, op))
      found.push_back(op);
  });

  if (ArrayAttr types = getFilterOperandTypesAttr()) {
    Step step(*this, state, 1);
    for (Operation *op : found)
      if (types.size() != 1 && types.size() != op->getNumOperands())
        return Target(step, op, 0).refuse("expected one operand type, or ")
               << op->getNumOperands() << " for '" << op->getName() << "', got "
               << types.size();
    llvm::erase_if(found,
                   [&](Operation *op) { return !hasOperandTypes(op, types); });
  }
  results.set(getOperation()->getOpResult(0), found);
  return Outcome::success();
}

/// Sets the results of `matcher` that are known when its body reaches `stop`.
static void yieldKnown(ops::StructuredMatcherOp matcher, Operation *stop,
                       TransformResults &results, TransformState &state) {
  Block *body = matcher.getBody();
  for (auto [result, yielded] : llvm::zip_equal(
           matcher->getOpResults(), body->getTerminator()->getOperands())) {
    Operation *step = yielded.getDefiningOp();
    if (step && step->getBlock() == body && !step->isBeforeInBlock(stop))
      continue;
    SmallVector<SmallVector<MappedValue>> mapped;
    transform::detail::prepareValueMappings(mapped, yielded, state);
    results.setMappedValues(result, mapped.front());
  }
}

/// Runs `matcher` on `op` as if it propagated refusals. It leaves the results
/// alone after a refusal, unless `keepsKnown`.
static Outcome runMatcher(ops::StructuredMatcherOp matcher, Operation *op,
                          bool keepsKnown, TransformResults &results,
                          TransformState &state) {
  if (!isa<linalg::LinalgOp>(op)) {
    Step step(matcher, state, 1);
    return Target(step, op, 0).refuse("expected a Linalg op, got '")
           << op->getName() << "'";
  }
  Block *body = matcher.getBody();
  BlockArgument argument = body->getArgument(0);
  GRAFT_CHECK(cast<transform::TransformHandleTypeInterface>(argument.getType())
                  .checkPayload(matcher.getLoc(), op));

  auto scope = state.make_region_scope(matcher.getBodyRegion());
  if (failed(state.mapBlockArgument(argument, MappedValue(op))))
    return Outcome::definiteFailure();
  for (Operation &step : body->without_terminator()) {
    Outcome outcome =
        state.applyTransform(cast<transform::TransformOpInterface>(step));
    if (outcome.isSilenceableFailure() && keepsKnown)
      yieldKnown(matcher, &step, results, state);
    GRAFT_CHECK(std::move(outcome));
  }
  yieldKnown(matcher, body->getTerminator(), results, state);
  return Outcome::success();
}

Outcome ops::StructuredMatcherOp::apply(TransformRewriter &,
                                        TransformResults &results,
                                        TransformState &state) {
  GRAFT_TRY(Operation * op, getOnlyTarget(*this, state));
  bool suppresses = getFailurePropagationMode() ==
                    transform::FailurePropagationMode::Suppress;
  Outcome outcome = runMatcher(*this, op, suppresses, results, state);
  if (!suppresses || !outcome.isSilenceableFailure())
    return outcome;
  (void)outcome.silence();
  results.setRemainingToEmpty(*this);
  return Outcome::success();
}

LogicalResult ops::StructuredMatcherOp::verify() {
  Block *body = getBody();
  if (body->getNumArguments() != 1)
    return emitOpError("expected a body with one argument, got ")
           << body->getNumArguments();
  Type type = body->getArgument(0).getType();
  if (!isa<transform::TransformHandleTypeInterface>(type))
    return emitOpError("expected the body's argument to be a handle, got ")
           << type;
  for (Operation &step : body->without_terminator()) {
    if (isa<transform::MatchOpInterface>(step))
      continue;
    InFlightDiagnostic error =
        emitOpError("expected only matching ops in the body, got '")
        << step.getName() << "'";
    error.attachNote(step.getLoc()) << "it lacks MatchOpInterface";
    return error;
  }
  return success();
}

static StringRef describeKind(Type type) {
  if (isa<transform::TransformHandleTypeInterface>(type))
    return "a handle";
  if (isa<transform::TransformValueHandleTypeInterface>(type))
    return "a value handle";
  return "a param";
}

LogicalResult ops::StructuredYieldOp::verify() {
  Operation *matcher = getOperation()->getParentOp();
  if (getHandles().size() != matcher->getNumResults())
    return emitOpError("expected one operand for each of the matcher's ")
           << matcher->getNumResults() << " results, got "
           << getHandles().size();
  for (auto [index, type, wanted] :
       llvm::enumerate(getHandles().getTypes(), matcher->getResultTypes()))
    if (describeKind(type) != describeKind(wanted))
      return emitOpError("expected operand #")
             << index << " to be " << describeKind(wanted)
             << ", as the matcher's result is, got " << type;
  return success();
}
