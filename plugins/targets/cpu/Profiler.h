// The counters of a module's marked kernels, for code that runs in this
// process.

#ifndef GRAFT_CPU_PROFILER_H
#define GRAFT_CPU_PROFILER_H

#include "Runtime/Profile.h"
#include "graft/Profile.h"

#include "mlir/IR/BuiltinOps.h"

#include <deque>

namespace graft {

class Profiler {
public:
  /// Gives each mark in `module`, which is in the LLVM dialect, its counters.
  void attach(mlir::ModuleOp module);

  void reset();
  /// The sums since the last reset.
  std::vector<KernelTime> read() const;

private:
  struct Site {
    mlir::StringAttr name;
    mlir::Location location;
    CpuCounters counters;
  };
  /// The code holds their addresses.
  std::deque<Site> sites;
};

} // namespace graft

#endif // GRAFT_CPU_PROFILER_H
