#include "Kernel.h"
#include "Reduction.h"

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
  GRAFT_TRY(Contraction contraction, kernel.matchContraction(target));
  GRAFT_CHECK(requireExtent(op, contraction.rows, "min_rows", target));
  return requireExtent(op, contraction.columns, "min_columns", target);
}

Outcome ops::MatchReductionOp::applyToOne(TransformRewriter &rewriter,
                                          linalg::LinalgOp op,
                                          ResultList &results, Target &target) {
  GRAFT_TRY(Kernel kernel, Kernel::around(op, target));
  if (getInOrder()) {
    if (op.getNumReductionLoops() == 0)
      return target.refuse("expected an op with a reduction loop");
  } else {
    GRAFT_TRY(Reduction reduction, Reduction::match(kernel, target));
    GRAFT_TRY(int64_t most,
              target.readNamedInt("max_columns", IntRange::nonNegative()));
    int64_t columns = getStaticExtent(op, reduction.outputs);
    if (reduction.isByColumns && ShapedType::isStatic(columns) &&
        columns > most)
      return target.refuse() << "expected at most max_columns = " << most
                             << " columns, got " << columns;
  }
  return requireExtent(op, kernel.serialLoops, "min_depth", target);
}
