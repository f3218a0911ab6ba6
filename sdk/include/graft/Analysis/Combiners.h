// How the body of a structured op accumulates into its inits.

#ifndef GRAFT_ANALYSIS_COMBINERS_H
#define GRAFT_ANALYSIS_COMBINERS_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// The last op of a body that yields `op(accumulator, contribution)`, in either
/// order. Nothing else uses the accumulator or the op's result, and the
/// contribution depends on no accumulator.
struct Combiner {
  mlir::Operation *op;
  /// An operand of `op`. Its value may be defined outside the body.
  mlir::OpOperand *contribution;
};

/// The combiner for the init at `index` among the inits, if the body has one.
std::optional<Combiner> findCombiner(mlir::linalg::LinalgOp op, unsigned index);

/// The value that leaves the other operand of `combiner` unchanged. Null unless
/// `combiner` is known to be associative and commutative, up to rounding. For a
/// complex type it is an ArrayAttr, as `complex.constant` takes.
mlir::Attribute getNeutralElement(mlir::Operation *combiner);

/// Creates the constant of getNeutralElement, which must not be null.
mlir::Value createNeutralElement(mlir::OpBuilder &builder, mlir::Location loc,
                                 mlir::Operation *combiner);

/// The combiner for the init at `index`, with a neutral element: what it takes
/// to compute parts of a reduction apart and merge them. Refuses otherwise.
Result<Combiner> requireAssociativeCombiner(mlir::linalg::LinalgOp op,
                                            unsigned index,
                                            const Target &target);

/// Whether the init at `index` ends with the same value, up to rounding, in
/// whatever order the iterations update it. This asks less than an associative
/// combiner: `accumulator - x` and `accumulator + x + y` qualify.
bool isOrderIndependent(mlir::linalg::LinalgOp op, unsigned index);

/// Whether the value yielded for the init at `index` depends on the current
/// value of any init.
bool readsAccumulator(mlir::linalg::LinalgOp op, unsigned index);

/// Whether the body of its owner, a Linalg op, uses the element of `operand`.
/// MLIR denies that for the init of any `linalg.map`.
bool isElementUsed(mlir::OpOperand *operand);

/// Replaces a `linalg.map` that uses the element of its init with a generic,
/// for MLIR's analyses and lowerings to see that. Gives the new op, or else
/// `op`.
mlir::Operation *exposeInitRead(mlir::RewriterBase &rewriter,
                                mlir::Operation *op);

} // namespace graft

#endif // GRAFT_ANALYSIS_COMBINERS_H
