#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"

#include "ReuseInits.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::GenericOp;

/// The first of the values, all of one type and shape, that are updated in
/// place to give `tensor`. `shortcuts` leads from earlier queries towards it.
static Value findOrigin(Value tensor, DenseMap<Value, Value> &shortcuts) {
  Value origin = tensor;
  while (auto result = dyn_cast<OpResult>(origin)) {
    Operation *op = result.getOwner();
    Value earlier = shortcuts.lookup(origin);
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op);
        writer && !earlier)
      earlier = writer.getTiedOpOperand(result)->get();
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && !earlier) {
      unsigned index = result.getResultNumber();
      if (findOrigin(loop.getYieldedValues()[index], shortcuts) ==
          loop.getRegionIterArg(index))
        earlier = loop.getInitArgs()[index];
    }
    if (!earlier || earlier.getType() != tensor.getType())
      break;
    // The origin itself may be replaced, so the shortcut ends just before it.
    if (origin != tensor)
      shortcuts[tensor] = origin;
    origin = earlier;
  }
  return origin;
}

/// An init of `op` that is overwritten element by element as `input` is read.
static OpOperand *findTwinInit(GenericOp op, OpOperand &input) {
  AffineMap map = op.getMatchingIndexingMap(&input);
  for (OpOperand &init : op.getDpsInitsMutable())
    if (map.isPermutation() && op.getMatchingIndexingMap(&init) == map &&
        init.get().getType() == input.get().getType() &&
        isa<RankedTensorType>(init.get().getType()) && !isElementUsed(&init))
      return &init;
  return nullptr;
}

Outcome ops::EliminateLinalgOpAnchoredEmptyTensorsOp::applyToOne(
    TransformRewriter &rewriter, Operation *root, ResultList &, Target &) {
  DominanceInfo dominance;
  DenseMap<Value, Value> shortcuts;
  root->walk([&](GenericOp op) {
    // A mask would let the old elements of the init through.
    if (!op.isAllParallelLoops() ||
        isa_and_present<vector::MaskOp>(op->getParentOp()))
      return;
    for (OpOperand *input : op.getDpsInputOperands()) {
      OpOperand *init = findTwinInit(op, *input);
      if (!init)
        continue;
      auto empty =
          findOrigin(input->get(), shortcuts).getDefiningOp<tensor::EmptyOp>();
      if (!empty || !dominance.properlyDominates(init->get(), empty))
        continue;
      // Their extents need agree only if `op` runs.
      if (!empty.getType().hasStaticShape() &&
          empty->getBlock() != op->getBlock())
        continue;
      rewriter.replaceAllUsesWith(empty.getResult(), init->get());
      rewriter.modifyOpInPlace(op, [&] {
        init->set(input->get());
        input->set(empty.getResult());
      });
      rewriter.replaceAllUsesWith(op.getMatchingBlockArgument(input),
                                  op.getMatchingBlockArgument(init));
    }
  });
  return Outcome::success();
}
