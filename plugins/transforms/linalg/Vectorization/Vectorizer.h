// MLIR's vectorizer, with the checks and repairs that it needs.

#ifndef GRAFT_LINALG_VECTORIZATION_VECTORIZER_H
#define GRAFT_LINALG_VECTORIZATION_VECTORIZER_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {

struct VectorOptions {
  /// Positive. If there are none, the op's static shape stands in.
  llvm::SmallVector<int64_t> sizes;
  /// One flag for each size.
  llvm::SmallVector<bool> scalable;
  bool extractsAnyRank = false;
  bool flattensDepthwise = false;
  bool assumesExactSizes = false;
  bool createsContraction = false;
};

/// Replaces `op` with vector ops, or refuses and leaves it. `target` words the
/// refusal; it is `op` or an ancestor.
Outcome vectorize(mlir::RewriterBase &rewriter, mlir::Operation *op,
                  const VectorOptions &options, const Target &target);

/// The values that replace an op's results.
using Replacements = llvm::SmallVector<mlir::Value>;

/// The parts of vectorize() for each kind of op. They leave `op` as it is, and
/// may leave new ops behind when they refuse.
Result<Replacements> buildVectorForm(mlir::RewriterBase &rewriter,
                                     mlir::linalg::LinalgOp op,
                                     const VectorOptions &options,
                                     const Target &target);
Result<Replacements> buildVectorForm(mlir::RewriterBase &rewriter,
                                     mlir::tensor::InsertSliceOp op,
                                     const VectorOptions &options,
                                     const Target &target);
Result<Replacements> buildVectorForm(mlir::RewriterBase &rewriter,
                                     mlir::tensor::PadOp op,
                                     const VectorOptions &options,
                                     const Target &target);

/// Calls MLIR's vectorizer, with no check of its own.
Result<Replacements> callVectorizer(mlir::RewriterBase &rewriter,
                                    mlir::Operation *op,
                                    const VectorOptions &options,
                                    const Target &target);

/// Rewrites the body of `op`, a scratch copy, into an equivalent one that
/// MLIR's vectorizer gets right. Fails on an `affine.apply` with no arithmetic
/// form.
mlir::LogicalResult prepareBody(mlir::RewriterBase &rewriter,
                                mlir::linalg::LinalgOp op,
                                const VectorOptions &options);

/// Refuses unless there are no sizes and `shape` is static, or there is one
/// size for each of its dimensions, which a refusal calls `what`.
Outcome requireSizesFor(llvm::ArrayRef<int64_t> shape, llvm::StringRef what,
                        const VectorOptions &options, const Target &target);

/// Refuses if dimension `dim` of `shaped` provably does not fit the vector size
/// at `position`.
Outcome requireExtentFits(mlir::Value shaped, unsigned dim, unsigned position,
                          const VectorOptions &options, const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_VECTORIZATION_VECTORIZER_H
