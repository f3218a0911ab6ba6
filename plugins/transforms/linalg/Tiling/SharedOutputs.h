// How a fused producer can use the values that a loop carries.

#ifndef GRAFT_LINALG_TILING_SHAREDOUTPUTS_H
#define GRAFT_LINALG_TILING_SHAREDOUTPUTS_H

#include "Tiling/Producers.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace graft {

/// An argument of the loop around `slice` that can stand in for the init of
/// `result`, so that the tile needs no buffer of its own; or null.
mlir::Value findCarriedInit(mlir::OpResult result,
                            mlir::tensor::ExtractSliceOp slice);

/// Whether `shared`, an output of `loop`, is read only through slices that the
/// same iteration writes back, and these take each element exactly once.
bool isRewrittenWhole(mlir::scf::ForallOp loop, mlir::BlockArgument shared);

/// Replaces `loop` with one that has `init` as a last shared output.
mlir::scf::ForallOp
addSharedOutput(mlir::transform::TransformRewriter &rewriter,
                mlir::scf::ForallOp loop, mlir::Value init);

/// Makes `loop` yield the whole of `result` from `tile`, computed for `slice`,
/// and hands that to the users after the loop. Returns the loop that replaces
/// `loop`, or `loop` itself if there is no such user or the tiles do not make
/// up the result.
mlir::scf::ForallOp yieldProducer(mlir::transform::TransformRewriter &rewriter,
                                  mlir::scf::ForallOp loop,
                                  mlir::OpResult result,
                                  mlir::tensor::ExtractSliceOp slice,
                                  const ProducerTile &tile);

} // namespace graft

#endif // GRAFT_LINALG_TILING_SHAREDOUTPUTS_H
