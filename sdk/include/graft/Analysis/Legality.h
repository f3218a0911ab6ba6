// Whether an op can be computed in pieces, and in what order.

#ifndef GRAFT_ANALYSIS_LEGALITY_H
#define GRAFT_ANALYSIS_LEGALITY_H

#include "graft/Analysis/IndexingMaps.h"

#include "mlir/Interfaces/TilingInterface.h"

namespace graft {

/// Whether `op` is a structured op of static shape whose maps are projected
/// permutations.
bool hasStaticProjectedAccesses(mlir::Operation *op);

/// The extent of each loop as MLIR's tiling finds it, which may be static where
/// the types are not.
Target::Ints getStaticLoopExtents(mlir::TilingInterface op);

/// Refuses unless a piece of `op`, given slices of the operands, computes what
/// `op` does in those iterations.
Outcome requireSliceable(mlir::TilingInterface op,
                         llvm::ArrayRef<LoopTiling> cuts, const Target &target);

/// Refuses unless the pieces can run at the same time. `mayBeEmpty` says that
/// some may have no iterations.
Outcome requireDisjointWrites(mlir::TilingInterface op,
                              llvm::ArrayRef<LoopTiling> cuts, bool mayBeEmpty,
                              const Target &target);

/// Refuses unless `op` gives the same result when its loops are nested as in
/// `nest`, outermost first. A tiled loop is listed twice: for its tiles, and
/// for the iterations of one.
Outcome requireLegalLoopOrder(mlir::linalg::LinalgOp op,
                              llvm::ArrayRef<int64_t> nest,
                              const Target &target);

/// Refuses unless the body does nothing but read and compute, so that the
/// iterations of a reduction can run in another order.
Outcome requireReadOnlyBody(mlir::linalg::LinalgOp op, const Target &target);

/// Refuses unless `list` holds each number below its own length once.
Outcome requirePermutation(llvm::ArrayRef<int64_t> list, const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_LEGALITY_H
