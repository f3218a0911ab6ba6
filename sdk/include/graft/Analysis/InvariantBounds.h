// Upper bounds of sizes that do not depend on the counters of some loops.

#ifndef GRAFT_ANALYSIS_INVARIANTBOUNDS_H
#define GRAFT_ANALYSIS_INVARIANTBOUNDS_H

#include "graft/Target.h"

namespace graft {

/// For each of `sizes`, which the target uses, an upper bound that is not
/// computed from the counters of the `numLoops` innermost `scf.for` ops around
/// it. A constant bound is an attribute, and is not negative. A refusal creates
/// nothing.
Result<Target::Sizes>
buildInvariantBounds(mlir::OpBuilder &builder,
                     llvm::ArrayRef<mlir::OpFoldResult> sizes, int64_t numLoops,
                     const Target &target);

/// Refuses unless the bytes of a value of `shape` can be counted in 64 bits.
/// Dynamic extents are left out.
Outcome requireCountableSize(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                             const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_INVARIANTBOUNDS_H
