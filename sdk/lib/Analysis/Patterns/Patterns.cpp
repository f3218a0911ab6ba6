#include "graft/Analysis/Patterns.h"

#include "Guards.h"

using namespace mlir;
using namespace graft;

/// Folds such as that of `x ^ x` make one, though it is invalid.
static bool isDynamicConstant(OpFoldResult folded) {
  auto elements =
      dyn_cast_if_present<ElementsAttr>(dyn_cast<Attribute>(folded));
  return elements && !elements.getShapedType().hasStaticShape();
}

namespace {

/// A pattern that is tried only on the ops that its guard admits.
class GuardedPattern : public RewritePattern {
public:
  /// `root` is what Pattern's constructors take ahead of the benefit.
  template <typename... Root>
  GuardedPattern(std::unique_ptr<RewritePattern> &pattern, const Guard &guard,
                 Root... root)
      : RewritePattern(root..., pattern->getBenefit(), pattern->getContext()),
        pattern(std::move(pattern)), guard(guard) {
    setDebugName(this->pattern->getDebugName());
    setHasBoundedRewriteRecursion(this->pattern->hasBoundedRewriteRecursion());
  }

  static std::unique_ptr<RewritePattern>
  wrap(std::unique_ptr<RewritePattern> pattern, const Guard &guard) {
    auto make = [&](auto... root) {
      return std::make_unique<GuardedPattern>(pattern, guard, root...);
    };
    if (std::optional<OperationName> name = pattern->getRootKind())
      return make(name->getStringRef());
    if (std::optional<TypeID> id = pattern->getRootInterfaceID())
      return make(MatchInterfaceOpTypeTag(), *id);
    if (std::optional<TypeID> id = pattern->getRootTraitID())
      return make(MatchTraitOpTypeTag(), *id);
    return make(MatchAnyOpTypeTag());
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!guard.admits(op))
      return failure();
    return guard.applyAndCorrect ? guard.applyAndCorrect(*pattern, op, rewriter)
                                 : pattern->matchAndRewrite(op, rewriter);
  }

private:
  std::unique_ptr<RewritePattern> pattern;
  const Guard &guard;
};

/// Stands in for the driver's own folding, which cannot be guarded. Like that,
/// it goes ahead of every pattern.
struct GuardedFold : RewritePattern {
  explicit GuardedFold(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(),
                       std::numeric_limits<uint16_t>::max() - 1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    SmallVector<OpFoldResult> folded;
    if (op->hasTrait<OpTrait::ConstantLike>() || !admitsFold(op) ||
        failed(op->fold(folded)))
      return failure();
    if (folded.empty()) {
      rewriter.modifyOpInPlace(op, [] {});
      return success();
    }
    if (llvm::any_of(folded, isDynamicConstant))
      return failure();
    SmallVector<Value> values;
    SmallVector<Operation *> constants;
    for (auto [result, type] : llvm::zip_equal(folded, op->getResultTypes())) {
      if (auto value = dyn_cast<Value>(result)) {
        values.push_back(value);
        continue;
      }
      Operation *constant = op->getDialect()->materializeConstant(
          rewriter, cast<Attribute>(result), type, op->getLoc());
      if (!constant) {
        for (Operation *unused : constants)
          rewriter.eraseOp(unused);
        return failure();
      }
      constants.push_back(constant);
      values.push_back(constant->getResult(0));
    }
    rewriter.replaceOp(op, values);
    return success();
  }
};

} // namespace

/// A pattern's debug name is that of its C++ type.
static StringRef getName(const Pattern &pattern) {
  std::optional<OperationName> root = pattern.getRootKind();
  if (pattern.getDebugName().empty() && root)
    return root->getStringRef();
  StringRef name = pattern.getDebugName().split('<').first;
  return name.substr(name.rfind(':') + 1);
}

SoundPatterns::SoundPatterns(RewritePatternSet patterns, bool fold) {
  ArrayRef<Guard> lists[] = {
      getAffineGuards(), getArithGuards(),  getLinalgGuards(),
      getMaskGuards(),   getMemRefGuards(), getScfGuards(),
      getTensorGuards(), getVectorGuards(), getVectorizationGuards()};
  for (std::unique_ptr<RewritePattern> &pattern :
       patterns.getNativePatterns()) {
    StringRef name = getName(*pattern);
    for (ArrayRef<Guard> guards : lists)
      for (const Guard &guard : guards)
        if (guard.pattern == name)
          pattern = GuardedPattern::wrap(std::move(pattern), guard);
  }
  if (fold)
    patterns.add<GuardedFold>(patterns.getContext());
  frozen = std::move(patterns);
}

LogicalResult SoundPatterns::applyWithin(Operation *op,
                                         GreedyRewriteConfig config) const {
  return applyPatternsGreedily(op, frozen, config.enableFolding(false));
}

LogicalResult SoundPatterns::applyTo(ArrayRef<Operation *> ops,
                                     GreedyRewriteConfig config) const {
  return applyOpPatternsGreedily(ops, frozen, config.enableFolding(false));
}

RewritePatternSet graft::collectCanonicalizationPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    name.getCanonicalizationPatterns(patterns, context);
  return patterns;
}

void graft::canonicalize(Operation *op, const SoundPatterns &patterns) {
  // IR that has not converged is still right.
  (void)patterns.applyWithin(
      op, GreedyRewriteConfig()
              .setUseTopDownTraversal()
              .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal));
}

void graft::canonicalize(Operation *op) {
  canonicalize(
      op, SoundPatterns(collectCanonicalizationPatterns(op->getContext())));
}
