// Looking through calls, which declare no effects of their own.

#ifndef GRAFT_LINALG_TILING_PURECALLS_H
#define GRAFT_LINALG_TILING_PURECALLS_H

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace graft {

using Effects = llvm::SmallVector<mlir::MemoryEffects::EffectInstance>;

/// The effects of `op` and of the ops in it; nothing if some are unknown. A
/// `func.call` has none if no op that it may reach has any, and is unknown
/// otherwise.
std::optional<Effects> getEffectsThroughCalls(mlir::Operation *op);

} // namespace graft

#endif // GRAFT_LINALG_TILING_PURECALLS_H
