#include "graft/Clone.h"

#include "mlir/IR/Verifier.h"

#include "Retype.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::RetypeOp::applyToOne(TransformRewriter &rewriter, Operation *op,
                                  ResultList &results, Target &target) {
  if (!op->use_empty() || op->isAncestor(*this) || !op->getBlock())
    return target.refuse(
        "expected an unused op that does not hold the schedule");
  IRMapping mapping;
  SmallVector<Type> types(getTypes().getAsValueRange<TypeAttr>());
  Operation *clone = rewriter.insert(cloneWithResultTypes(op, types, mapping));

  CapturedDiagnostics captured(getContext());
  if (failed(mlir::verify(clone))) {
    rewriter.eraseOp(clone);
    return target.refuse("expected types that suit the op, but " +
                         captured.getReason("it does not verify"));
  }
  rewriter.eraseOp(op);
  results.push_back(clone);
  return Outcome::success();
}
