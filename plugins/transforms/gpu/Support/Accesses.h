// Which threads see the buffers that an op reads and writes.

#ifndef GRAFT_GPU_SUPPORT_ACCESSES_H
#define GRAFT_GPU_SUPPORT_ACCESSES_H

#include "graft/Analysis/MemoryAccesses.h"

namespace graft {

using Accesses = llvm::SmallVector<MemoryAccess>;

/// The loads and stores of `op` and the ops in it, but for those to buffers
/// that are allocated in it and that no other thread sees. A barrier accesses
/// nothing.
Accesses collectVisibleAccesses(mlir::Operation *op);

/// Whether one list may write what the other accesses, if arguments are
/// distinct.
inline bool conflict(llvm::ArrayRef<MemoryAccess> a,
                     llvm::ArrayRef<MemoryAccess> b) {
  return mayConflict(a, b, ArgumentAliasing::Distinct);
}

/// Whether `buffer` is allocated in workgroup memory. In a kernel, the threads
/// of a block all get the same one.
bool isWorkgroupAllocation(mlir::Value buffer);

/// Whether `value` is a memref in the memory that all blocks share.
bool isInGlobalMemory(mlir::Value value);

/// Whether each thread of a kernel has a copy of `buffer` to itself.
bool isThreadPrivate(mlir::Value buffer);

} // namespace graft

#endif // GRAFT_GPU_SUPPORT_ACCESSES_H
