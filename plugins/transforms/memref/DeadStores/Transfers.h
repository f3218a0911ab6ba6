// Store-to-load forwarding and dead-store elimination, for vector transfers.

#ifndef GRAFT_MEMREF_DEADSTORES_TRANSFERS_H
#define GRAFT_MEMREF_DEADSTORES_TRANSFERS_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/VectorInterfaces.h"

namespace graft {

/// Replaces each read among `transfers` whose vector one of the writes has just
/// stored, and then erases each write that another overwrites unseen.
void removeRedundantTransfers(
    mlir::RewriterBase &rewriter,
    llvm::ArrayRef<mlir::VectorTransferOpInterface> transfers);

} // namespace graft

#endif // GRAFT_MEMREF_DEADSTORES_TRANSFERS_H
