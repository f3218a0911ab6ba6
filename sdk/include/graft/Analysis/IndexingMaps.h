// What the indexing maps of a structured op allow.

#ifndef GRAFT_ANALYSIS_INDEXINGMAPS_H
#define GRAFT_ANALYSIS_INDEXINGMAPS_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// What is known of the pieces into which one loop is cut.
struct LoopTiling {
  /// Divides the offset of every piece; 0 if the loop stays whole.
  int64_t offsetUnit = 1;
  /// Divides the length of every piece.
  int64_t lengthUnit = 1;

  /// Pieces of any offset and length.
  static LoopTiling anywhere() { return {}; }
  /// One piece. `extent` may be dynamic.
  static LoopTiling whole(int64_t extent);
  /// Pieces of `size`, but for the last. Either number may be dynamic, and a
  /// size of 0 keeps the loop whole.
  static LoopTiling every(int64_t size, int64_t extent);

  bool isWhole() const { return offsetUnit == 0; }
};

/// Whether `index` is a sum of a constant and of loops with positive factors,
/// such as `d0` or the convolution window `2 * d0 + d1`.
bool isIncreasingLinear(mlir::AffineExpr index);

/// Refuses unless a piece of the loops can apply each index unchanged to a
/// slice that starts where the piece's offsets lead and ends at its last
/// iteration, which is how MLIR slices an operand. `cuts` has one entry for
/// each loop.
Outcome requireSliceableMaps(mlir::linalg::LinalgOp op,
                             llvm::ArrayRef<LoopTiling> cuts,
                             const Target &target);

/// Refuses unless each index of `operand` is a loop of its own.
Outcome requireProjectedPermutation(mlir::linalg::LinalgOp op,
                                    mlir::OpOperand &operand,
                                    const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_INDEXINGMAPS_H
