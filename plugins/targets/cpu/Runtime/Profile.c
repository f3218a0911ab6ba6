// The marks of graft/Profile.h. A site is the address of its counters.

#include "Profile.h"

struct Time {
  int64_t seconds, nanoseconds;
};

int getTime(int clock, struct Time *time) asm("clock_gettime");

[[gnu::noinline]] uint64_t start() asm("graft.profile.start");
[[gnu::noinline]] void stop(uint64_t site, uint64_t then, double operations,
                            double bytes) asm("graft.profile.stop");

uint64_t start() {
  constexpr int monotonic = 1;
  struct Time time;
  getTime(monotonic, &time);
  return time.seconds * 1'000'000'000 + time.nanoseconds;
}

void stop(uint64_t site, uint64_t then, double operations, double bytes) {
  uint64_t now = start();
  struct CpuCounters *counters = __builtin_bit_cast(struct CpuCounters *, site);
  if (!counters)
    return;
  __atomic_fetch_add(&counters->calls, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&counters->nanoseconds, now - then, __ATOMIC_RELAXED);
  __atomic_fetch_add(&counters->operations, (uint64_t)operations,
                     __ATOMIC_RELAXED);
  __atomic_fetch_add(&counters->bytes, (uint64_t)bytes, __ATOMIC_RELAXED);
}
