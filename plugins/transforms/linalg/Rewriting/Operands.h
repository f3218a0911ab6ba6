// The shapes of a structured op's operands, and copies of them.

#ifndef GRAFT_LINALG_REWRITING_OPERANDS_H
#define GRAFT_LINALG_REWRITING_OPERANDS_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// Refuses an op on buffers.
Outcome requireTensors(mlir::linalg::LinalgOp op, const Target &target);

/// The extent of each loop, which is static if any operand shows it.
llvm::SmallVector<int64_t> getKnownLoopExtents(mlir::linalg::LinalgOp op);

/// `tensor`, or a cast of it if it has another type.
mlir::Value castTensor(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value tensor, mlir::Type type);

/// Casts a tensor operand of a destination-style op, so that its dynamic
/// extents become those of `shape`. A result takes the type of its init.
void refineShape(mlir::RewriterBase &rewriter, mlir::OpOperand &operand,
                 llvm::ArrayRef<int64_t> shape);

/// An empty tensor or a new buffer, as `model` is, and of its element type.
mlir::Value createScratch(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Value model,
                          llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// A copy of a tensor or buffer, whose dimension `i` is `order[i]` of `source`.
mlir::Value createTransposed(mlir::OpBuilder &builder, mlir::Location loc,
                             mlir::Value source, llvm::ArrayRef<int64_t> order);

/// Creates `value` as padding of `type`; or poison, if no op gives such a
/// constant.
mlir::Value createPadding(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Type type, mlir::Attribute value);

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_OPERANDS_H
