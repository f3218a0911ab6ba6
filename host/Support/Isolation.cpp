#include "Support/Isolation.h"

#include "graft/Inputs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace graft;

bool Ending::isTimeout() const { return signal == SIGALRM; }

static void flushOutput() {
  llvm::outs().flush();
  std::fflush(nullptr);
}

/// Room for thousands of paths. Only what is used takes memory.
constexpr size_t maxInputBytes = 4 << 20;

/// Each path ends with a 0, and so does the list.
static void writeInputs(char *memory) {
  size_t size = 0;
  for (const std::string &path : getRecordedInputs())
    if (!path.empty() && size + path.size() + 2 <= maxInputBytes)
      size += path.copy(memory + size, path.size()) + 1;
}

static void readInputs(const char *memory) {
  for (llvm::StringRef path = memory; !path.empty(); path = path.end() + 1)
    recordInput(path);
}

Ending graft::runIsolated(llvm::function_ref<int()> work, bool isQuiet) {
  flushOutput();
  // If whoever started the tool ignores this, a child leaves no exit status.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  std::shared_ptr<void> inputs = allocateShared(maxInputBytes);
  pid_t parent = getpid(), child = fork();
  if (child < 0)
    llvm::reportFatalUsageError("cannot start a process: " +
                                llvm::Twine(llvm::sys::StrError()));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
      _exit(EXIT_FAILURE);
    llvm::sys::unregisterHandlers();
    llvm::sys::Process::PreventCoreFiles();
    if (isQuiet) {
      int null = open("/dev/null", O_WRONLY);
      dup2(null, STDOUT_FILENO);
      dup2(null, STDERR_FILENO);
    }
    int status = work();
    writeInputs(static_cast<char *>(inputs.get()));
    flushOutput();
    _exit(status);
  }
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  readInputs(static_cast<char *>(inputs.get()));
  if (!WIFSIGNALED(status))
    return {WEXITSTATUS(status), 0};
  if (llvm::is_contained({SIGHUP, SIGINT, SIGTERM}, WTERMSIG(status)))
    std::ignore = std::raise(WTERMSIG(status));
  return {0, WTERMSIG(status)};
}

void graft::divertOutput(bool isDiverted, llvm::function_ref<void()> work) {
  int original = isDiverted ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
  if (original < 0)
    return work();
  flushOutput();
  dup2(STDERR_FILENO, STDOUT_FILENO);
  work();
  flushOutput();
  dup2(original, STDOUT_FILENO);
  close(original);
}

std::shared_ptr<void> graft::allocateShared(size_t size) {
  void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    llvm::report_bad_alloc_error("cannot share memory with a process");
  return {memory, [size](void *start) { munmap(start, size); }};
}

void graft::limitTime(double seconds) {
  // Whoever started the tool may have ignored or blocked the signal.
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  std::ignore = std::signal(SIGALRM, SIG_DFL);

  constexpr int64_t million = 1'000'000;
  auto microseconds =
      static_cast<int64_t>(std::ceil(std::min(seconds, 1e9) * million));
  itimerval timer = {{}, {microseconds / million, microseconds % million}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}
