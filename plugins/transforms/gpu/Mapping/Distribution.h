// Spreading the iterations of an scf.forall over a grid or a block.

#ifndef GRAFT_GPU_MAPPING_DISTRIBUTION_H
#define GRAFT_GPU_MAPPING_DISTRIBUTION_H

#include "graft/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <array>

namespace graft {

/// The extents of a grid or a block, along x, y and z.
using Dims = std::array<int64_t, 3>;
inline constexpr Dims unitDims = {1, 1, 1};
inline int64_t getVolume(Dims dims) { return dims[0] * dims[1] * dims[2]; }

/// Which of the two sizes of a launch is meant.
enum class Extent { Grid, Block };

/// What runs one iteration.
enum class Worker { Block, Warpgroup, Warp, Thread, Lane };

/// A forall whose mapping is known to be well-formed.
struct Distribution {
  mlir::scf::ForallOp forall;
  Worker worker;
  /// Whether the workers are numbered in one row, whatever the launch's shape.
  bool isLinear;
  mlir::gpu::GPUMappingMaskAttr mask;
  int64_t warpSize;
  /// The trip count along each mapping id, from the first to the last in use.
  llvm::SmallVector<int64_t> counts;
  /// For each loop, its position in `counts`.
  llvm::SmallVector<size_t> positions;
  int64_t numIterations;

  static Result<Distribution> read(mlir::scf::ForallOp forall, int64_t warpSize,
                                   const Target &target);

  /// The threads in one worker; 1 for a block.
  int64_t getWidth() const;
  /// The threads or blocks that a linear mapping needs, masked ones included.
  int64_t getLinearSpan() const;
  /// Refuses unless `dims` has a worker for each iteration.
  Outcome checkFits(Dims dims, const Target &target) const;
  /// Whether some of the workers in `dims` get no iteration.
  bool leavesWorkersIdle(Dims dims) const;

  /// Replaces the forall with its body, run by the workers that have an
  /// iteration and for which `condition`, if any, holds.
  void apply(mlir::RewriterBase &rewriter, Dims dims,
             mlir::Value condition = nullptr) const;
};

/// A refusal with a note at `op`, which is the `what` in question.
Outcome refuseAt(const Target &target, mlir::Operation *op,
                 llvm::StringRef what, const llvm::Twine &message);

/// Refuses unless `sizes` are three positive extents that devices can launch.
Result<Dims> readDims(llvm::ArrayRef<int64_t> sizes, Extent extent,
                      const Target &target);

/// Whether devices can launch `dims`.
bool isWithinLimits(Dims dims, Extent extent);

/// The extents of `launch`, with kDynamic for those not constant.
Dims getDims(mlir::gpu::LaunchOp launch, Extent extent);
void setDims(mlir::RewriterBase &rewriter, mlir::gpu::LaunchOp launch,
             Extent extent, Dims dims);

/// Refuses if the body of `launch` reads an id or a size that `dims` changes.
Outcome checkResizable(mlir::gpu::LaunchOp launch, Extent extent, Dims dims,
                       const Target &target);

} // namespace graft

#endif // GRAFT_GPU_MAPPING_DISTRIBUTION_H
