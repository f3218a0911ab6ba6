// The steps of legalizeKernels.

#ifndef GRAFT_VULKAN_LEGALIZE_STEPS_H
#define GRAFT_VULKAN_LEGALIZE_STEPS_H

#include "Legalize/Legalize.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace graft::vulkan {

/// A kernel and all its launches, which change together.
struct LaunchedKernel {
  /// Gives a launch's operand, with a builder that is just before the launch.
  using MakeOperand = llvm::function_ref<mlir::Value(
      mlir::ImplicitLocOpBuilder &, mlir::gpu::LaunchFuncOp)>;

  /// Adds a last argument.
  mlir::Value addArgument(mlir::Type type, MakeOperand makeOperand);
  /// The argument must have no uses.
  void eraseArgument(unsigned position);

  mlir::gpu::GPUFuncOp function;
  llvm::SmallVector<mlir::gpu::LaunchFuncOp> launches;
  /// The most blocks that any of them can have along each axis.
  std::array<int64_t, 3> mostBlocks{};
  /// Whether all of them have just that many.
  bool isGridFixed = true;
};

/// Visits the ops of `function`, and of every function that a call reaches.
void walkWithCallees(mlir::Operation *function,
                     llvm::function_ref<void(mlir::Operation *)> visit);

/// Rewrites each scf.parallel in `root` as scf.for, and the index dialect's ops
/// as those of arith.
void lowerToBasicOps(mlir::Operation *root);

/// Folds a long static row of blocks into several rows. Along any other axis
/// that may have too many, a block takes the work of several in turn.
void fitGrid(LaunchedKernel &kernel);

/// Moves the scalars for which push constants have no room to a temporary.
/// Kernels of one thread fill that, from push constants of their own.
void spillScalars(LaunchedKernel &kernel);

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_LEGALIZE_STEPS_H
