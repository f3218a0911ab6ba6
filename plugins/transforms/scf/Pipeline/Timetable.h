// When each op of a pipelined loop runs.

#ifndef GRAFT_SCF_PIPELINE_TIMETABLE_H
#define GRAFT_SCF_PIPELINE_TIMETABLE_H

#include "graft/Analysis/LoopDependences.h"

namespace graft {

/// The largest interval or latency, so that sums of them cannot overflow.
inline constexpr int64_t maxCycles = std::numeric_limits<int32_t>::max();

/// A cycle for each op of a loop body. An op of iteration `i` runs at time
/// `i * interval + cycle`, and ops of one time run in the order of the body.
class Timetable {
public:
  using Stages = std::vector<std::pair<mlir::Operation *, unsigned>>;

  Timetable(mlir::scf::ForOp loop, int64_t interval);

  /// Makes each op wait for the values that it uses.
  void addOperands(llvm::function_ref<int64_t(mlir::Operation *)> getLatency);
  void add(Dependence dependence);

  /// Delays ops until none has to wait. Returns null, or else an op that a
  /// circle of waits delays without end.
  mlir::Operation *solve();

  int64_t getLastStage() const;
  /// The ops with their stages, in the order of the new body.
  Stages getStages() const;

private:
  /// The cycle of `to` is at least that of `from` plus `delay`.
  struct Wait {
    size_t from, to;
    int64_t delay;
  };

  std::optional<size_t> findDefiner(mlir::Value value) const;
  void addUse(mlir::Value value, size_t to);

  mlir::scf::ForOp loop;
  int64_t interval;
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::SmallVector<int64_t> cycles;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
  llvm::SmallVector<Wait> waits;
};

} // namespace graft

#endif // GRAFT_SCF_PIPELINE_TIMETABLE_H
