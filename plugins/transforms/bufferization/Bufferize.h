// One-Shot Bufferize, with the cases mended that it gets wrong on its own.

#ifndef GRAFT_BUFFERIZATION_BUFFERIZE_H
#define GRAFT_BUFFERIZATION_BUFFERIZE_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::bufferization {
struct OneShotBufferizationOptions;
} // namespace mlir::bufferization

namespace graft {

/// Bufferizes `root`. A failure emits an error, and may leave `root` invalid.
mlir::LogicalResult
bufferize(mlir::RewriterBase &rewriter, mlir::Operation *root,
          const mlir::bufferization::OneShotBufferizationOptions &options);

} // namespace graft

#endif // GRAFT_BUFFERIZATION_BUFFERIZE_H
