// What the files of graft-decompose share, and what it tells later passes.

#ifndef GRAFT_LOWERING_PREPARE_DECOMPOSE_H
#define GRAFT_LOWERING_PREPARE_DECOMPOSE_H

namespace mlir {
class Operation;
class RewriterBase;
} // namespace mlir

namespace graft {

/// Marks an scf.for whose iterations are independent.
inline constexpr char parallelAttrName[] = "graft.parallel";

/// Replaces the slices, reshapes and concatenations in `root` that are known to
/// move no element.
void bypassEmptyTensors(mlir::RewriterBase &rewriter, mlir::Operation *root);

} // namespace graft

#endif // GRAFT_LOWERING_PREPARE_DECOMPOSE_H
