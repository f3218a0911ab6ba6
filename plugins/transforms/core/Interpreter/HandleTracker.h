// Which handles may no longer be used.

#ifndef GRAFT_CORE_INTERPRETER_HANDLETRACKER_H
#define GRAFT_CORE_INTERPRETER_HANDLETRACKER_H

#include "graft/Outcome.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace graft {

/// The ops, values or params that `handle` holds.
llvm::SmallVector<mlir::transform::MappedValue>
getMapped(mlir::Value handle, const mlir::transform::TransformState &state);

/// Finds the mistakes that MLIR's expensive checks find. MLIR compares every
/// tracked op with every consumed one; this walks the consumed ops and asks for
/// the handles of each, which takes time linear in what is consumed.
class HandleTracker {
public:
  /// Checks the operands of `step`, which is about to run, and invalidates all
  /// that it consumes. `consumed` has a bit for each operand.
  Outcome admit(mlir::Operation *step, const llvm::SmallBitVector &consumed,
                const mlir::transform::TransformState &state);

  /// Fails if `terminator` yields a handle that a step consumed.
  Outcome admitYield(mlir::Operation *terminator) const;

  /// Makes `handles` valid again, since they are being defined anew.
  void revive(mlir::ValueRange handles);

  bool isValid(mlir::Value handle) const { return !causes.contains(handle); }

private:
  /// Payload entities are kept as locations, since they may be erased.
  struct Cause {
    mlir::OpOperand *consumer;
    mlir::LocationAttr ancestor, nested;
    /// The value that the invalid handle points to, and the consumed one.
    mlir::LocationAttr value, consumedValue;
  };

  void invalidateUnder(mlir::Operation *ancestor, Cause cause,
                       const mlir::transform::TransformState &state,
                       llvm::DenseSet<mlir::Operation *> &walked);
  void invalidate(mlir::OpOperand &consumer,
                  const mlir::transform::TransformState &state);
  Outcome reportUse(mlir::Operation *user, mlir::Value handle) const;

  llvm::DenseMap<mlir::Value, Cause> causes;
  /// The handles that were consumed themselves, and have no payload any more.
  llvm::DenseSet<mlir::Value> spent;
};

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_HANDLETRACKER_H
