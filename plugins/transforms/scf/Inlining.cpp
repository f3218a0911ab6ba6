#include "Inlining.h"

#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace graft;
using affine::AffineApplyOp;

/// The affine.apply ops in `block`, and those that the results of its op feed.
static SetVector<Operation *> findAffectedApplies(Block *block) {
  SetVector<Operation *> applies;
  block->walk([&](AffineApplyOp apply) { applies.insert(apply); });
  SmallVector<Operation *> pending = {block->getParentOp()};
  while (!pending.empty())
    for (Operation *user : pending.pop_back_val()->getUsers())
      if (isa<AffineApplyOp>(user) && applies.insert(user))
        pending.push_back(user);
  return applies;
}

void graft::replaceWithBlock(RewriterBase &rewriter, Block *block,
                             ValueRange arguments) {
  Operation *op = block->getParentOp(), *terminator = block->getTerminator();
  SetVector<Operation *> applies = findAffectedApplies(block);
  rewriter.inlineBlockBefore(block, op, arguments);
  rewriter.replaceOp(op, terminator->getOperands());
  rewriter.eraseOp(terminator);
  for (Operation *apply : applies)
    legalizeAffineOp(rewriter, apply);
}

void graft::inlineBody(RewriterBase &rewriter, LoopLikeOpInterface loop,
                       Value counter) {
  SmallVector<Value> arguments = {counter};
  llvm::append_range(arguments, loop.getInits());
  replaceWithBlock(rewriter, &loop->getRegion(0).front(), arguments);
}
