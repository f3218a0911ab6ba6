// Where a kernel's loops lead in a buffer, and how wide an access may be.

#ifndef GRAFT_KERNELS_GPU_CONTRACTION_ACCESS_H
#define GRAFT_KERNELS_GPU_CONTRACTION_ACCESS_H

#include "Loops.h"
#include "graft/Types.h"

namespace graft::gemm {

using Values = Kernel::Values;
using LoopList = llvm::ArrayRef<unsigned>;

/// How many elements one access of `vectorBytes` may hold.
int64_t getMostLanes(mlir::Type element, int64_t vectorBytes);

/// A buffer whose element's position is a linear function of the root's loops.
class Access {
public:
  /// Nothing unless `map`, from the loops of `root`, and the layout are linear.
  static std::optional<Access> get(mlir::linalg::LinalgOp root,
                                   mlir::Value buffer, mlir::AffineMap map);

  /// How many successive points of `loops` lie side by side. A dynamic extent
  /// counts as a long one.
  int64_t getRun(LoopList loops) const;

  /// The largest power of two, up to `most`, for which each such group of
  /// points of `loops` is one aligned vector. If it `isCheckedAtRuntime`,
  /// dynamic numbers count as multiples of it, and `emitWidthCheck` must
  /// confirm that.
  int64_t getWidth(LoopList loops, int64_t most,
                   bool isCheckedAtRuntime = false) const;

  /// For each loop, and then the offset from an aligned address. Empty unless
  /// all are static.
  llvm::SmallVector<int64_t> getStaticStrides() const;

  /// The buffer as one dimension.
  struct View {
    mlir::Value flat, offset;
    /// For each loop.
    Values strides;

    /// What `loops` at `point` add to the offset.
    mlir::Value emitOffset(const IndexBuilder &index, LoopList loops,
                           mlir::ValueRange point) const;
  };
  View emitView(const IndexBuilder &index) const;

  /// Whether the dynamic numbers allow `width`.
  mlir::Value emitWidthCheck(const IndexBuilder &index, LoopList loops,
                             llvm::ArrayRef<mlir::OpFoldResult> sizes,
                             int64_t width) const;

  mlir::Value buffer;
  mlir::AffineMap map;

private:
  /// `factor`, times an unknown integer if it `isDynamic`.
  struct Multiple {
    int64_t factor = 0;
    bool isDynamic = false;

    void add(Multiple other, int64_t times);
  };

  /// The last of `loops`, as far as their points lie side by side.
  LoopList findRun(LoopList loops, Multiple &length) const;

  llvm::SmallVector<int64_t> extents;
  /// For each dimension, the coefficient of each loop, and then a constant.
  llvm::SmallVector<llvm::SmallVector<int64_t>> coefficients;
  /// For each loop, and then the offset.
  llvm::SmallVector<Multiple> strides;
};

} // namespace graft::gemm

#endif // GRAFT_KERNELS_GPU_CONTRACTION_ACCESS_H
