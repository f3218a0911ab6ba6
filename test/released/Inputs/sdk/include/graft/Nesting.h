// Limits on nesting. MLIR recurses on it, and overflows the stack on too much.

#ifndef GRAFT_NESTING_H
#define GRAFT_NESTING_H

#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace graft {

/// Fails if MLIR text has more than 1,000 brackets open at once, and prints an
/// error at that place. Bytecode passes.
llvm::LogicalResult checkTextNesting(llvm::MemoryBufferRef source);

/// Fails, with an error, if an op lies more than 400 regions deep in `root`.
llvm::LogicalResult checkRegionNesting(mlir::Operation *root);

} // namespace graft

#endif // GRAFT_NESTING_H
