#include "Inlining.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

#include "TakeAssumedBranch.ops.inc"

using namespace mlir;
using namespace graft;

/// The value of a constant, or of a comparison of constants.
static std::optional<bool> evaluate(Value condition) {
  APInt lhs, rhs;
  if (matchPattern(condition, m_ConstantInt(&lhs)))
    return lhs.getBoolValue();
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (compare && matchPattern(compare.getLhs(), m_ConstantInt(&lhs)) &&
      matchPattern(compare.getRhs(), m_ConstantInt(&rhs)))
    return arith::applyCmpPredicate(compare.getPredicate(), lhs, rhs);
  return std::nullopt;
}

Outcome ops::TakeAssumedBranchOp::applyToOne(TransformRewriter &rewriter,
                                             scf::IfOp choice, ResultList &,
                                             Target &target) {
  bool assumed = !getTakeElseBranch();
  if (target.checksMeaning() && evaluate(choice.getCondition()) == !assumed)
    return target.refuse("expected a condition that can be ")
           << (assumed ? "true" : "false") << ", got one that never is";
  if (Block *branch = assumed ? choice.thenBlock() : choice.elseBlock())
    replaceWithBlock(rewriter, branch);
  else
    rewriter.eraseOp(choice);
  return Outcome::success();
}
