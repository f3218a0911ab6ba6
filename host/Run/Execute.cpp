#include "Run/Execute.h"

#include "Run/Profile.h"
#include "Support/Isolation.h"
#include "Support/Progress.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace mlir;
using namespace graft;
using Status = Observation::Status;

constexpr size_t minTimedRuns = 3;

namespace {
/// What the child tells its parent, in memory that they share.
struct Progress {
  Status status = Status::NotLoaded;
  size_t numTimed = 0;
  std::array<double, maxTimedRuns> seconds;
};
} // namespace

static FailureOr<std::vector<Array>> cloneAll(ArrayRef<Array> arrays) {
  std::vector<Array> copies;
  for (const Array &array : arrays) {
    FailureOr<Array> copy = array.clone();
    if (failed(copy))
      return failure();
    copies.push_back(*copy);
  }
  return copies;
}

/// Warms up for a tenth of the time, counting the run before, and then times.
static LogicalResult timeRuns(function_ref<FailureOr<double>()> run,
                              double warmSeconds, const ExecuteOptions &options,
                              Progress &progress) {
  auto start = std::chrono::steady_clock::now();
  auto isBefore = [&](double seconds) {
    return std::chrono::steady_clock::now() - start <
           std::chrono::duration<double>(seconds);
  };
  while (isBefore(options.timedSeconds / 10 - warmSeconds))
    if (failed(run()))
      return failure();

  start = std::chrono::steady_clock::now();
  size_t &count = progress.numTimed;
  while (options.repeats
             ? count < options.repeats
             : count < minTimedRuns ||
                   (count < maxTimedRuns && isBefore(options.timedSeconds))) {
    FailureOr<double> seconds = run();
    if (failed(seconds))
      return failure();
    progress.seconds[count++] = *seconds;
  }
  return success();
}

/// The child's part. Leaves the first run's operands in `outputs`.
static LogicalResult loadAndRun(const OpenDevice &device, Call call,
                                const ExecuteOptions &options,
                                ArrayRef<Array> outputs, Progress &progress) {
  FailureOr<std::vector<Array>> operands = cloneAll(call.operands);
  if (failed(operands))
    return failure();
  call.operands = *operands;
  std::optional<ProgressLine> loading("compiling for the device '" +
                                      device.name + "'");
  Loaded execution = device.instance->load(call);
  loading.reset();
  if (failed(execution))
    return failure();

  progress.status = Status::Faulted;
  auto run = [&] {
    limitTime(options.timeout);
    FailureOr<double> seconds = (*execution)->run();
    limitTime(0);
    return seconds;
  };
  FailureOr<double> first = run();
  if (failed(first) || failed((*execution)->fetch()))
    return failure();
  for (auto [operand, output] : llvm::zip(*operands, outputs))
    llvm::copy(operand.getBytes(), output.getBytes().begin());
  auto runAgain = [&] {
    FailureOr<double> seconds = run();
    if (succeeded(seconds) && options.profile)
      options.profile->addRun((*execution)->getProfile(), *seconds);
    return seconds;
  };
  if (options.isTimed && failed(timeRuns(runAgain, *first, options, progress)))
    return failure();
  progress.status = Status::Ran;
  return success();
}

Observation graft::execute(const OpenDevice &device, const Call &call,
                           const ExecuteOptions &options) {
  FailureOr<std::vector<Array>> outputs = cloneAll(call.operands);
  if (failed(outputs))
    return {};
  Shared<Progress> shared;
  Progress &progress = *shared;
  Ending ending = runIsolated([&] {
    return failed(loadAndRun(device, call, options, *outputs, progress));
  });
  if (ending.isTimeout())
    (void)reportError(llvm::formatv(
        "'{0}' was stopped on the device '{1}' after {2} s, its --timeout",
        call.function, device.name, llvm::format("%g", options.timeout)));
  else if (ending.signal)
    (void)reportError(
        "'" + call.function + "' crashed " +
        (progress.status == Status::NotLoaded ? "while it was loaded on"
                                              : "on") +
        " the device '" + device.name + "': " + strsignal(ending.signal));
  if (ending.signal && progress.status != Status::NotLoaded)
    progress.status = ending.isTimeout() ? Status::TimedOut : Status::Faulted;

  std::vector<double> seconds(progress.seconds.begin(),
                              progress.seconds.begin() + progress.numTimed);
  llvm::sort(seconds);
  return {progress.status, std::move(*outputs), std::move(seconds)};
}
