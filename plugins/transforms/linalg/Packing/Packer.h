// Data tiling: each packed loop becomes a loop over tiles and, after all the
// old loops, a loop within a tile.
//
//   a[i, k]  with sizes [0, 4]  becomes  a[i, k floordiv 4, k mod 4]
//
// MLIR's linalg::pack builds the same IR, but always pads with zeros, packs
// only one side of a diagonal, and leaves `linalg.index` counting tiles.

#ifndef GRAFT_LINALG_PACKING_PACKER_H
#define GRAFT_LINALG_PACKING_PACKER_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace graft {

/// Refuses unless `op` keeps its meaning when its loops are put in `order`, and
/// those of `packed` get inner loops after them.
Outcome requirePackable(mlir::linalg::LinalgOp op,
                        llvm::ArrayRef<int64_t> order,
                        llvm::ArrayRef<int64_t> packed, const Target &target);

/// The loops whose size is not zero.
Target::Ints getPackedLoops(llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// Replaces `op` with packs, a generic and unpacks. `sizes` has one entry for
/// each loop. Partial tiles are filled with neutral values; if there are none,
/// the body skips the padding.
mlir::linalg::GenericOp packLoops(mlir::RewriterBase &rewriter,
                                  mlir::linalg::LinalgOp op,
                                  llvm::ArrayRef<mlir::OpFoldResult> sizes,
                                  const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_PACKING_PACKER_H
