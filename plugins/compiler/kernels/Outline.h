// What is needed to move the ops of a kernel, its members, to a function.

#ifndef GRAFT_KERNELS_OUTLINE_H
#define GRAFT_KERNELS_OUTLINE_H

#include "Kernel.h"

namespace graft {

/// The ops of the kernel, in the order of their block.
llvm::SmallVector<mlir::Operation *> getMembers(const Kernel &kernel);

/// Whether `value` is allocated in the block of `members`, for them alone.
bool isOwnTemporary(mlir::Value value,
                    llvm::ArrayRef<mlir::Operation *> members);

/// Erases `members`, and the temporaries that only they used.
void eraseMembers(mlir::RewriterBase &rewriter,
                  llvm::ArrayRef<mlir::Operation *> members);

} // namespace graft

#endif // GRAFT_KERNELS_OUTLINE_H
