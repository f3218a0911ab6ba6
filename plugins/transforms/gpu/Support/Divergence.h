// What tells the threads of a block apart, and where they may take different
// paths.

#ifndef GRAFT_GPU_SUPPORT_DIVERGENCE_H
#define GRAFT_GPU_SUPPORT_DIVERGENCE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace graft {

/// The threads that a question is about: those of a block, or those of one of
/// NVIDIA's warps.
enum class Among : uint8_t { Threads, Lanes };
inline constexpr int64_t lanesPerWarp = 32;

/// The sizes of the blocks of the kernel around `op`, if they are known.
std::optional<std::array<int64_t, 3>> getStaticBlockSize(mlir::Operation *op);

/// Whether `op` is an scf.forall mapped to threads, lanes, warps or warpgroups.
bool isThreadForall(mlir::Operation *op);

/// Whether `op` is an scf.forall mapped to blocks.
bool isBlockForall(mlir::Operation *op);

/// The dimension along which `value` is the thread's id, if it is one.
std::optional<mlir::gpu::Dimension> getThreadDimension(mlir::Value value);

/// The thread's number in a block of the sizes `block`, modulo any `period`.
mlir::Value buildLinearThreadId(mlir::OpBuilder &builder, mlir::Location loc,
                                llvm::ArrayRef<int64_t> block,
                                std::optional<int64_t> period = std::nullopt);

/// Whether `value` is proven the same in all threads of a block. This suits a
/// rewrite that may be left out; findThreadDependentControl, which causes
/// refusals, needs proof of the opposite.
bool isSameInBlock(mlir::Value value, mlir::gpu::LaunchOp launch);

/// Whether `value` is computed from something that tells those threads apart.
bool dependsOnThread(mlir::Value value, Among among);

/// The nearest op around `op` that decides, by a value computed from the
/// thread's id, whether or how often `op` runs; null if there is none.
mlir::Operation *findThreadDependentControl(mlir::Operation *op,
                                            Among among = Among::Threads);

} // namespace graft

#endif // GRAFT_GPU_SUPPORT_DIVERGENCE_H
