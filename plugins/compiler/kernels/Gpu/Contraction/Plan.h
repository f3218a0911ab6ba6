// The choices for one contraction's kernel, made before any code is emitted.

#ifndef GRAFT_KERNELS_GPU_CONTRACTION_PLAN_H
#define GRAFT_KERNELS_GPU_CONTRACTION_PLAN_H

#include "Gpu/Contraction/Access.h"
#include "Gpu/Contraction/Options.h"
#include "Kernel.h"

namespace graft::gemm {

/// The lanes that `mma.sync` spreads its matrices over.
constexpr int64_t lanesPerWarp = 32;
/// The bytes of shared memory that a warp reaches at once, one word a bank.
constexpr int64_t bankRowBytes = 128;

/// The left factor with the rows, or the right one with the columns.
struct Side {
  /// What shared memory holds: a value in or above the root's body.
  mlir::Value value;
  /// Whether tensor cores are to extend that integer with zeros.
  bool isUnsigned = false;
  llvm::SmallVector<unsigned> loops;
  /// The product of their extents, or ShapedType::kDynamic.
  int64_t extent = 0;

  /// The largest input that `value` comes from, if that has a linear map.
  std::optional<Access> access;
  mlir::Value argument;
  /// Whether neighbours in that input differ in depth, rather than in `loops`.
  bool isAlongDepth = false;
  /// The elements of one load: always, and behind a check at run time.
  int64_t width = 1, checkedWidth = 1;

  /// The extent of a block's tile, and of a thread's or a warp's part of it.
  int64_t tile = 0, part = 0;

  /// Whether the last tile may be partial.
  bool hasEdge() const {
    return mlir::ShapedType::isDynamic(extent) || extent % tile != 0;
  }
};

struct Plan {
  /// Refuses sizes that pass a limit. For Instruction::Mma, `form` must be one
  /// that fitsTensorCores.
  static Result<Plan> make(const Kernel &kernel, const Contraction &form,
                           const Options &options, const Target &target);

  int64_t getThreads() const;
  mlir::Type getStagedType() const { return sides[0].value.getType(); }
  /// The depth of one instruction: 32 bytes on tensor cores.
  int64_t getStepDepth() const;
  /// The elements of shared memory for one slab of `side`, and of both sides.
  int64_t getSlabSize(const Side &side) const;
  int64_t getStageSize() const;
  int64_t getSharedBytes() const;
  /// Whether loads of `width` go to shared memory without passing a register.
  bool isAsync(const Side &side, int64_t width) const;

  std::array<Side, 2> sides;
  llvm::SmallVector<unsigned> batch, depth;
  /// The depth of a slab, and how many slabs shared memory holds.
  int64_t slabDepth = 0, stages = 2;
  /// Into how many slices the depth is split, each with blocks of its own.
  int64_t splitK = 1;
  bool usesTensorCores = false, usesAsyncCopies = false,
       usesDynamicShared = false;
  int64_t vectorBytes = 0, maxBlocks = 0;
};

/// Whether both factors widen one type, to f32 or i32, and `hardware`
/// multiplies that. If it `allowsTf32`, any f32 will do, and loses bits.
bool fitsTensorCores(const Contraction &form, const GpuHardware &hardware,
                     bool allowsTf32 = false);

/// Sets the sizes of a `plan` whose accesses are known, and refuses those that
/// pass a limit.
Outcome chooseSizes(Plan &plan, mlir::linalg::LinalgOp root,
                    const Options &options, const Target &target);

} // namespace graft::gemm

#endif // GRAFT_KERNELS_GPU_CONTRACTION_PLAN_H
