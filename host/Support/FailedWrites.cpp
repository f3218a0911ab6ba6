#include "Support/FailedWrites.h"

#include "graft/Report.h"

#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <unistd.h>

using namespace llvm;

/// writeFiles blocks the signal, and nobody will read this if
/// the pipe was standard error, so it was standard output.
static void exitOnClosedPipe(int /*signal*/) {
  constexpr StringRef message =
      "error: cannot write standard output: Broken pipe\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(EXIT_FAILURE);
}

static void checkStandardOutput() {
  outs().flush();
  if (!outs().has_error())
    return;
  std::ignore = graft::reportError("cannot write standard output: " +
                                   outs().error().message());
  _exit(EXIT_FAILURE);
}

void graft::reportFailedWrites() {
  // Blocked, since LLVM's tools handle even a signal that was ignored.
  sigset_t tooLarge;
  sigemptyset(&tooLarge);
  sigaddset(&tooLarge, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &tooLarge, nullptr);
  std::ignore = std::signal(SIGPIPE, exitOnClosedPipe);
  // Streams that exist by now are destroyed after the check.
  outs().flush();
  errs().flush();
  std::ignore = std::atexit(checkStandardOutput);
}
