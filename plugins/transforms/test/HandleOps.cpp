#include "mlir/Dialect/Func/IR/FuncOps.h"

#include "HandleOps.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::MixedSuccessAndSilenceableOp::checkOne(Operation *op,
                                                    Target &target) {
  if (op->hasAttr("fail_me"))
    return emitDefiniteFailure("told to fail");
  if (!op->hasAttr("target_me"))
    return target.refuse("expected the attribute 'target_me'");
  return Outcome::success();
}

Outcome ops::MixedSuccessAndSilenceableOp::applyToOne(TransformRewriter &,
                                                      Operation *op,
                                                      ResultList &results,
                                                      Target &) {
  results.push_back(op);
  return Outcome::success();
}

Outcome ops::PrintNumberOfAssociatedPayloadIROpsOp::apply(
    TransformRewriter &, TransformResults &, TransformState &state) {
  mlir::emitRemark(getLoc())
      << llvm::range_size(state.getPayloadOps(getHandle()));
  return Outcome::success();
}

Outcome ops::ConsumeOperandEachOp::applyToOne(TransformRewriter &, Operation *,
                                              ResultList &, Target &) {
  return Outcome::success();
}

Outcome ops::ReversePayloadOpsOp::apply(TransformRewriter &,
                                        TransformResults &results,
                                        TransformState &state) {
  SmallVector<Operation *> payload(state.getPayloadOps(getTarget()));
  results.set(cast<OpResult>(getReversed()), llvm::reverse(payload));
  return Outcome::success();
}

Outcome ops::EraseNextFunctionOp::applyToOne(TransformRewriter &rewriter,
                                             func::FuncOp function,
                                             ResultList &results,
                                             Target &target) {
  auto next = dyn_cast_if_present<func::FuncOp>(function->getNextNode());
  if (!next)
    return target.refuse("expected a function after this one");
  rewriter.eraseOp(next);
  results.push_back(function);
  return Outcome::success();
}
