// Where the life of a buffer ends.

#ifndef GRAFT_LOWERING_MEMORY_LASTUSE_H
#define GRAFT_LOWERING_MEMORY_LASTUSE_H

#include "mlir/IR/Operation.h"

namespace graft {

/// The last op in the block of `allocation` that may use its buffer. Null if
/// the buffer may outlive that block, or is freed.
mlir::Operation *findLastUse(mlir::Operation *allocation);

} // namespace graft

#endif // GRAFT_LOWERING_MEMORY_LASTUSE_H
