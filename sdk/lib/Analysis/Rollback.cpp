#include "graft/Analysis/Rollback.h"

using namespace mlir;
using namespace graft;

struct LLVM_LIBRARY_VISIBILITY Rollback::Impl final
    : RewriterBase::ForwardingListener {
  explicit Impl(RewriterBase &rewriter)
      : ForwardingListener(rewriter.getListener()), rewriter(rewriter),
        outer(rewriter.getListener()),
        diagnostics(std::in_place, rewriter.getContext()) {}

  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override;
  void notifyOperationErased(Operation *op) override;

  /// The created ops that are not nested in another, oldest first.
  SmallVector<Operation *> getOutermost() const;

  RewriterBase &rewriter;
  OpBuilder::Listener *outer;
  /// Empty once committed.
  std::optional<CapturedDiagnostics> diagnostics;
  /// Each created op that is still alive, with its place in time.
  DenseMap<Operation *, size_t> created;
  size_t numCreated = 0;
};

Rollback::Rollback(RewriterBase &rewriter)
    : impl(std::make_unique<Impl>(rewriter)) {
  rewriter.setListener(impl.get());
}

Rollback::~Rollback() {
  impl->rewriter.setListener(impl->outer);
  if (!impl->diagnostics)
    return;
  SmallVector<Operation *> ops = impl->getOutermost();
  // The ops may use one another in any order.
  for (Operation *op : ops)
    op->dropAllReferences();
  for (Operation *op : llvm::reverse(ops))
    impl->rewriter.eraseOp(op);
}

void Rollback::commit() { impl->diagnostics.reset(); }

LogicalResult
Rollback::walkCreated(function_ref<LogicalResult(Operation *)> visit) const {
  return success(llvm::none_of(impl->getOutermost(), [&](Operation *outermost) {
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
  std::string reason =
      impl->diagnostics ? impl->diagnostics->getReason("") : "";
  if (!reason.empty())
    refusal << ": " << reason;
  return refusal;
}

void Rollback::Impl::notifyOperationInserted(Operation *op,
                                             OpBuilder::InsertPoint previous) {
  // An op with a previous place was only moved.
  if (!previous.isSet())
    created.try_emplace(op, numCreated++);
  ForwardingListener::notifyOperationInserted(op, previous);
}

void Rollback::Impl::notifyOperationErased(Operation *op) {
  created.erase(op);
  ForwardingListener::notifyOperationErased(op);
}

SmallVector<Operation *> Rollback::Impl::getOutermost() const {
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
