// Where promotion puts a buffer in a GPU's memory, and who else would use it.

#ifndef GRAFT_LINALG_REWRITING_GPUMEMORY_H
#define GRAFT_LINALG_REWRITING_GPUMEMORY_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace graft {

/// Sets the memory space that `mapping` names in `options`, with the ways to
/// allocate and to copy there that suit the place of `op`.
Outcome readMemoryMapping(mlir::ArrayAttr mapping, mlir::Operation *op,
                          mlir::linalg::LinalgPromotionOptions &options,
                          const Target &target);

/// Refuses workgroup memory if the threads that would share it may each run
/// `op` on other data.
Outcome requireThreadsApart(mlir::Operation *op,
                            const mlir::linalg::LinalgPromotionOptions &options,
                            const Target &target);

/// Refuses a copy of `operand` in a GPU's memory that would bring threads to
/// write the same place.
Outcome requireNoRaceOn(mlir::OpOperand &operand,
                        const mlir::linalg::LinalgPromotionOptions &options,
                        const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_GPUMEMORY_H
