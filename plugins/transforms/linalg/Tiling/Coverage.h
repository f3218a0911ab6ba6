// Whether the slices of a loop cover a tensor.

#ifndef GRAFT_LINALG_TILING_COVERAGE_H
#define GRAFT_LINALG_TILING_COVERAGE_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace graft {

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

} // namespace graft

#endif // GRAFT_LINALG_TILING_COVERAGE_H
