// Where the life of a buffer ends.

#ifndef GRAFT_LOWERING_MEMORY_LASTUSE_H
#define GRAFT_LOWERING_MEMORY_LASTUSE_H

#include "mlir/IR/Operation.h"

namespace graft {

/// The last op in the block of `allocation` that may use a buffer which it
/// gives, other than those that are `ignored`. Null if such a buffer may
/// outlive that block, or is freed.
mlir::Operation *
findLastUse(mlir::Operation *allocation,
            llvm::function_ref<bool(mlir::Operation *)> ignored = nullptr);

} // namespace graft

#endif // GRAFT_LOWERING_MEMORY_LASTUSE_H
