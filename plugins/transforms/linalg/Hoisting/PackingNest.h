// The loops that compute all the values of a tensor.pad ahead of time:
//
//   for i                      packed = empty(trips of i, shape of the pad)
//     for j          ==>       for i
//       use(pad(a[i]))           if j runs: packed[i] = pad(a[i])
//                              for i
//                                for j
//                                  use(packed[i])
//
// The `if` is there only where j may not run and a[i] may not exist.

#ifndef GRAFT_LINALG_HOISTING_PACKINGNEST_H
#define GRAFT_LINALG_HOISTING_PACKINGNEST_H

#include "graft/Target.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {

/// What a pad is computed from, within some loops directly around it.
struct PadSources {
  /// Outermost first.
  llvm::SmallVector<mlir::scf::ForOp> loops;
  /// The ops in their bodies, with the pad.
  llvm::SetVector<mlir::Operation *> ops;
  /// The loops that the pad varies with.
  llvm::SmallPtrSet<mlir::Operation *, 4> packed;
  /// The other loops that must run for `ops` to be safe.
  llvm::SmallPtrSet<mlir::Operation *, 4> tested;

  /// The ops directly in `loop`, in order.
  llvm::SmallVector<mlir::Operation *> getOpsIn(mlir::scf::ForOp loop) const;
};

/// Refuses unless `pad` can be computed in front of `loops`. It may depend on
/// no value that they carry but `accumulator`, which may be null.
Result<PadSources> findPadSources(mlir::tensor::PadOp pad,
                                  llvm::ArrayRef<mlir::scf::ForOp> loops,
                                  mlir::Value accumulator,
                                  const Target &target);

struct PackingNest {
  /// The copy of the pad.
  mlir::tensor::PadOp pad;
  /// The outermost packing loop, or null.
  mlir::scf::ForOp loop;
  mlir::Value packed;
};

/// Creates the nest in front of the loops. A refusal leaves ops to roll back.
Result<PackingNest> buildPackingNest(mlir::RewriterBase &rewriter,
                                     mlir::tensor::PadOp pad,
                                     const PadSources &sources,
                                     llvm::ArrayRef<int64_t> transpose,
                                     const Target &target);

/// Creates, in front of `pad`, its value as a part of `packed`.
mlir::Value readPacked(mlir::RewriterBase &rewriter, mlir::tensor::PadOp pad,
                       const PadSources &sources, mlir::Value packed,
                       llvm::ArrayRef<int64_t> transpose);

} // namespace graft

#endif // GRAFT_LINALG_HOISTING_PACKINGNEST_H
