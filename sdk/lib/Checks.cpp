#include "graft/Checks.h"

#include "Notes.h"

using namespace mlir;
using namespace graft;
using transform::MappedValue;

static Outcome failOnOrder(Operation *transformOp, Operation *ancestor,
                           Operation *descendant) {
  InFlightDiagnostic diag = emitError(transformOp->getLoc());
  if (ancestor == descendant) {
    diag << "transform operation consumes a handle pointing to a payload "
            "operation more than once";
    diag.attachNote(ancestor->getLoc()) << "repeated target op";
  } else {
    diag << "transform operation consumes a handle pointing to an ancestor "
            "payload operation before its descendant";
    diag.attachNote(ancestor->getLoc()) << "ancestor payload op";
    diag.attachNote(descendant->getLoc()) << "descendant payload op";
  }
  return Outcome::definiteFailure();
}

Outcome graft::checkNestedConsumption(Operation *transformOp,
                                      ArrayRef<Operation *> targets) {
  // Going backwards, maps every op that is, or holds, a later target to that
  // target. A climb ends at the first op already seen, so each is seen once.
  DenseMap<Operation *, Operation *> laterTargetIn;
  for (Operation *target : llvm::reverse(targets)) {
    if (Operation *descendant = laterTargetIn.lookup(target))
      return failOnOrder(transformOp, target, descendant);
    Operation *op = target;
    while (op && laterTargetIn.try_emplace(op, target).second)
      op = op->getParentOp();
  }
  return Outcome::success();
}

/// What a result of this type holds, if `element` is something else.
static StringRef findExpectedKind(Type type, MappedValue element) {
  if (isa<transform::TransformHandleTypeInterface>(type))
    return isa<Operation *>(element) ? "" : "an Operation *";
  if (isa<transform::TransformParamTypeInterface>(type))
    return isa<Attribute>(element) ? "" : "an Attribute";
  return isa<Value>(element) ? "" : "a Value";
}

Outcome graft::checkResults(Operation *transformOp, Location targetLoc,
                            const ResultList &results) {
  auto fail = [&](const Twine &problem) {
    InFlightDiagnostic diag = emitError(transformOp->getLoc());
    diag << "application of " << transformOp->getName() << " " << problem;
    noteTarget(*diag.getUnderlyingDiagnostic(), targetLoc);
    return Outcome::definiteFailure();
  };

  if (results.size() != transformOp->getNumResults())
    return fail("expected to produce " + Twine(transformOp->getNumResults()) +
                " results (actually produced " + Twine(results.size()) + ")");
  if (llvm::all_of(results, std::mem_fn(&ResultList::Entry::isNull)))
    return Outcome::success();

  for (OpResult result : transformOp->getOpResults()) {
    for (MappedValue element : results[result.getResultNumber()]) {
      if (element.isNull())
        return fail("produces both null and non null results");
      StringRef kind = findExpectedKind(result.getType(), element);
      if (!kind.empty())
        return fail("expected to produce " + kind + " for result #" +
                    Twine(result.getResultNumber()));
    }
  }
  return Outcome::success();
}

void graft::setResults(Operation *transformOp, ArrayRef<ResultList> lists,
                       transform::TransformResults &results) {
  for (OpResult result : transformOp->getOpResults()) {
    SmallVector<MappedValue> column;
    for (const ResultList &list : lists)
      for (MappedValue element : list[result.getResultNumber()])
        if (!element.isNull())
          column.push_back(element);
    results.setMappedValues(result, column);
  }
}
