// Replacing an op with one of its blocks.

#ifndef GRAFT_SCF_INLINING_H
#define GRAFT_SCF_INLINING_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace graft {

/// Replaces the op around `block` with the ops of `block`, run on `arguments`.
/// The operands of the terminator replace the op's results.
void replaceWithBlock(mlir::RewriterBase &rewriter, mlir::Block *block,
                      mlir::ValueRange arguments = {});

/// Replaces an scf.for or affine.for that runs once, at `counter`, with its
/// body.
void inlineBody(mlir::RewriterBase &rewriter, mlir::LoopLikeOpInterface loop,
                mlir::Value counter);

} // namespace graft

#endif // GRAFT_SCF_INLINING_H
