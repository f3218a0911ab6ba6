// Which buffers an op reads and writes, and which threads see them.

#ifndef GRAFT_GPU_SUPPORT_ACCESSES_H
#define GRAFT_GPU_SUPPORT_ACCESSES_H

#include "mlir/IR/Operation.h"

namespace graft {

struct Access {
  mlir::Operation *op;
  /// The buffer behind any views; null if it could be any memory.
  mlir::Value buffer;
  bool writes;
};
using Accesses = llvm::SmallVector<Access>;

/// The accesses of `op` and the ops in it, but for those to buffers that are
/// allocated in it and that no other thread sees. A barrier accesses nothing.
Accesses collectAccesses(mlir::Operation *op);

/// The buffer of which `memref` is a view, or else `memref`.
mlir::Value getBuffer(mlir::Value memref);

/// Whether two buffers may overlap. Distinct arguments are assumed not to.
bool mayOverlap(mlir::Value a, mlir::Value b);

/// Whether one list may write what the other accesses.
bool conflict(llvm::ArrayRef<Access> a, llvm::ArrayRef<Access> b);

/// Whether `buffer` is allocated in workgroup memory. In a kernel, the threads
/// of a block all get the same one.
bool isWorkgroupAllocation(mlir::Value buffer);

/// Whether each thread of a kernel has a copy of `buffer` to itself.
bool isThreadPrivate(mlir::Value buffer);

} // namespace graft

#endif // GRAFT_GPU_SUPPORT_ACCESSES_H
