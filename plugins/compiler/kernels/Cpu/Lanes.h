// Runs scalar code for consecutive indices at once, one in each lane.

#ifndef GRAFT_KERNELS_CPU_LANES_H
#define GRAFT_KERNELS_CPU_LANES_H

#include "Cpu/Emitter.h"

namespace graft::cpu {

/// Up to this stride, a load is a shuffle of a longer one, not a gather.
constexpr int64_t maxSpacing = 4;

/// `width` consecutive indices from `first`.
struct Lanes {
  Index first;
  int64_t width;
  /// How many of them exist, at least one. Null if all do.
  mlir::Value count = nullptr;
};

/// Refuses an op whose types or body `widen` does not take.
Outcome requireWidenable(mlir::linalg::LinalgOp op, const Target &target);

/// Emits what `code` would for each lane's index and its elements of `vectors`,
/// and gives a vector for each result. Lanes that do not exist touch no memory.
///
/// `code` may emit the bodies of widenable ops, loads, stores, prefetches, and
/// loops whose bounds are the same in all lanes. Its accesses go by
/// Emitter::getAddress.
Values widen(Emitter &e, const Lanes &lanes, mlir::ValueRange vectors,
             llvm::function_ref<Values(Index, mlir::ValueRange)> code);

/// Which of the lanes exist.
mlir::Value emitMask(Emitter &e, const Lanes &lanes);

/// Covers the indices from `begin` to `end` with whole vectors of each of the
/// falling `widths` in turn, and then with part of one of the last width.
Values
forVectors(Emitter &e, Index begin, Index end, llvm::ArrayRef<int64_t> widths,
           mlir::ValueRange carried,
           llvm::function_ref<Values(const Lanes &, mlir::ValueRange)> body);
void forVectors(Emitter &e, Index begin, Index end,
                llvm::ArrayRef<int64_t> widths,
                llvm::function_ref<void(const Lanes &)> body);

/// Emits `body` for the vector at `first` among `total` indices: without a mask
/// where it is whole, and with one elsewhere. `first` is a multiple of `step`.
void withVector(Emitter &e, Index first, Index total, int64_t width,
                int64_t step, llvm::function_ref<void(const Lanes &)> body);

/// Transposes as many vectors as each has lanes, which is a power of two.
void transpose(Emitter &e, Values &vectors);

/// What the elementwise `op` computes, on `vector`, within a few units in the
/// last place. Null for a function that is left to LLVM and libm.
mlir::Value approximate(Emitter &e, mlir::Operation *op, mlir::Value vector);

/// The exponential of f32 or f64 lanes that are not positive, for a sum that
/// also holds a 1, and so does not miss the smallest results.
mlir::Value emitDecay(Emitter &e, mlir::Value vector);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_LANES_H
