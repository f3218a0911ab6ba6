// Changing the order of a temporary's dimensions.

#ifndef GRAFT_KERNELS_CPU_LAYOUT_PERMUTE_H
#define GRAFT_KERNELS_CPU_LAYOUT_PERMUTE_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

namespace graft::cpu {

/// For each new dimension, the old one.
using Order = llvm::SmallVector<int64_t>;

/// Whether `buffer` is a dense allocation, all of whose uses can follow it.
bool canPermute(mlir::Value buffer, const Order &order);

/// Named Linalg ops among its users become generic ones.
void permute(mlir::RewriterBase &rewriter, mlir::memref::AllocOp alloc,
             const Order &order);

/// Has a producer write the interior of a pad, wherever it can in `function`.
void padInPlace(mlir::RewriterBase &rewriter, mlir::Operation *function);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_LAYOUT_PERMUTE_H
