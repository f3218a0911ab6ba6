#include "Contraction.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

int64_t graft::getStaticExtent(LinalgOp op, ArrayRef<unsigned> loops) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  int64_t product = 1;
  for (unsigned loop : loops) {
    if (ShapedType::isDynamic(extents[loop]))
      return ShapedType::kDynamic;
    product *= extents[loop];
  }
  return product;
}

/// The product that the body adds to its one init; null if there is none.
static Operation *findProduct(LinalgOp op) {
  std::optional<Combiner> sum =
      op.getNumDpsInits() == 1 ? findCombiner(op, 0) : std::nullopt;
  if (!sum || !sum->op->getResult(0).getType().isIntOrFloat())
    return nullptr;
  Operation *product = sum->contribution->get().getDefiningOp();
  bool isProduct =
      (isa<arith::AddFOp>(sum->op) &&
       isa_and_present<arith::MulFOp>(product)) ||
      (isa<arith::AddIOp>(sum->op) && isa_and_present<arith::MulIOp>(product));
  return isProduct ? product : nullptr;
}

Result<Contraction> Contraction::match(const Kernel &kernel,
                                       const Target &target) {
  LinalgOp op = kernel.root;
  if (!kernel.accumulates || kernel.serialLoops.empty())
    return target.refuse("expected a reduction in which each point of the "
                         "parallel loops has its own element of the init");
  Operation *product = findProduct(op);
  if (!product)
    return target.refuse("expected a body that adds a product to its one init");

  Contraction contraction;
  contraction.left = product->getOperand(0);
  contraction.right = product->getOperand(1);
  contraction.depth = kernel.serialLoops;
  llvm::SmallBitVector inLeft = getLoopsOf(op, contraction.left);
  llvm::SmallBitVector inRight = getLoopsOf(op, contraction.right);
  if (!kernel.parallelLoops.empty() && !inRight[kernel.parallelLoops.back()]) {
    std::swap(contraction.left, contraction.right);
    std::swap(inLeft, inRight);
  }
  for (unsigned loop : kernel.parallelLoops) {
    if (inLeft[loop] && inRight[loop])
      contraction.batch.push_back(loop);
    else
      (inLeft[loop] ? contraction.rows : contraction.columns).push_back(loop);
  }
  return contraction;
}
