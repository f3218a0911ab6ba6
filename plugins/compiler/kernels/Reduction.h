// A kernel whose inits can be computed in parts, in any order.

#ifndef GRAFT_KERNELS_REDUCTION_H
#define GRAFT_KERNELS_REDUCTION_H

#include "Kernel.h"

namespace graft {

struct Reduction {
  using Values = Kernel::Values;

  static Result<Reduction> match(const Kernel &kernel, const Target &target);

  Values emitNeutral(mlir::OpBuilder &builder) const;
  /// What one iteration adds to each init.
  Values emitTerms(mlir::OpBuilder &builder, mlir::ValueRange point) const;
  Values emitMerge(mlir::OpBuilder &builder, mlir::ValueRange left,
                   mlir::ValueRange right) const;

  mlir::linalg::LinalgOp op;
  llvm::SmallVector<Combiner> combiners;
  /// The parallel loops and the others, each in the order of the largest
  /// input's dimensions.
  llvm::SmallVector<unsigned> outputs, depth;
  /// Whether that input's neighbouring elements go to different outputs.
  bool isByColumns = false;
};

} // namespace graft

#endif // GRAFT_KERNELS_REDUCTION_H
