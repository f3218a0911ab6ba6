// Recognizing contractions and reductions by their structure, whatever the op
// is called. A match proves that the op may be computed as that form says.

#ifndef GRAFT_ANALYSIS_CLASSIFY_H
#define GRAFT_ANALYSIS_CLASSIFY_H

#include "graft/Analysis/Alias.h"
#include "graft/Analysis/Combiners.h"

namespace graft {

/// The loops whose iterations write different elements of every init, in the
/// order of the first init's dimensions. Being declared parallel is not enough.
llvm::SmallVector<unsigned> getParallelLoops(mlir::linalg::LinalgOp op);

/// The other loops, in their own order.
llvm::SmallVector<unsigned> getSequentialLoops(mlir::linalg::LinalgOp op);

/// The loops that `value`, in or above the body of `op`, varies with.
llvm::SmallBitVector getLoopsOf(mlir::linalg::LinalgOp op, mlir::Value value);

/// The product of the static extents of `loops`, or ShapedType::kDynamic.
int64_t getStaticExtent(mlir::linalg::LinalgOp op,
                        llvm::ArrayRef<unsigned> loops);

/// The memrefs that the body of `op` reads by itself, as a gather does; nothing
/// if it has any other effect.
std::optional<llvm::SmallVector<mlir::Value>>
getReadsOfBody(mlir::linalg::LinalgOp op);

/// Those, and the inputs that are memrefs.
std::optional<llvm::SmallVector<mlir::Value>>
getReadsOfInputs(mlir::linalg::LinalgOp op);

/// Whether each point of the parallel loops has one element of each init to
/// itself, which a register can hold through the sequential loops.
bool canAccumulateInRegisters(mlir::linalg::LinalgOp op,
                              ArgumentAliasing arguments);

/// The combiner of each init, for an op whose inits can be computed in parts,
/// in any order. Refuses any other.
Result<llvm::SmallVector<Combiner>> matchReduction(mlir::linalg::LinalgOp op,
                                                   ArgumentAliasing arguments,
                                                   const Target &target);

/// A body that adds `left * right` to its one init. A factor is any computation
/// on the inputs, such as a cast or the subtraction of a zero point, and the
/// inputs may have any maps. So a convolution is one, with the window in its
/// depth.
///
/// Each list of loops, outermost first, counts as one row-major index. A list
/// may be empty, which is an extent of 1.
struct Contraction {
  /// Values in or above the body, of the init's element type. `left` does not
  /// vary with `columns`, nor `right` with `rows`. They are chosen so that the
  /// init's last dimension is not among the rows.
  mlir::Value left, right;
  /// The loops that BLAS calls batch, M, N and K.
  llvm::SmallVector<unsigned> batch, rows, columns, depth;
};

Result<Contraction> matchContraction(mlir::linalg::LinalgOp op,
                                     ArgumentAliasing arguments,
                                     const Target &target);

/// `c += op(a) * op(b)`, as in BLAS: three matrices of one element type, each a
/// memref with contiguous rows, of which `c` overlaps neither of the others.
struct Gemm {
  mlir::Value a, b, c;
  bool transposesA = false, transposesB = false;
};

/// Refuses unless a call of such a routine can take the place of `op`.
Result<Gemm> matchGemm(mlir::linalg::LinalgOp op, ArgumentAliasing arguments,
                       const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_CLASSIFY_H
