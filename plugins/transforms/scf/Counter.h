// The counter of an scf.for, whatever its width and signedness.

#ifndef GRAFT_SCF_COUNTER_H
#define GRAFT_SCF_COUNTER_H

#include "graft/Target.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/DynamicAPInt.h"

namespace graft {

/// What is known about a counter, as integers that do not wrap.
struct Counter {
  using Int = llvm::DynamicAPInt;

  /// Refuses a step that is known not to be positive.
  static Result<Counter> read(mlir::scf::ForOp loop, const Target &target);

  unsigned width;
  bool isUnsigned;
  /// Each is there if it is a constant.
  std::optional<Int> lower, upper, step;

  /// Saturates at the largest int64_t.
  std::optional<int64_t> getTripCount() const;
  /// Whether a signed integer of the counter's width can hold `value`.
  bool fitsSigned(const Int &value) const;
};

/// Refuses an op that is neither an scf.for nor an affine.for.
Outcome requireForLoop(mlir::Operation *op, const Target &target);

/// A constant of an integer or index `type`, from the low bits of `value`.
mlir::Value buildConstant(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Type type, uint64_t value);

/// Whether the lower bound is provably at most the upper, or with `strictly`
/// below it.
bool hasOrderedBounds(mlir::scf::ForOp loop, const Counter &counter,
                      bool strictly);

/// The upper bound, raised to the lower one. Their difference is then exact as
/// an unsigned number.
mlir::Value buildClampedUpperBound(mlir::OpBuilder &builder,
                                   mlir::scf::ForOp loop,
                                   const Counter &counter);

/// Makes a counter of fewer than 64 bits a signed i64. The body gets the old
/// one from the returned op, its first.
mlir::Operation *widenCounter(mlir::RewriterBase &rewriter,
                              mlir::scf::ForOp loop);

/// Ends `loop` at `point`, and returns a copy after it that starts there.
mlir::scf::ForOp splitOffTail(mlir::RewriterBase &rewriter,
                              mlir::scf::ForOp loop, mlir::Value point);

/// Refuses if `copies` of the body of `loop` would be unreasonably many ops.
Outcome checkCopiesWithinLimit(mlir::Operation *loop, int64_t copies,
                               const Target &target);

} // namespace graft

#endif // GRAFT_SCF_COUNTER_H
