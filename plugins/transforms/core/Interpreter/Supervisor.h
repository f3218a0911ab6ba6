// Running each step under the interpreter's checks.

#ifndef GRAFT_CORE_INTERPRETER_SUPERVISOR_H
#define GRAFT_CORE_INTERPRETER_SUPERVISOR_H

#include "Interpreter/HandleTracker.h"
#include "Interpreter/ProxyOp.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"

#include <deque>

namespace graft {

class WalkGuard;

/// MLIR has no hook around a step, so this rewrites a private schedule.
///
/// In a sequence, a foreach or an alternative, a proxy takes each step's place
/// and runs it. The steps move, in order, to a second block of their region:
/// MLIR runs only the first, and keeps handles by region. Other ops may look at
/// the block that they run, so there a proxy only goes before each step, and
/// checks its handles.
class Supervisor {
public:
  explicit Supervisor(bool checksHandles) : checksHandles(checksHandles) {}

  /// Rewrites a named sequence, which is no valid IR afterwards.
  void attach(mlir::Operation *sequence);

  /// Whether the schedule failed only because an action handler ended it.
  bool wasStopped() const { return stopped; }

private:
  struct Step {
    mlir::Operation *op;
    llvm::SmallBitVector consumed;
    bool changesPayload;
    bool hasNoTwin;
  };

  void attach(mlir::Block &block);
  void insertCheckBefore(mlir::Operation *op, decltype(Proxy::run) run);
  void guardEnds(mlir::Block &block);
  void guardWalks(mlir::transform::NamedSequenceOp sequence);
  Outcome check(const Step &step, mlir::transform::TransformState &state);
  Outcome apply(const Step &step, mlir::transform::TransformState &state);
  Outcome applyAsAction(const Step &step,
                        mlir::transform::TransformState &state);
  Outcome run(const Step &step, mlir::transform::TransformState &state);

  bool checksHandles;
  bool stopped = false;
  HandleTracker handles;
  std::deque<Proxy> proxies;
  /// The innermost running step, and whether that is part of a matcher.
  mlir::Operation *current = nullptr;
  bool isMatching = false;
  /// Null unless the innermost running step is a foreach_match.
  WalkGuard *walk = nullptr;
};

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_SUPERVISOR_H
