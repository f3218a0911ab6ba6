// Reductions whose lanes go along the reduced loops.

#ifndef GRAFT_KERNELS_CPU_VECTORREDUCTION_H
#define GRAFT_KERNELS_CPU_VECTORREDUCTION_H

#include "Cpu/Access.h"
#include "Cpu/Function.h"

namespace graft::cpu {

/// What a dynamic extent counts as when costs are compared.
constexpr int64_t typicalExtent = 1024;
/// Independent sums that hide the latency of a combiner.
constexpr int64_t chains = 4;

/// The lanes of a register of the widest number that `op` computes with.
int64_t countLanes(mlir::linalg::LinalgOp op, const Machine &machine);

/// Lets a product that `combiner` adds fuse with the sum.
void allowContraction(const Combiner &combiner);

/// The combiner of each init, if all are associative. They lose the flags that
/// partial results might break, and may fuse with a product.
llvm::SmallVector<mlir::Operation *>
prepareCombiners(mlir::linalg::LinalgOp op);

/// An op like `combiner`, on scalars or on vectors.
mlir::Value combine(Emitter &e, mlir::Operation *combiner, mlir::Value a,
                    mlir::Value b);

/// Combines halves of `vector` until `lanes` are left.
mlir::Value
foldLanes(Emitter &e, mlir::Value vector, int64_t lanes,
          llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine);

/// Reduces all points of `axis` from the neutral elements, and gives a vector
/// of one lane for each combiner. `step` emits scalar code, as for `widen`.
Values reduceAlong(
    Emitter &e, const Axis &axis, int64_t width,
    llvm::ArrayRef<mlir::Operation *> combiners,
    llvm::function_ref<Values(Index run, Index index, mlir::ValueRange sofar)>
        step);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_VECTORREDUCTION_H
