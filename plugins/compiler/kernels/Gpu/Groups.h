// The code generators for GPUs behind the ops of Groups.td.

#ifndef GRAFT_KERNELS_GPU_GROUPS_H
#define GRAFT_KERNELS_GPU_GROUPS_H

#include "Attention.h"
#include "Gpu/Hardware.h"
#include "Gpu/ThreadGroups.h"

namespace graft {

mlir::gpu::LaunchOp launchRows(mlir::OpBuilder &builder, const RowGroup &group,
                               BlockLimits limits);

/// Inserts the launch before the last of the ops. `mmaTypes` are those for
/// which it may use tensor cores.
Result<mlir::gpu::LaunchOp> launchAttention(const Attention &attention,
                                            const BlockLimits &limits,
                                            llvm::ArrayRef<mlir::Type> mmaTypes,
                                            const Target &target);

} // namespace graft

#endif // GRAFT_KERNELS_GPU_GROUPS_H
