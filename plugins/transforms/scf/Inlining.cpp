#include "Inlining.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;
using namespace graft;
using affine::AffineApplyOp;

/// An affine.apply takes any index as a symbol but an affine dimension, which
/// inlining may have put there. Then arith ops replace it.
static void legalize(RewriterBase &rewriter, AffineApplyOp apply) {
  auto isDimension = [](Value index) {
    return affine::isValidDim(index) && !affine::isValidSymbol(index);
  };
  AffineMap map = apply.getMap();
  ValueRange dims = apply.getOperands().take_front(map.getNumDims()),
             symbols = apply.getOperands().drop_front(map.getNumDims());
  if (llvm::none_of(symbols, isDimension))
    return;
  rewriter.setInsertionPoint(apply);
  if (Value same = affine::expandAffineExpr(rewriter, apply.getLoc(),
                                            map.getResult(0), dims, symbols))
    rewriter.replaceOp(apply, same);
}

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
    legalize(rewriter, cast<AffineApplyOp>(apply));
}

void graft::inlineBody(RewriterBase &rewriter, LoopLikeOpInterface loop,
                       Value counter) {
  SmallVector<Value> arguments = {counter};
  llvm::append_range(arguments, loop.getInits());
  replaceWithBlock(rewriter, &loop->getRegion(0).front(), arguments);
}
