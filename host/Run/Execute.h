// One call on a device, kept apart from the tool so that it may crash.

#ifndef GRAFT_HOST_RUN_EXECUTE_H
#define GRAFT_HOST_RUN_EXECUTE_H

#include "Run/Devices.h"

namespace graft {

class Profile;

inline constexpr size_t maxTimedRuns = 100'000;

struct ExecuteOptions {
  /// The seconds that one run may take; 0 for no limit.
  double timeout = 0;
  bool isTimed = false;
  /// How many runs to time, up to `maxTimedRuns`; 0 for as many as fit in
  /// `timedSeconds`.
  unsigned repeats = 0;
  double timedSeconds = 1;
  /// Takes the kernels' times of each run but the first.
  Profile *profile = nullptr;
};

struct Observation {
  enum class Status { Ran, NotLoaded, Faulted, TimedOut };

  Status status = Status::NotLoaded;
  /// As the first run left them.
  std::vector<Array> operands;
  /// Of the timed runs, sorted.
  std::vector<double> seconds;

  bool hasRun() const { return status == Status::Ran; }
};

/// Runs `call` on copies of its operands. Reports what goes wrong.
Observation execute(const OpenDevice &device, const Call &call,
                    const ExecuteOptions &options);

} // namespace graft

#endif // GRAFT_HOST_RUN_EXECUTE_H
