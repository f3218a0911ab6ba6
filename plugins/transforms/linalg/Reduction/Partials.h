// What every op asks that computes a reduction in parts and merges them.

#ifndef GRAFT_LINALG_REDUCTION_PARTIALS_H
#define GRAFT_LINALG_REDUCTION_PARTIALS_H

#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/Legality.h"

namespace graft {

/// The combiner of each init, if parts of `loops` can be reduced apart, each
/// into a tensor of its own. Refuses otherwise.
inline Result<llvm::SmallVector<mlir::Operation *>>
requireSeparableReduction(mlir::linalg::LinalgOp op,
                          llvm::ArrayRef<unsigned> loops,
                          const Target &target) {
  if (!op.hasPureTensorSemantics() || op.getNumDpsInits() == 0)
    return target.refuse("expected an op that gives tensors, got '")
           << op->getName() << "' with no result";
  llvm::SmallVector<mlir::Operation *> combiners;
  for (auto [index, init] : llvm::enumerate(op.getDpsInitsMutable())) {
    for (unsigned loop : loops)
      if (op.getMatchingIndexingMap(&init).isFunctionOfDim(loop))
        return target.refuse("expected loop " + llvm::Twine(loop) +
                             " to be reduced in every init, got it as an "
                             "index of init #" +
                             llvm::Twine(index));
    GRAFT_TRY(Combiner combiner, requireAssociativeCombiner(op, index, target));
    combiners.push_back(combiner.op);
  }
  GRAFT_CHECK(requireReadOnlyBody(op, target));
  return combiners;
}

} // namespace graft

#endif // GRAFT_LINALG_REDUCTION_PARTIALS_H
