// The elementwise ops that can share a kernel with a contraction.

#ifndef GRAFT_FUSION_GROUPING_FUSIONGROUP_H
#define GRAFT_FUSION_GROUPING_FUSIONGROUP_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "llvm/ADT/SetVector.h"

namespace graft {

/// Whether all of the op's shaped operands are dense tensors of static shape.
bool hasStaticDenseTensors(mlir::linalg::LinalgOp op);

/// A contraction, its epilogue and their elementwise producers. Only the last
/// op's result is used outside, but for fills and broadcasts, which are cheap
/// to compute twice. Every op but the contraction may run on padding.
struct FusionGroup {
  llvm::SetVector<mlir::Operation *> members;
  /// The end of the epilogue, or the contraction if it has none.
  mlir::linalg::LinalgOp last;

  static FusionGroup around(mlir::linalg::LinalgOp contraction);
};

} // namespace graft

#endif // GRAFT_FUSION_GROUPING_FUSIONGROUP_H
