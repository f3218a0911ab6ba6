// Consecutive points that one thread takes together, for wide accesses.

#ifndef GRAFT_KERNELS_GPU_CHUNKS_H
#define GRAFT_KERNELS_GPU_CHUNKS_H

#include "Loops.h"

namespace graft {

/// Cuts the points of some loops of an op, in row-major order, into chunks.
class Chunks {
public:
  using Values = Kernel::Values;
  /// Emits the scalar code of a point, in one block, and gives its values.
  using EmitPoint =
      llvm::function_ref<Values(mlir::OpBuilder &, mlir::ValueRange point)>;
  /// Merges the values of a point into those that are carried.
  using Merge = llvm::function_ref<Values(mlir::ValueRange, mlir::ValueRange)>;

  /// No access will be wider than `vectorBytes`, unless one element is.
  Chunks(mlir::linalg::LinalgOp op, llvm::ArrayRef<unsigned> loops,
         llvm::ArrayRef<mlir::OpFoldResult> sizes, int64_t vectorBytes);

  mlir::Value emitCount(const IndexBuilder &index) const;

  /// Emits the points of one chunk, interleaved, so they must not depend on
  /// each other through memory. `point` has the indices of the other loops.
  Values emit(const IndexBuilder &index, mlir::Value chunk, Values point,
              EmitPoint emitPoint, mlir::ValueRange carried = {},
              Merge merge = nullptr) const;

private:
  /// The values of each of `count` points from `first` on.
  llvm::SmallVector<Values> emitPoints(const IndexBuilder &index,
                                       mlir::Value first, int64_t count,
                                       Values point, EmitPoint emitPoint) const;

  llvm::SmallVector<mlir::OpFoldResult> sizes;
  /// The last loops, which operands go through as if they were one; and the
  /// loops before them.
  llvm::SmallVector<unsigned> run, outer;
  /// The operands whose last dimensions are the run.
  llvm::SmallDenseSet<mlir::Value> dense;
  /// Whether there is only one run in each of those, so that its length does
  /// not matter to alignment.
  bool isSingleRun = true;
  int64_t width = 1;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_CHUNKS_H
