#include "Codegen/Contraction.h"
#include "Support/Combiners.h"

#include "Classify.ops.inc"

using namespace mlir;
using namespace graft;

/// Refuses `loops` that have fewer points than the number called `bound`.
static Outcome requireExtent(linalg::LinalgOp op, ArrayRef<unsigned> loops,
                             StringRef bound, const Target &target) {
  GRAFT_TRY(int64_t least, target.readNamedInt(bound, IntRange::nonNegative()));
  int64_t extent = getStaticExtent(op, loops);
  if (ShapedType::isStatic(extent) && extent < least)
    return target.refuse() << "expected an extent of at least " << bound
                           << " = " << least << ", got " << extent;
  return Outcome::success();
}

Outcome ops::MatchContractionOp::applyToOne(TransformRewriter &rewriter,
                                            linalg::LinalgOp op,
                                            ResultList &results,
                                            Target &target) {
  GRAFT_TRY(Kernel kernel, Kernel::around(op, target));
  GRAFT_TRY(Contraction contraction, Contraction::match(kernel, target));
  GRAFT_CHECK(requireExtent(op, contraction.rows, "min_rows", target));
  return requireExtent(op, contraction.columns, "min_columns", target);
}

Outcome ops::MatchReductionOp::applyToOne(TransformRewriter &rewriter,
                                          linalg::LinalgOp op,
                                          ResultList &results, Target &target) {
  GRAFT_TRY(Kernel kernel, Kernel::around(op, target));
  if (!kernel.accumulates || kernel.serialLoops.empty())
    return target.refuse("expected a reduction in which each point of the "
                         "parallel loops has its own element of each init");
  for (unsigned index : llvm::seq(op.getNumDpsInits())) {
    GRAFT_TRY(std::ignore, requireAssociativeCombiner(op, index, target));
  }
  return requireExtent(op, kernel.serialLoops, "min_depth", target);
}
