// Keeps the walk of a foreach_match from reaching an op that is gone.

#ifndef GRAFT_CORE_INTERPRETER_WALKGUARD_H
#define GRAFT_CORE_INTERPRETER_WALKGUARD_H

#include "graft/Outcome.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"

namespace graft {

/// While an action runs, MLIR's walk points to the ops around the match, and to
/// the op that follows each of these and the match. This puts them in a spare
/// handle, from which MLIR drops each op that is erased or replaced.
class WalkGuard {
public:
  WalkGuard(mlir::transform::ForeachMatchOp dispatch,
            const mlir::transform::TransformState &state);

  /// Notes that the walk has come to `op`.
  void visit(mlir::Operation *op);

  /// Call these around an action. `spare` is an unused argument in its region.
  Outcome beginAction(mlir::BlockArgument spare,
                      mlir::transform::TransformState &state) const;
  Outcome endAction(mlir::BlockArgument spare,
                    const mlir::transform::TransformState &state) const;

private:
  /// Where the walk will go on. The op may be gone, so the rest is copied.
  struct Place {
    mlir::Operation *op;
    mlir::Block *block;
    mlir::Location location;
  };
  struct Level {
    Place current;
    std::optional<Place> next;
  };

  llvm::SmallVector<Place> getPending() const;

  mlir::Operation *dispatch;
  llvm::DenseSet<mlir::Operation *> roots;
  /// From the root down to the op that was visited last.
  llvm::SmallVector<Level> path;
};

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_WALKGUARD_H
