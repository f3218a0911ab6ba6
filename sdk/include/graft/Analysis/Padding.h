// The constant of a tensor.pad, which may lie in the pad's own body.

#ifndef GRAFT_ANALYSIS_PADDING_H
#define GRAFT_ANALYSIS_PADDING_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {

/// The constant padding of `pad` as a value for use outside it, or null.
mlir::Value materializePadding(mlir::OpBuilder &builder,
                               mlir::tensor::PadOp pad);

/// Calls `tile`. If `op` is a pad, its constant lies in front of it meanwhile:
/// MLIR's tiling uses that outside a copy of the body, which it then erases.
void withPaddingOutside(mlir::OpBuilder &builder, mlir::Operation *op,
                        llvm::function_ref<void()> tile);

} // namespace graft

#endif // GRAFT_ANALYSIS_PADDING_H
