// Which memory an op reads and writes, and whether another op interferes.

#ifndef GRAFT_ANALYSIS_MEMORYACCESSES_H
#define GRAFT_ANALYSIS_MEMORYACCESSES_H

#include "graft/Analysis/Alias.h"

#include "mlir/IR/Operation.h"

namespace graft {

struct MemoryAccess {
  mlir::Operation *op;
  /// What `op` names, and the buffer that this is a view of. Both are null if
  /// it could be any memory.
  mlir::Value memref, buffer;
  /// If not, it reads.
  bool writes = false;
  /// Whether that write is the buffer's deallocation.
  bool frees = false;
};

/// The accesses of `op` and of the ops in it, innermost first. An op that does
/// not declare its effects, such as a call or a barrier, reads and writes any
/// memory. Allocating is no access.
llvm::SmallVector<MemoryAccess> collectAccesses(mlir::Operation *op);

/// Whether one list may write what the other accesses, in any iterations.
bool mayConflict(llvm::ArrayRef<MemoryAccess> a, llvm::ArrayRef<MemoryAccess> b,
                 ArgumentAliasing arguments);

/// Whether `op`, or an op in it, may write to or free one of `memrefs`. A null
/// among them stands for any memory.
bool mayWriteTo(mlir::Operation *op, llvm::ArrayRef<mlir::Value> memrefs,
                ArgumentAliasing arguments);

/// The last op between `from` and `to` of which mayWriteTo holds; null if there
/// is none. If `to` is nested in a later op of the block of `from`, all of that
/// op counts, since it may be a loop. If `to` lies anywhere else, the answer is
/// `to` itself.
mlir::Operation *findWriteBetween(mlir::Operation *from, mlir::Operation *to,
                                  llvm::ArrayRef<mlir::Value> memrefs,
                                  ArgumentAliasing arguments);

} // namespace graft

#endif // GRAFT_ANALYSIS_MEMORYACCESSES_H
