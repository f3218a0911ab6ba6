// The flags that look into a run: --graft-trace and its kin.

#ifndef GRAFT_HOST_TRACE_TRACER_H
#define GRAFT_HOST_TRACE_TRACER_H

#include "Trace/Event.h"
#include "Trace/Reproducer.h"

#include "llvm/Support/CommandLine.h"

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace graft {

struct TraceFlags {
  llvm::cl::opt<bool> trace{"graft-trace",
                            llvm::cl::desc("Print a line for each step")};
  llvm::cl::opt<bool> diff{"graft-diff",
                           llvm::cl::desc("Print what each step changed")};
  llvm::cl::opt<bool> verifyEach{
      "graft-verify-each",
      llvm::cl::desc("Verify the payload after each step")};
  llvm::cl::opt<uint64_t> stopAfter{
      "graft-stop-after", llvm::cl::value_desc("N"),
      llvm::cl::desc("Print the IR after step N of the trace")};
  llvm::cl::opt<std::string> reproducer{
      "graft-reproducer", llvm::cl::value_desc("file"),
      llvm::cl::desc("On failure, write one file that fails in the same way")};
  llvm::cl::opt<std::string> report{
      "graft-report", llvm::cl::value_desc("file.html"),
      llvm::cl::desc("Write a page with the stages, steps, times and diffs")};

  bool stops() const { return stopAfter.getNumOccurrences() != 0; }
};

/// Handles the actions of the interpreter and of a config's stages.
class Tracer {
public:
  /// `pluginFlags` load the plugins that a reproducer may need.
  Tracer(const TraceFlags &flags, std::vector<std::string> pluginFlags);

  /// Does nothing unless a flag asks for something.
  void attach(mlir::MLIRContext *context);

  /// Writes the report and the reproducer, if they are wanted.
  llvm::LogicalResult finish(llvm::StringRef title, bool hasFailed);

  /// Writes the report again, if it is wanted, with the profile of a run.
  llvm::LogicalResult addProfile(llvm::StringRef title,
                                 const llvm::json::Value &profile) const;

private:
  using Work = llvm::function_ref<void()>;

  void handle(StepAction::Facts &step, Work work);
  void handle(ScheduleAction::Facts &schedule, Work work);
  void handle(StageAction::Facts &stage, Work work);

  /// Does `work` as the innermost event, and times it. If `root` is not null,
  /// also finds what it changes there.
  void measure(Event &event, Work work, mlir::Operation *root,
               llvm::ArrayRef<mlir::Operation *> targets);
  /// Prints and keeps an event, for which `slot` was set aside.
  void publish(Event event, size_t slot);
  size_t reserveSlot();
  void flushRow();
  bool isPastStop() const {
    return flags.stops() && numSteps >= flags.stopAfter;
  }

  const TraceFlags &flags;
  std::optional<Reproducer> reproducer;
  std::vector<Event> events;
  std::vector<Event *> running;
  /// The steps of a line of the trace into which more may fold.
  std::vector<Event> row;
  std::string otherDiagnostics;
  size_t numSteps = 0;
  /// How many of the running steps suppress the failures of those in them.
  size_t numSuppressing = 0;
  size_t printedBytes = 0;
  /// The time spent on tracing, which no event's time includes.
  double overhead = 0;
  bool hasSkipped = false;
  bool hasSchedule = false;
};

} // namespace graft

#endif // GRAFT_HOST_TRACE_TRACER_H
