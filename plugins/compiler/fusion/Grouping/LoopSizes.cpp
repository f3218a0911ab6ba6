#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

#include "LoopSizes.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::LoopSizesOp::applyToOne(TransformRewriter &rewriter,
                                     linalg::LinalgOp op, ResultList &results,
                                     Target &target) {
  IntRange range = IntRange::nonNegative();
  GRAFT_TRY(Target::Ints parallel, target.readNamedInts("parallel", range));
  GRAFT_TRY(Target::Ints reduction, target.readNamedInts("reduction", range));
  GRAFT_TRY(int64_t outer, target.readNamedInt("outer", range));

  SmallVector<int64_t> sizes(op.getNumLoops(), 0);
  auto assign = [&](ArrayRef<unsigned> loops, Target::Ints &list) {
    if (!list.empty())
      for (unsigned loop : llvm::reverse(loops))
        sizes[loop] = list.empty() ? outer : list.pop_back_val();
  };
  SmallVector<unsigned> parallelLoops, reductionLoops;
  op.getParallelDims(parallelLoops);
  op.getReductionDims(reductionLoops);
  assign(parallelLoops, parallel);
  assign(reductionLoops, reduction);
  results.push_back(rewriter.getI64ArrayAttr(sizes));
  return Outcome::success();
}
