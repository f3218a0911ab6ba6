// What happened in a run: its stages and steps, and its diagnostics.

#ifndef GRAFT_HOST_TRACE_EVENT_H
#define GRAFT_HOST_TRACE_EVENT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace graft {

/// A finished step or stage.
struct Event {
  enum class Status {
    Done,
    Empty,
    Partial,
    Suppressed,
    Refused,
    Failed,
    Stopped
  };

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
  /// How many ops a step said that it left as they were, and why the first.
  size_t numUntransformed = 0;
  std::string firstUntransformed;
  /// Of a step that only defines a param: its value, after a knob's name.
  std::string value;

  llvm::StringRef getStatusName() const;
  /// The sizes of a step's handles, as in `[1] -> [1, 2]`.
  std::string getSizes() const;
  /// Whether it shares a row with `previous`, the event just before it.
  bool foldsInto(const Event &previous) const;
};

/// One line, as --graft-trace prints it, for a row: an event, and those that
/// fold into it.
void printTraceLine(llvm::ArrayRef<Event> row, llvm::raw_ostream &os);

} // namespace graft

#endif // GRAFT_HOST_TRACE_EVENT_H
