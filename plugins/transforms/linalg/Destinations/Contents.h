// Giving a tensor a new home: its sizes, and which of its elements matter.

#ifndef GRAFT_LINALG_DESTINATIONS_CONTENTS_H
#define GRAFT_LINALG_DESTINATIONS_CONTENTS_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {

/// Whether `op` provably writes every element of `init`.
bool writesEveryElement(mlir::linalg::LinalgOp op, mlir::OpOperand &init);

/// Refuses unless a memref can be in `space`, which may be null.
Outcome requireMemorySpace(mlir::Attribute space, const Target &target);

/// The sizes of a ranked `tensor`, from the operands of its op where they tell.
/// A size is an attribute exactly if the type has it static.
Target::Sizes reifySizes(mlir::OpBuilder &builder, mlir::Value tensor);

/// The dynamic ones among them.
llvm::SmallVector<mlir::Value> reifyDynamicSizes(mlir::OpBuilder &builder,
                                                 mlir::Value tensor);

/// Creates an op that sets each element of `destination`, a tensor or a buffer,
/// as `generate` does.
mlir::Operation *fillLike(mlir::OpBuilder &builder,
                          mlir::tensor::GenerateOp generate,
                          mlir::Value destination);

/// Creates an op that gives `destination` the padding of `pad`. It may also
/// write where the source belongs.
mlir::Operation *fillLike(mlir::OpBuilder &builder, mlir::tensor::PadOp pad,
                          mlir::Value destination);

/// Whether the type of `shaped` says that it has no elements.
bool hasNoElements(mlir::Value shaped);

} // namespace graft

#endif // GRAFT_LINALG_DESTINATIONS_CONTENTS_H
