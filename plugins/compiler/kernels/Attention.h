// A contraction, a softmax over one of its loops, and a contraction over that
// loop, with any elementwise ops between them:
//
//   logit  = f(start + the sum over the depth of query * key)
//   weight = g(the softmax of the logits over the keys)
//   result = start + the sum over the keys of weight * value
//
// A kernel goes over the keys in tiles. It keeps the largest logit so far, m,
// and the sums of exp(logit - m) and of exp(logit - m) * value, which it scales
// down whenever m grows. Their quotient is the result. This online softmax
// needs a g that commutes with scaling. For any other, the kernel first finds m
// and the first sum, and then computes the logits again for the exact weights.

#ifndef GRAFT_KERNELS_ATTENTION_H
#define GRAFT_KERNELS_ATTENTION_H

#include "RowGroup.h"

namespace graft {

/// Its axes are those of the softmax, and then the depth and the features.
class Attention {
public:
  using Values = Kernel::Values;

  /// A value in the body of a contraction, and the map from the axes to that
  /// op's loops.
  struct Factor {
    mlir::linalg::LinalgOp op;
    mlir::AffineMap loops;
    mlir::Value value;

    mlir::Value emit(mlir::OpBuilder &builder, mlir::ValueRange point) const;
    unsigned getLoop(unsigned axis) const;
    /// May be dynamic.
    int64_t getExtent(unsigned axis) const;
  };

  /// `last` ends the softmax's RowGroup.
  static Result<Attention> around(mlir::linalg::LinalgOp last,
                                  const Target &target);

  /// In the order of their block.
  llvm::SmallVector<mlir::Operation *> getOps() const;
  llvm::SmallVector<mlir::OpFoldResult>
  emitSizes(mlir::OpBuilder &builder) const;

  /// Whether the softmax reads a buffer beside the scores, such as a mask.
  bool readsMask() const;

  /// All numbers below are of `type`. `dot` is the sum over the depth.
  mlir::Value emitLogit(mlir::OpBuilder &builder, const Values &point,
                        mlir::Value dot) const;
  /// Unless it `isOnline`: the weight, from the row's final m and first sum.
  mlir::Value emitWeight(mlir::OpBuilder &builder, const Values &point,
                         mlir::Value dot, mlir::Value largest,
                         mlir::Value total) const;
  /// What m starts from, so that a row that is wholly masked has sums of 0.
  mlir::Value emitLowest(mlir::OpBuilder &builder) const;
  /// If it `isOnline`: what the second sum takes for an exponential, or for a
  /// vector of them.
  mlir::Value emitScreened(mlir::OpBuilder &builder, mlir::Value power) const;
  /// If it `isOnline`: what the second sum is multiplied by in the end.
  mlir::Value emitNormalizer(mlir::OpBuilder &builder, mlir::Value total,
                             mlir::Value numKeys) const;
  /// Adds `sum` to the result, and runs what follows that.
  void emitFinish(mlir::OpBuilder &builder, const Values &point,
                  mlir::Value sum) const;

  /// The rows of the softmax: those that share their keys and values are the
  /// queries.
  llvm::SmallVector<unsigned> batch, queries;
  unsigned keys = 0, depth = 0, features = 0;
  Factor query, key, weight, value;
  /// f32, or f64 if any of the ops needs it.
  mlir::FloatType type;
  /// Whether g only rounds, and perhaps makes a NaN zero.
  bool isOnline = false, zeroesNaN = false;
  /// The narrowest type that such a g rounds to.
  mlir::FloatType weightType;

private:
  Outcome findContractions(const Target &target);
  Outcome findFactors(const Target &target);
  Outcome matchSoftmax(const Target &target);
  RowValues emitScore(const RowValues &row, mlir::OpBuilder &builder,
                      mlir::Value dot) const;

  RowGroup softmax;
  Kernel scores, result;
};

/// `number`, a float, as another float type.
mlir::Value convertFloat(mlir::OpBuilder &builder, mlir::Value number,
                         mlir::Type type);

} // namespace graft

#endif // GRAFT_KERNELS_ATTENTION_H
