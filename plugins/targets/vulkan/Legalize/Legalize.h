// Rewrites kernels and their launches for what Vulkan lacks. All that it adds
// is kernels, buffers and scalars of the usual kinds, so a reader of the launch
// description needs to know nothing of it.

#ifndef GRAFT_VULKAN_LEGALIZE_LEGALIZE_H
#define GRAFT_VULKAN_LEGALIZE_LEGALIZE_H

#include "mlir/IR/BuiltinOps.h"

namespace graft::vulkan {

/// What every device has: the workgroups along each axis of a grid, the threads
/// of a workgroup, and the bytes of shared memory and of push constants.
inline constexpr int64_t maxWorkgroups = 65535, maxThreads = 128,
                         maxSharedBytes = 16384, maxPushConstantBytes = 128;

/// On a cf.assert, the number that it leaves in the status when it fails. On a
/// kernel, it says that the last argument is the status: a buffer of one i32.
inline constexpr char statusAttrName[] = "graft.vulkan.status";

struct Assertion {
  mlir::Location location;
  std::string message;
};

/// Lowers the ops that have a plainer equivalent, brings grids and push
/// constants within the limits, and gives a status to the kernels that assert.
/// The assertion at position n has the number n + 1. Fails as readLaunches
/// does.
mlir::FailureOr<std::vector<Assertion>> legalizeKernels(mlir::ModuleOp module);

/// Whether `kernel`, or a function that it calls, has a gpu.barrier.
bool hasBarrier(mlir::Operation *kernel);

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_LEGALIZE_LEGALIZE_H
