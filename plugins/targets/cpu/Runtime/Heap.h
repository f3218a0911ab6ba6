// What the compiler and Heap.c agree on.

#ifndef GRAFT_CPU_RUNTIME_HEAP_H
#define GRAFT_CPU_RUNTIME_HEAP_H

#include <stdint.h>

/// Every temporary is aligned to at least this many bytes.
enum { CpuBufferAlignment = 64 };

/// The state of one call of an entry, which its threads share. All zeros at
/// first.
struct CpuCallState {
  /// That of the first failure.
  uint32_t code;
  /// A spin lock for the list.
  uint32_t lock;
  /// The list of the live temporaries.
  struct CpuBlock *newest;
  /// The list of the large blocks that are free.
  struct CpuBlock *spares;
  bool hasLookedForSpares;
};

#endif // GRAFT_CPU_RUNTIME_HEAP_H
