#include "graft/Analysis/Rollback.h"

using namespace mlir;
using namespace graft;

Rollback::Rollback(RewriterBase &rewriter)
    : ForwardingListener(rewriter.getListener()), rewriter(rewriter),
      outer(rewriter.getListener()),
      diagnostics(std::in_place, rewriter.getContext()) {
  rewriter.setListener(this);
}

Rollback::~Rollback() {
  rewriter.setListener(outer);
  if (!diagnostics)
    return;
  SmallVector<Operation *> ops = getOutermost();
  // The ops may use one another in any order.
  for (Operation *op : ops)
    op->dropAllReferences();
  for (Operation *op : llvm::reverse(ops))
    rewriter.eraseOp(op);
}

void Rollback::commit() { diagnostics.reset(); }

LogicalResult
Rollback::walkCreated(function_ref<LogicalResult(Operation *)> visit) const {
  return success(llvm::none_of(getOutermost(), [&](Operation *outermost) {
    return outermost->walk([&](Operation *op) { return WalkResult(visit(op)); })
        .wasInterrupted();
  }));
}

LogicalResult Rollback::verifyCreated() const {
  return walkCreated([](Operation *op) {
    OperationName name = op->getName();
    return success(succeeded(name.verifyInvariants(op)) &&
                   succeeded(name.verifyRegionInvariants(op)));
  });
}

Outcome Rollback::refuse(const Target &target, StringRef participle) const {
  Outcome refusal =
      target.refuse("expected an op that can be " + participle + ", got '" +
                    target.getOp()->getName().getStringRef() + "'");
  std::string reason = diagnostics ? diagnostics->getReason("") : "";
  if (!reason.empty())
    refusal << ": " << reason;
  return refusal;
}

void Rollback::notifyOperationInserted(Operation *op,
                                       OpBuilder::InsertPoint previous) {
  // An op with a previous place was only moved.
  if (!previous.isSet())
    created.try_emplace(op, numCreated++);
  ForwardingListener::notifyOperationInserted(op, previous);
}

void Rollback::notifyOperationErased(Operation *op) {
  created.erase(op);
  ForwardingListener::notifyOperationErased(op);
}

SmallVector<Operation *> Rollback::getOutermost() const {
  auto isNested = [&](Operation *op) {
    while ((op = op->getParentOp()))
      if (created.contains(op))
        return true;
    return false;
  };
  SmallVector<Operation *> ops;
  for (Operation *op : created.keys())
    if (!isNested(op))
      ops.push_back(op);
  llvm::sort(ops, [&](Operation *left, Operation *right) {
    return created.at(left) < created.at(right);
  });
  return ops;
}
