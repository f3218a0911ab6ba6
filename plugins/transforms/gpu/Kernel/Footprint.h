// The part of a buffer that the threads of a block read during a loop.

#ifndef GRAFT_GPU_KERNEL_FOOTPRINT_H
#define GRAFT_GPU_KERNEL_FOOTPRINT_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace graft {

/// A box of a buffer, and the place of one read in it.
struct Footprint {
  mlir::vector::TransferReadOp read;
  llvm::SmallVector<int64_t> shape;

  /// The box's first element; the operands are the same for the whole block,
  /// and are defined before the loop.
  mlir::AffineMap origin;
  llvm::SmallVector<mlir::Value> originOperands;

  /// The read's indices in the box, from thread ids and the loop's counter.
  mlir::AffineMap offsets;
  llvm::SmallVector<mlir::Value> offsetOperands;

  /// The smallest box around what `read` touches in all iterations of `loop`
  /// and all threads of `block`. Nothing unless each index is a sum of a part
  /// that the block shares and of multiples of thread ids and the counter. The
  /// loop must have constant bounds and at least one iteration.
  static std::optional<Footprint> of(mlir::vector::TransferReadOp read,
                                     mlir::scf::ForOp loop,
                                     llvm::ArrayRef<int64_t> block);
};

/// How far `read` extends along each dimension of its buffer.
llvm::SmallVector<int64_t> getReadExtents(mlir::vector::TransferReadOp read);

} // namespace graft

#endif // GRAFT_GPU_KERNEL_FOOTPRINT_H
