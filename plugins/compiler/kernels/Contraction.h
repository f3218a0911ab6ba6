// A kernel seen as a batch of matrix products.

#ifndef GRAFT_KERNELS_CONTRACTION_H
#define GRAFT_KERNELS_CONTRACTION_H

#include "Kernel.h"

namespace graft {

/// A body that adds `left * right` to its one init. A factor is any computation
/// on the inputs, such as a cast or the subtraction of a zero point, and the
/// inputs may have any maps. So a convolution is one, with the window in its
/// depth.
///
/// Each list of loops, outermost first, counts as one row-major index. A list
/// may be empty, which is an extent of 1.
struct Contraction {
  /// Refuses a kernel of another form.
  static Result<Contraction> match(const Kernel &kernel, const Target &target);

  /// Values in or above the root's body, of the init's element type. `left`
  /// does not vary with `columns`, nor `right` with `rows`. They are chosen so
  /// that the init's last dimension is not among the rows.
  mlir::Value left, right;
  llvm::SmallVector<unsigned> batch, rows, columns, depth;
};

/// The product of the static extents of `loops`, or ShapedType::kDynamic.
int64_t getStaticExtent(mlir::linalg::LinalgOp op,
                        llvm::ArrayRef<unsigned> loops);

} // namespace graft

#endif // GRAFT_KERNELS_CONTRACTION_H
