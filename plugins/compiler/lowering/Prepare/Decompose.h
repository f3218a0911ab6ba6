// What the files of graft-decompose share, and what it tells later passes.

#ifndef GRAFT_LOWERING_PREPARE_DECOMPOSE_H
#define GRAFT_LOWERING_PREPARE_DECOMPOSE_H

#include "llvm/Support/LogicalResult.h"

namespace mlir {
class ModuleOp;
class Operation;
class RewriterBase;
} // namespace mlir

namespace graft {

/// Marks an scf.for whose iterations are independent.
inline constexpr char parallelAttrName[] = "graft.parallel";

/// Replaces the slices, reshapes, pads and concatenations in `root` that are
/// known to move no element.
void bypassEmptyTensors(mlir::RewriterBase &rewriter, mlir::Operation *root);

/// Puts the mutable `ml_program` globals of `module` into buffers. Fails, with
/// an error, for one that no buffer can hold.
llvm::LogicalResult lowerState(mlir::RewriterBase &rewriter,
                               mlir::ModuleOp module);

} // namespace graft

#endif // GRAFT_LOWERING_PREPARE_DECOMPOSE_H
