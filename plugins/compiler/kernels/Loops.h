// Index arithmetic and loops over a kernel's points.

#ifndef GRAFT_KERNELS_LOOPS_H
#define GRAFT_KERNELS_LOOPS_H

#include "Kernel.h"

namespace graft {

/// Emits index arithmetic on values that are not negative, and folds what it
/// can. It inserts wherever its builder does at the time.
class IndexBuilder {
public:
  IndexBuilder(mlir::OpBuilder &builder, mlir::Location loc)
      : builder(builder), loc(loc) {}

  mlir::Value get(int64_t number) const;
  mlir::Value get(mlir::OpFoldResult size) const;
  mlir::Value add(mlir::Value a, mlir::Value b) const;
  mlir::Value sub(mlir::Value a, mlir::Value b) const;
  mlir::Value mul(mlir::Value a, mlir::Value b) const;
  mlir::Value div(mlir::Value a, mlir::Value b) const;
  mlir::Value rem(mlir::Value a, mlir::Value b) const;
  mlir::Value ceilDiv(mlir::Value a, mlir::Value b) const;
  mlir::Value min(mlir::Value a, mlir::Value b) const;
  mlir::Value max(mlir::Value a, mlir::Value b) const;
  mlir::Value isLess(mlir::Value a, mlir::Value b) const;

  /// The number of points of `loops`. `sizes` has an extent for every loop.
  mlir::Value count(llvm::ArrayRef<unsigned> loops,
                    llvm::ArrayRef<mlir::OpFoldResult> sizes) const;

  /// Sets `loops` in `point` to the row-major position `linear` among them.
  void split(mlir::Value linear, llvm::ArrayRef<unsigned> loops,
             llvm::ArrayRef<mlir::OpFoldResult> sizes,
             llvm::MutableArrayRef<mlir::Value> point) const;

  mlir::OpBuilder &builder;
  mlir::Location loc;
};

/// Emits all the work of `kernel` for one point of its parallel loops: the
/// other loops, in order, and the neighbours.
void emitSerialLoops(mlir::OpBuilder &builder, const Kernel &kernel,
                     llvm::ArrayRef<mlir::OpFoldResult> sizes,
                     Kernel::Values point);

} // namespace graft

#endif // GRAFT_KERNELS_LOOPS_H
