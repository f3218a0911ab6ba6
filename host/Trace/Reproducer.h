// One file that fails as the run did.

#ifndef GRAFT_HOST_TRACE_REPRODUCER_H
#define GRAFT_HOST_TRACE_REPRODUCER_H

#include "Pipeline/StageAction.h"
#include "graft/Actions.h"

namespace graft {

class Reproducer {
public:
  /// `flags` go into every command. The file is also written on a crash.
  Reproducer(std::string path, std::vector<std::string> flags);
  ~Reproducer();

  /// Each keeps what is about to run, in place of what ran before.
  void prepare(const ScheduleAction::Facts &schedule);
  void prepare(const StageAction::Facts &stage);

  /// Writes what was prepared, unless an earlier failure has been written.
  void write();

private:
  std::string getCommand(mlir::MLIRContext *context,
                         llvm::StringRef flag) const;

  std::string path;
  std::vector<std::string> flags;
  std::string text;
  bool isWritten = false;
};

} // namespace graft

#endif // GRAFT_HOST_TRACE_REPRODUCER_H
