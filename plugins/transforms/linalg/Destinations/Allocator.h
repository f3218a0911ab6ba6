// Bufferizing one op into a new buffer, while the ops around it keep tensors.

#ifndef GRAFT_LINALG_DESTINATIONS_ALLOCATOR_H
#define GRAFT_LINALG_DESTINATIONS_ALLOCATOR_H

#include "graft/Target.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft {

struct AllocationOptions {
  /// May be null.
  mlir::Attribute memorySpace;
  /// The name of the op that copies a tensor into the buffer.
  llvm::StringRef copyOp;
  bool isDestinationOnly = false;
};

struct Allocation {
  /// Nothing frees it yet.
  mlir::memref::AllocOp buffer;
  /// What the ops on tensors see of it.
  mlir::Value tensor;
};

Result<Allocation> bufferizeToAllocation(mlir::RewriterBase &rewriter,
                                         const AllocationOptions &options,
                                         const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_DESTINATIONS_ALLOCATOR_H
