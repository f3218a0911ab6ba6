// What a long run shows on a terminal.

#ifndef GRAFT_HOST_SUPPORT_PROGRESS_H
#define GRAFT_HOST_SUPPORT_PROGRESS_H

#include <string>
#include <thread>

namespace graft {

/// While it lives, and once the process is 2 seconds old, a line names the
/// activity and the time so far. It does nothing unless standard error is a
/// terminal. It has a thread, so the process must not fork meanwhile.
class ProgressLine {
public:
  explicit ProgressLine(std::string activity);

  /// Clears the line for a message, until the next tick.
  static void erase();

private:
  std::jthread ticker;
};

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_PROGRESS_H
