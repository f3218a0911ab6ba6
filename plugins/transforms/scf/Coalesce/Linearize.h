// Making one loop of a band: perfectly nested loops, outermost first, whose
// bounds come from outside the band and which hand their carried values on.

#ifndef GRAFT_SCF_COALESCE_LINEARIZE_H
#define GRAFT_SCF_COALESCE_LINEARIZE_H

#include "Counter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

namespace graft {

/// The product of the trip counts that are known and not zero.
Counter::Int getStaticProduct(llvm::ArrayRef<std::optional<int64_t>> trips);

/// The trip count of a loop that counts from 0 by 1, if it is known.
std::optional<int64_t> getTripCount(mlir::affine::AffineForOp loop);

/// Both leave the outermost loop in place of the band. The static product must
/// fit in 64 bits.
void linearize(mlir::RewriterBase &rewriter,
               llvm::MutableArrayRef<mlir::scf::ForOp> band,
               llvm::ArrayRef<Counter> counters);
/// The loops count from 0 by 1, up to bounds that are symbols.
void linearize(mlir::RewriterBase &rewriter,
               llvm::MutableArrayRef<mlir::affine::AffineForOp> band);

} // namespace graft

#endif // GRAFT_SCF_COALESCE_LINEARIZE_H
