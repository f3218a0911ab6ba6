#include "Rewriting/Trial.h"

#include "Rewriting/Operands.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace graft;

Trial::Trial(RewriterBase &rewriter, const Target &target, StringRef participle)
    : rewriter(rewriter), target(target), participle(participle),
      rollback(rewriter) {
  rewriter.setInsertionPoint(target.getOp());
  copy = rewriter.clone(*target.getOp());
  user = UnrealizedConversionCastOp::create(
      rewriter, copy->getLoc(), rewriter.getNoneType(), copy->getResults());
  rewriter.setInsertionPoint(copy);
}

linalg::GenericOp Trial::generalizeCopy() {
  if (!isa<linalg::GenericOp>(copy)) {
    FailureOr<linalg::GenericOp> generic =
        linalg::generalizeNamedOp(rewriter, getCopy<linalg::LinalgOp>());
    if (failed(generic))
      return nullptr;
    copy = *generic;
    rewriter.setInsertionPoint(copy);
  }
  return getCopy<linalg::GenericOp>();
}

Outcome Trial::commit() {
  Operation *op = target.getOp();
  rewriter.setInsertionPoint(op);
  SmallVector<Value> replacements;
  for (auto [value, type] :
       llvm::zip_equal(user.getInputs(), op->getResultTypes()))
    replacements.push_back(castTensor(rewriter, op->getLoc(), value, type));
  rewriter.eraseOp(user);
  if (failed(verify()))
    return refuse();
  rollback.commit();
  rewriter.replaceOp(op, replacements);
  return Outcome::success();
}
