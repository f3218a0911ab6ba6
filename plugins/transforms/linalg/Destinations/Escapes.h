// Whether a buffer that stands for a tensor can end with its block.

#ifndef GRAFT_LINALG_DESTINATIONS_ESCAPES_H
#define GRAFT_LINALG_DESTINATIONS_ESCAPES_H

#include "mlir/IR/Value.h"

namespace graft {

/// Whether, once all is bufferized, the buffer of `tensor` may still be used
/// when the block that defines `tensor` reaches its terminator.
bool mayOutliveBlock(mlir::Value tensor);

} // namespace graft

#endif // GRAFT_LINALG_DESTINATIONS_ESCAPES_H
