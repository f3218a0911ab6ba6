// What happened in a run: its stages and steps, and its diagnostics.

#ifndef GRAFT_HOST_TRACE_JOURNAL_H
#define GRAFT_HOST_TRACE_JOURNAL_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace graft {

/// A finished step or stage.
struct Event {
  enum class Status { Done, Empty, Suppressed, Refused, Failed, Stopped };

  /// Steps count from 1, in the order in which they end. A stage has 0.
  size_t number = 0;
  /// How many steps and stages lie around it.
  size_t depth = 0;
  std::string name;
  std::string location;
  llvm::SmallVector<size_t> operandSizes, resultSizes;
  double milliseconds = 0;
  Status status = Status::Done;
  bool hasNoTwin = false;
  /// The text of a refusal, and of the diagnostics that it emitted.
  std::string refusal, diagnostics;
  std::string diff;
};

/// One line for `event`, as --graft-trace prints it.
void printTraceLine(const Event &event, llvm::raw_ostream &os);

/// Writes the page of --graft-report. `events` are in the order of their
/// starts.
llvm::LogicalResult writeReport(const std::string &path, llvm::StringRef title,
                                const std::vector<Event> &events,
                                llvm::StringRef otherDiagnostics);

} // namespace graft

#endif // GRAFT_HOST_TRACE_JOURNAL_H
