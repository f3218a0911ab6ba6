// Whether a config left only what a target can compile.

#ifndef GRAFT_BACKEND_LOWERED_H
#define GRAFT_BACKEND_LOWERED_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Names the first op within `root` that is of none of `dialects`. Casts are
/// only the trace of such an op, so they are named last. The message is "cannot
/// lower 'op' WHERE: no stage of the config converted it to TARGET".
llvm::LogicalResult checkLowered(mlir::Operation *root,
                                 llvm::ArrayRef<llvm::StringRef> dialects,
                                 llvm::StringRef where, llvm::StringRef target);

} // namespace graft

#endif // GRAFT_BACKEND_LOWERED_H
