#include "Support/Progress.h"

#include "llvm/Support/Process.h"

#include <condition_variable>
#include <mutex>
#include <unistd.h>

using namespace graft;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

static const Clock::time_point start = Clock::now();
static std::mutex mutex;
static bool isShown = false;

/// Replaces the line in one write. The cursor stays at its start, so that other
/// output overwrites it.
static void show(const std::string &line) {
  std::string text = "\r\x1b[K" + line + "\r";
  if (isShown || !line.empty())
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
  isShown = !line.empty();
}

ProgressLine::ProgressLine(std::string activity) {
  if (!llvm::sys::Process::StandardErrIsDisplayed() ||
      llvm::sys::Process::GetEnv("TERM") == "dumb")
    return;
  ticker = std::jthread(
      [activity = std::move(activity)](const std::stop_token &stop) {
        // A line that wraps could not be erased.
        constexpr size_t width = 60;
        std::condition_variable_any never;
        std::unique_lock lock(mutex);
        while (!never.wait_for(lock, stop, 200ms,
                               [&] { return stop.stop_requested(); }))
          if (auto seconds = (Clock::now() - start) / 1s; seconds >= 2)
            show(("[" + std::to_string(seconds) + " s] " + activity)
                     .substr(0, width));
        show("");
      });
}

void ProgressLine::erase() {
  std::scoped_lock lock(mutex);
  show("");
}
