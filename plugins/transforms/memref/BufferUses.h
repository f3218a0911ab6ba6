// What becomes of a buffer: the uses of it and of its views.

#ifndef GRAFT_MEMREF_BUFFERUSES_H
#define GRAFT_MEMREF_BUFFERUSES_H

#include "mlir/IR/Operation.h"

namespace graft {

/// Whether the first result of the user is a view of the used memref.
bool makesView(mlir::OpOperand &use);

struct BufferUses {
  explicit BufferUses(mlir::Value buffer);

  /// The ops that make a view of the buffer, or of such a view.
  llvm::SmallVector<mlir::Operation *> views;
  /// The uses through which elements may be read.
  llvm::SmallVector<mlir::OpOperand *> reads;
  /// The uses after which the buffer may go by a name that is not followed: it
  /// is yielded, stored, selected, or returned by a call.
  llvm::SmallVector<mlir::OpOperand *> escapes;
};

} // namespace graft

#endif // GRAFT_MEMREF_BUFFERUSES_H
