// Guards for the threads of a forall that get no iterations, and for such parts
// of a split. Their tiles are empty, but may start past the end of a tensor,
// and a slice that is computed from such a tile need not be empty.

#ifndef GRAFT_LINALG_TILING_IDLETHREADS_H
#define GRAFT_LINALG_TILING_IDLETHREADS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/PatternMatch.h"

namespace graft {

/// Keeps a window of `tensor` in bounds, if it may be that of an idle thread.
/// A window that is in bounds keeps its offsets and sizes at run time.
void guardWindow(mlir::OpBuilder &builder, mlir::Value tensor,
                 llvm::MutableArrayRef<mlir::OpFoldResult> offsets,
                 llvm::MutableArrayRef<mlir::OpFoldResult> sizes);

/// Does so for the slices that `tile` reads.
void guardWindows(mlir::RewriterBase &rewriter, mlir::linalg::LinalgOp tile);

/// Keeps the source slice of `tile` in bounds, if that is a pack or an unpack
/// for `sizes` that may be those of an idle thread.
void guardRelayout(mlir::RewriterBase &rewriter, mlir::Operation *tile,
                   llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// Keeps `op` in bounds, if it is a slice whose run-time sizes may be computed
/// from an empty range of iterations.
void guardSlice(mlir::RewriterBase &rewriter, mlir::Operation *op);

} // namespace graft

#endif // GRAFT_LINALG_TILING_IDLETHREADS_H
