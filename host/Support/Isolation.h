// Work that may crash or hang, done in a forked process.

#ifndef GRAFT_HOST_SUPPORT_ISOLATION_H
#define GRAFT_HOST_SUPPORT_ISOLATION_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>

namespace graft {

struct Ending {
  /// What the work returned, from 0 to 255, unless a signal ended it.
  int status = 0;
  int signal = 0;

  bool isTimeout() const;
};

/// Does `work` in a copy of this process, which must have no other threads. The
/// copy dies with this one. With `isQuiet`, what it prints is dropped. If the
/// copy is told to stop, as by Ctrl-C or a scheduler, this process is too.
/// The inputs that work which returns has recorded count as this process's.
Ending runIsolated(llvm::function_ref<int()> work, bool isQuiet = false);

/// Does `work`. With `isDiverted`, what it and the processes that it starts
/// print to standard output goes to standard error.
void divertOutput(bool isDiverted, llvm::function_ref<void()> work);

/// Zeroed memory that stays shared with the processes forked after this call.
std::shared_ptr<void> allocateShared(size_t size);

/// An object through which isolated work reports to its caller.
template <typename T>
class Shared {
public:
  Shared() : memory(allocateShared(sizeof(T))) { new (memory.get()) T(); }

  T *operator->() const { return static_cast<T *>(memory.get()); }
  T &operator*() const { return *operator->(); }

private:
  static_assert(std::is_trivially_destructible_v<T>);
  std::shared_ptr<void> memory;
};

/// Ends this process, as a timeout, unless it is called again within `seconds`.
/// 0 sets no limit.
void limitTime(double seconds);

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_ISOLATION_H
