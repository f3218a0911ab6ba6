#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

AffineMap graft::getAppliedMap(Operation *op) {
  if (!isa_and_present<affine::AffineApplyOp, affine::AffineMinOp,
                       affine::AffineMaxOp>(op))
    return {};
  return op->getAttrOfType<AffineMapAttr>("map").getValue();
}

bool graft::dividesByConstantsOnly(ArrayRef<AffineExpr> exprs) {
  auto check = [](AffineExpr expr) {
    auto term = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!term || term.getKind() == AffineExprKind::Add ||
        term.getKind() == AffineExprKind::Mul)
      return WalkResult::advance();
    auto divisor = dyn_cast<AffineConstantExpr>(term.getRHS());
    return WalkResult(success(divisor && divisor.getValue() > 0));
  };
  return llvm::none_of(exprs, [&](AffineExpr expr) {
    return expr.walk(check).wasInterrupted();
  });
}

bool graft::hasRunTimeDivision(Value index) {
  SetVector<Value> indices;
  indices.insert(index);
  for (size_t next = 0; next < indices.size(); ++next) {
    auto apply = indices[next].getDefiningOp<affine::AffineApplyOp>();
    if (!apply)
      continue;
    if (!dividesByConstantsOnly(apply.getMap().getResults()))
      return true;
    indices.insert_range(apply.getOperands());
  }
  return false;
}

static AffineMap withSymbolsOnly(AffineMap map) {
  SmallVector<AffineExpr> symbols(map.getNumInputs());
  bindSymbolsList(map.getContext(), MutableArrayRef(symbols));
  return map.replaceDimsAndSymbols(
      ArrayRef(symbols).take_front(map.getNumDims()),
      ArrayRef(symbols).drop_front(map.getNumDims()), 0, symbols.size());
}

void graft::legalizeAffineOp(RewriterBase &rewriter, Operation *op) {
  AffineMap map = getAppliedMap(op);
  if (!map)
    return;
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
    if (getAppliedMap(op) && pending.insert(op).second)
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

/// Whether the results of its owner, or their extents, are an affine symbol
/// only if the value of `use`, or its extent, is one.
static bool passesOnSymbol(OpOperand &use) {
  Operation *user = use.getOwner();
  if (!use.get().getType().isIndex())
    return isa<ShapedDimOpInterface, CastOpInterface>(user);
  if (auto view = dyn_cast<memref::SubViewOp>(user))
    return llvm::is_contained(view.getSizes(), use.get());
  if (auto view = dyn_cast<memref::ViewOp>(user))
    return llvm::is_contained(view.getSizes(), use.get());
  return isa<memref::AllocOp>(user) ||
         (isPure(user) &&
          llvm::none_of(user->getResultTypes(), llvm::IsaPred<ShapedType>));
}

Operation *graft::findAffineUser(ValueRange values) {
  SetVector<Value> sources;
  auto add = [&](ValueRange more) {
    for (Value value : more)
      if (isa<IndexType, ShapedType>(value.getType()) &&
          !affine::isTopLevelValue(value))
        sources.insert(value);
  };
  add(values);
  for (size_t next = 0; next < sources.size(); ++next) {
    for (OpOperand &use : sources[next].getUses()) {
      if (use.get().getType().isIndex() && isAffineOperand(use))
        return use.getOwner();
      if (passesOnSymbol(use))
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
