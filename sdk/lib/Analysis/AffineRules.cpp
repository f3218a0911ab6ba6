#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;
using namespace graft;

static bool isParsable(AffineMap map) {
  bool parses = true;
  map.walkExprs([&](AffineExpr expr) {
    if (auto binary = dyn_cast<AffineBinaryOpExpr>(expr))
      parses &= expr.getKind() == AffineExprKind::Add ||
                binary.getRHS().isSymbolicOrConstant() ||
                (expr.getKind() == AffineExprKind::Mul &&
                 binary.getLHS().isSymbolicOrConstant());
  });
  return parses;
}

static bool computesIndex(Operation *op) {
  return isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
      op);
}

static AffineMap withSymbolsOnly(AffineMap map) {
  SmallVector<AffineExpr> symbols(map.getNumInputs());
  bindSymbolsList(map.getContext(), MutableArrayRef(symbols));
  return map.replaceDimsAndSymbols(
      ArrayRef(symbols).take_front(map.getNumDims()),
      ArrayRef(symbols).drop_front(map.getNumDims()), 0, symbols.size());
}

void graft::legalizeAffineOp(RewriterBase &rewriter, Operation *op) {
  if (!computesIndex(op))
    return;
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  if (!isParsable(map)) {
    map = withSymbolsOnly(map);
    rewriter.modifyOpInPlace(
        op, [&] { op->setAttr("map", AffineMapAttr::get(map)); });
  }
  // Only an affine loop has dimensions that are no symbols.
  if (!isa<affine::AffineApplyOp>(op) ||
      (!op->getParentOfType<affine::AffineForOp>() &&
       !op->getParentOfType<affine::AffineParallelOp>()) ||
      llvm::none_of(
          op->getOperands().drop_front(map.getNumDims()), [](Value symbol) {
            return affine::isValidDim(symbol) && !affine::isValidSymbol(symbol);
          }))
    return;
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(op);
  if (auto same = affine::expandAffineMap(rewriter, op->getLoc(), map,
                                          op->getOperands()))
    rewriter.replaceOp(op, *same);
}

struct LLVM_LIBRARY_VISIBILITY AffineLegalizer::Impl final
    : RewriterBase::ForwardingListener {
  explicit Impl(RewriterBase &rewriter)
      : ForwardingListener(rewriter.getListener()), rewriter(rewriter),
        outer(rewriter.getListener()) {}

  void add(Operation *op) {
    if (computesIndex(op) && pending.insert(op).second)
      order.push_back(op);
  }

  void notifyOperationInserted(Operation *op,
                               OpBuilder::InsertPoint previous) override {
    add(op);
    ForwardingListener::notifyOperationInserted(op, previous);
  }

  void notifyOperationModified(Operation *op) override {
    add(op);
    ForwardingListener::notifyOperationModified(op);
  }

  void notifyOperationErased(Operation *op) override {
    pending.erase(op);
    ForwardingListener::notifyOperationErased(op);
  }

  RewriterBase &rewriter;
  OpBuilder::Listener *outer;
  /// Those of `order` that are still alive.
  llvm::SmallPtrSet<Operation *, 16> pending;
  SmallVector<Operation *> order;
};

AffineLegalizer::AffineLegalizer(RewriterBase &rewriter)
    : impl(std::make_unique<Impl>(rewriter)) {
  rewriter.setListener(impl.get());
}

AffineLegalizer::~AffineLegalizer() {
  impl->rewriter.setListener(impl->outer);
  for (Operation *op : impl->order)
    if (impl->pending.erase(op))
      legalizeAffineOp(impl->rewriter, op);
}

/// Whether `use` must be an affine dimension or symbol.
static bool isAffineOperand(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<affine::AffineForOp>(user))
    return number < loop.getNumControlOperands();
  if (isa<affine::AffineWriteOpInterface>(user))
    return number != 0;
  return isa<affine::AffineMapAccessInterface, affine::AffineIfOp,
             affine::AffineParallelOp>(user);
}

Operation *graft::findAffineUser(ValueRange values) {
  SetVector<Value> indices;
  auto add = [&](ValueRange more) {
    for (Value value : more)
      if (value.getType().isIndex() && !affine::isTopLevelValue(value))
        indices.insert(value);
  };
  add(values);
  for (size_t next = 0; next < indices.size(); ++next) {
    for (OpOperand &use : indices[next].getUses()) {
      if (isAffineOperand(use))
        return use.getOwner();
      if (isPure(use.getOwner()))
        add(use.getOwner()->getResults());
    }
  }
  return nullptr;
}

Outcome graft::requireNoAffineUser(ValueRange values, const Target &target) {
  Operation *user = findAffineUser(values);
  if (!user)
    return Outcome::success();
  Outcome refusal =
      target.refuse("expected results that need not stay affine "
                    "symbols, got one that an affine op depends on");
  refusal.attachNote(user->getLoc()) << "the affine op";
  return refusal;
}
