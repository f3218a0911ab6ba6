#include "graft/ApplyToEach.h"
#include "graft/Analysis/AffineRules.h"

#include "Notes.h"
#include "graft/Checks.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace graft;
using transform::MappedValue;

namespace {

/// Holds the targets still to come and the results so far, and forgets any that
/// the transformation of another target erases.
class LiveElements : public RewriterBase::ForwardingListener {
public:
  LiveElements(RewriterBase &rewriter, size_t numResults)
      : ForwardingListener(rewriter.getListener()), rewriter(rewriter),
        outer(rewriter.getListener()), columns(numResults + 1) {
    rewriter.setListener(this);
  }
  ~LiveElements() override { rewriter.setListener(outer); }

  void addTarget(Operation *op) { add(columns.size() - 1, op); }

  /// The target at `index`, or null if it is gone.
  Operation *getTarget(size_t index) const {
    return dyn_cast_if_present<Operation *>(columns.back()[index]);
  }

  void addResults(const ResultList &list) {
    for (auto [column, entry] : llvm::enumerate(list))
      for (MappedValue element : entry)
        if (!element.isNull())
          add(column, element);
  }

  void setResults(Operation *op, transform::TransformResults &results) {
    for (auto [result, column] : llvm::zip(op->getOpResults(), columns)) {
      llvm::erase_if(column, std::mem_fn(&MappedValue::isNull));
      results.setMappedValues(result, column);
    }
  }

  void notifyOperationErased(Operation *op) override {
    forget(op);
    ForwardingListener::notifyOperationErased(op);
  }

  using ForwardingListener::notifyOperationReplaced;

  /// A result that gives a size follows the arith ops that legalize it.
  void notifyOperationReplaced(Operation *op, ValueRange values) override {
    if (isa<affine::AffineApplyOp>(op) && values.front().getDefiningOp())
      for (auto [column, row] : places.lookup(op)) {
        if (column + 1 == columns.size())
          continue;
        MappedValue &element = columns[column][row];
        element = isa<Value>(element) ? MappedValue(values.front())
                                      : values.front().getDefiningOp();
        places[getOwner(element)].emplace_back(column, row);
      }
    ForwardingListener::notifyOperationReplaced(op, values);
  }

  void notifyBlockErased(Block *block) override {
    forget(block);
    ForwardingListener::notifyBlockErased(block);
  }

private:
  /// The op or block whose erasure ends `element`.
  static void *getOwner(MappedValue element) {
    auto value = dyn_cast<Value>(element);
    if (!value)
      return dyn_cast<Operation *>(element);
    if (auto argument = dyn_cast<BlockArgument>(value))
      return argument.getOwner();
    return value.getDefiningOp();
  }

  void add(size_t column, MappedValue element) {
    if (void *owner = getOwner(element))
      places[owner].emplace_back(column, columns[column].size());
    columns[column].push_back(element);
  }

  void forget(void *owner) {
    auto found = places.find(owner);
    if (found == places.end())
      return;
    for (auto [column, row] : found->second)
      if (MappedValue &element = columns[column][row];
          !element.isNull() && getOwner(element) == owner)
        element = nullptr;
    places.erase(found);
  }

  RewriterBase &rewriter;
  OpBuilder::Listener *outer;
  /// One column for each result, then one for the targets.
  SmallVector<SmallVector<MappedValue>> columns;
  DenseMap<void *, SmallVector<std::pair<size_t, size_t>, 1>> places;
};

} // namespace

/// Runs `apply`, and ties to the target the errors and warnings that it emits.
static Outcome applyWithNotes(Location target, function_ref<Outcome()> apply) {
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler handler(target.getContext(), [&](Diagnostic &diag) {
    if (llvm::get_threadid() == thread &&
        diag.getSeverity() != DiagnosticSeverity::Remark)
      noteTarget(diag, target);
    return failure();
  });
  return apply();
}

LogicalResult graft::detail::verifyApplyToEach(Operation *transformOp) {
  if (transformOp->getNumOperands() == 0 ||
      !isa<transform::TransformHandleTypeInterface>(
          transformOp->getOperand(0).getType()))
    return transformOp->emitOpError(
        "expected a handle to ops as the first operand");
  return success();
}

Outcome graft::detail::refuseOpKind(const Target &target, StringRef typeName) {
  Outcome refusal = target.refuse("transform applied to the wrong op kind");
  if (typeName.contains('.'))
    refusal << ": expected '" << typeName.str() << "'";
  else
    refusal << ": expected an op that implements "
            << typeName.substr(typeName.rfind(':') + 1).str();
  return std::move(refusal) << ", got '" << target.getOp()->getName() << "'";
}

Outcome graft::detail::applyToEach(
    Operation *transformOp, transform::TransformRewriter &rewriter,
    transform::TransformResults &results, transform::TransformState &state,
    function_ref<Outcome(ResultList &, Target &)> apply) {
  Value handle = transformOp->getOperand(0);
  SmallVector<Operation *> targets(state.getPayloadOps(handle));
  if (transform::isHandleConsumed(
          handle, cast<transform::TransformOpInterface>(transformOp)))
    GRAFT_CHECK(checkNestedConsumption(transformOp, targets));

  Step step(transformOp, state, targets.size());
  LiveElements live(rewriter, transformOp->getNumResults());
  SmallVector<Location> locations;
  for (Operation *op : targets) {
    live.addTarget(op);
    locations.push_back(op->getLoc());
  }

  SmallVector<Diagnostic> refusals;
  for (auto [index, location] : llvm::enumerate(locations)) {
    AffineLegalizer legalizer(rewriter);
    ResultList list;
    Outcome outcome = applyWithNotes(location, [&]() -> Outcome {
      Operation *op = live.getTarget(index);
      if (!op)
        return emitSilenceableFailure(transformOp)
               << "the target was erased along with an earlier one";
      OpBuilder::InsertionGuard guard(rewriter);
      if (op->getBlock())
        rewriter.setInsertionPoint(op);
      Target target(step, op, index);
      return apply(list, target);
    });

    if (outcome.isSilenceableFailure()) {
      size_t first = refusals.size();
      outcome.takeDiagnostics(refusals);
      for (Diagnostic &refusal : llvm::drop_begin(refusals, first))
        noteTarget(refusal, location);
      continue;
    }
    GRAFT_CHECK(std::move(outcome));
    GRAFT_CHECK(checkResults(transformOp, location, list));
    live.addResults(list);
  }

  live.setResults(transformOp, results);
  if (refusals.empty())
    return Outcome::success();
  return Outcome::silenceableFailure(std::move(refusals));
}
