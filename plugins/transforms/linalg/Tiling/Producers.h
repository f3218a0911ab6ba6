// Computing a producer again, in whole or in part, where it is used.

#ifndef GRAFT_LINALG_TILING_PRODUCERS_H
#define GRAFT_LINALG_TILING_PRODUCERS_H

#include "graft/Target.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/TilingInterface.h"

namespace graft {

/// Whether a check passed, for a step that has another way if it did not.
bool holds(Outcome outcome);

/// Refuses unless a copy of `producer` just before any of `users` would give
/// the same results, and running it there, however often, changes nothing.
Outcome requireRecomputable(mlir::Operation *producer,
                            llvm::ArrayRef<mlir::Operation *> users,
                            const Target &target);

/// The part of a producer's result that one slice reads.
struct ProducerTile {
  /// Its one value has the rank of the result.
  mlir::TilingResult tiling;
  /// That value in the type of the slice.
  mlir::Value replacement;
};

/// Creates, just before `slice`, the ops that compute that part of `result`;
/// or nothing, if the producer cannot be tiled so. The ops slice `destination`
/// in place of the result's init, if it is not null. No older op is changed.
std::optional<ProducerTile> tileProducer(mlir::RewriterBase &rewriter,
                                         mlir::OpResult result,
                                         mlir::tensor::ExtractSliceOp slice,
                                         mlir::Value destination,
                                         const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_TILING_PRODUCERS_H
