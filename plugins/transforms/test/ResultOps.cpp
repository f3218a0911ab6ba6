#include "ResultOps.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::WrongNumberOfResultsOp::applyToOne(TransformRewriter &,
                                                Operation *op,
                                                ResultList &results, Target &) {
  results.push_back(op);
  return Outcome::success();
}

Outcome ops::WrongNumberOfMultiResultsOp::applyToOne(TransformRewriter &,
                                                     Operation *op,
                                                     ResultList &results,
                                                     Target &) {
  results.assign(2, op);
  return Outcome::success();
}

Outcome ops::CorrectNumberOfMultiResultsOp::applyToOne(TransformRewriter &,
                                                       Operation *op,
                                                       ResultList &results,
                                                       Target &) {
  results.push_back(op);
  results.push_back(ResultList::Entry::of(op->getUsers()));
  return Outcome::success();
}

Outcome ops::MixedNullAndNonNullResultsOp::applyToOne(TransformRewriter &,
                                                      Operation *op,
                                                      ResultList &results,
                                                      Target &) {
  results.push_back(nullptr);
  results.push_back(op);
  return Outcome::success();
}

Outcome ops::ProduceIntegerParamWithTypeOp::apply(TransformRewriter &,
                                                  TransformResults &results,
                                                  TransformState &) {
  ResultList list;
  list.push_back(IntegerAttr::get(getTypeAttr().getValue(), 0));
  GRAFT_CHECK(checkResults(*this, getLoc(), list));
  setResults(*this, list, results);
  return Outcome::success();
}

Outcome ops::ProduceTransformParamOrForwardOperandOp::applyToOne(
    TransformRewriter &rewriter, Operation *op, ResultList &results,
    Target &target) {
  Attribute zero = rewriter.getI64IntegerAttr(0);
  results.push_back(op);
  results.push_back(zero);
  if (getFirstResultIsParam())
    results[0] = zero;
  if (getFirstResultIsValue()) {
    if (op->getNumResults() == 0)
      return target.refuse("expected an op with a result");
    results[0] = op->getResult(0);
  }
  if (getFirstResultIsNull())
    results[0] = nullptr;
  if (getSecondResultIsHandle())
    results[1] = op;
  if (getSecondResultIsNull())
    results[1] = nullptr;
  return Outcome::success();
}
