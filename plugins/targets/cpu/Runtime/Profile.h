// What the device and Profile.c agree on.

#ifndef GRAFT_CPU_RUNTIME_PROFILE_H
#define GRAFT_CPU_RUNTIME_PROFILE_H

#include <stdint.h>

/// The sums for one place that calls a kernel. Threads may share it.
struct CpuCounters {
  uint64_t calls, nanoseconds, operations, bytes;
};

#endif // GRAFT_CPU_RUNTIME_PROFILE_H
