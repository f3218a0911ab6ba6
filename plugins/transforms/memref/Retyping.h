// Moving a buffer to a dynamic offset, along with its views.

#ifndef GRAFT_MEMREF_RETYPING_H
#define GRAFT_MEMREF_RETYPING_H

#include "graft/Target.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft {

/// Views, each with the type that it needs.
using ViewTypes = llvm::SmallVector<std::pair<mlir::Value, mlir::Type>>;

/// The types of the views of `alloc`, were it one of several buffers of type
/// `moved` that lie end to end. Refuses if a use would not work there.
Result<ViewTypes> retypeViews(mlir::memref::AllocOp alloc,
                              mlir::MemRefType moved, const Target &target);

/// A refusal with a note at `user`.
Outcome refuseUse(const Target &target, mlir::Operation *user,
                  const llvm::Twine &message);

} // namespace graft

#endif // GRAFT_MEMREF_RETYPING_H
