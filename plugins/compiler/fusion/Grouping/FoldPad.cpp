#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "FoldPad.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::FoldPadOp::checkOne(tensor::PadOp pad, Target &target) {
  if (!pad.hasZeroLowPad() || !pad.getConstantPaddingValue())
    return target.refuse("expected high padding with one value");
  llvm::SmallBitVector isPadded = pad.getPaddedDims();
  for (Operation *user : pad->getUsers()) {
    auto read = dyn_cast<vector::TransferReadOp>(user);
    if (!read || read.getMask() || read.isMasked() || read.hasOutOfBoundsDim())
      return target.refuse(
                 "expected only unmasked reads in bounds as users, got '")
             << user->getName() << "'";
    for (unsigned dim : isPadded.set_bits())
      if (!read.getPermutationMap().isFunctionOfDim(dim))
        return target.refuse("expected each read to span the padded dimension ")
               << dim;
  }
  return Outcome::success();
}

Outcome ops::FoldPadOp::applyToOne(TransformRewriter &rewriter,
                                   tensor::PadOp pad, ResultList &, Target &) {
  Value padding = pad.getConstantPaddingValue();
  if (padding.getParentBlock() == pad.getBody())
    padding = rewriter.clone(*padding.getDefiningOp())->getResult(0);
  llvm::SmallBitVector isPadded = pad.getPaddedDims();

  for (Operation *user : llvm::to_vector(pad->getUsers())) {
    auto read = cast<vector::TransferReadOp>(user);
    SmallVector<bool> inBounds;
    for (AffineExpr index : read.getPermutationMap().getResults()) {
      auto dim = dyn_cast<AffineDimExpr>(index);
      inBounds.push_back(!dim || !isPadded[dim.getPosition()]);
    }
    rewriter.modifyOpInPlace(read, [&] {
      read.getBaseMutable().assign(pad.getSource());
      read.getPaddingMutable().assign(padding);
      read.setInBoundsAttr(rewriter.getBoolArrayAttr(inBounds));
    });
  }
  rewriter.eraseOp(pad);
  return Outcome::success();
}
