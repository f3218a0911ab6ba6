// What can be told of the offsets and sizes in a payload.

#ifndef GRAFT_LINALG_TILING_INDEXFACTS_H
#define GRAFT_LINALG_TILING_INDEXFACTS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace graft {

/// A number that divides every value of `index`; 0 if it is always 0.
int64_t getKnownDivisor(mlir::OpFoldResult index);

/// A number that `index` never exceeds, if one can be found.
std::optional<int64_t> getConstantUpperBound(mlir::OpFoldResult index);

/// Whether the iterations of `loop` take each element of `tensor` exactly once
/// with `slice`, an op in its body.
///
/// The answer is exact for static numbers. Run-time values are tried with
/// sample numbers, the same for all run-time extents: once an op is tiled,
/// nothing in the IR says any more that the extents of its operands agree.
bool partitions(mlir::scf::ForallOp loop,
                mlir::OffsetSizeAndStrideOpInterface slice, mlir::Value tensor);

enum class Coverage {
  /// Some element may be missed, or slices may overlap.
  Unknown,
  /// Each element is taken exactly once.
  Once,
  /// So it would be, but for loops that run and take the same slices again.
  Repeated,
};

/// How the iterations of `nest`, loops of SCF directly in one another, take the
/// elements of `tensor` with `slice`. Unlike `partitions`, it takes no run-time
/// extent to equal a static one.
Coverage getCoverage(llvm::ArrayRef<mlir::LoopLikeOpInterface> nest,
                     mlir::OffsetSizeAndStrideOpInterface slice,
                     mlir::Value tensor);

/// False if `loop` of `op` provably has an iteration.
bool mayBeEmpty(mlir::linalg::LinalgOp op, unsigned loop);

} // namespace graft

#endif // GRAFT_LINALG_TILING_INDEXFACTS_H
