// Shortens the lives that MLIR's deallocation by ownership gives to buffers.

#ifndef GRAFT_LOWERING_MEMORY_HOISTDEALLOCS_H
#define GRAFT_LOWERING_MEMORY_HOISTDEALLOCS_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Takes what `ownership-based-buffer-deallocation` leaves: at the end of each
/// block, one `bufferization.dealloc` of all that the block may own. The
/// results of an op that do not leave the block get a `dealloc` of their own,
/// after their last use.
void hoistDeallocs(mlir::Operation *root);

} // namespace graft

#endif // GRAFT_LOWERING_MEMORY_HOISTDEALLOCS_H
