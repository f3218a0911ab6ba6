// The functions of LLVM's OpenMP library that MLIR's translation calls, on top
// of GCC's library. Each takes a source location and a thread's number first.

#include <stdint.h>

uint32_t getThreadNumber() asm("omp_get_thread_num");
uint32_t getThreadCount() asm("omp_get_num_threads");
void waitForTeam() asm("GOMP_barrier");
void startAtomic() asm("GOMP_atomic_start");
void endAtomic() asm("GOMP_atomic_end");

/// Starts the definition of the library's function `__kmpc_<name>`.
#define KMPC(Result, name, ...)                                                \
  [[gnu::always_inline]] Result name(__VA_ARGS__) asm("__kmpc_" #name);        \
  Result name(__VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)

KMPC(int32_t, global_thread_num, void *) { return 0; }

KMPC(void, barrier, void *, int32_t) { waitForTeam(); }

KMPC(int32_t, master, void *, int32_t) { return getThreadNumber() == 0; }

KMPC(void, end_master, void *, int32_t) {}

/// The answer that has a thread add its part itself, and then call the `end`.
constexpr int32_t reduceInPlace = 1;

KMPC(int32_t, reduce_nowait, void *, int32_t, int32_t, uint64_t, void *, void *,
     void *) {
  startAtomic();
  return reduceInPlace;
}

KMPC(void, end_reduce_nowait, void *, int32_t, void *) { endAtomic(); }

KMPC(int32_t, reduce, void *, int32_t, int32_t, uint64_t, void *, void *,
     void *) {
  startAtomic();
  return reduceInPlace;
}

KMPC(void, end_reduce, void *, int32_t, void *) {
  endAtomic();
  waitForTeam();
}

static bool isChunked(uint32_t schedule) {
  constexpr uint32_t kindMask = 0xff;
  constexpr uint32_t staticChunked = 33;
  return (schedule & kindMask) == staticChunked;
}

/// Narrows a loop's inclusive bounds to this thread's: an even share, or its
/// first chunk and the stride to the next.
#define STATIC_INIT(name, Unsigned, Signed)                                    \
  KMPC(void, name, void *, int32_t, uint32_t schedule, int32_t *isLast,        \
       Unsigned *lower, Unsigned *upper, Unsigned *stride, Signed,             \
       Signed chunkSize) {                                                     \
    Unsigned thread = getThreadNumber(), threads = getThreadCount();           \
    Unsigned first = *lower, range = *upper - first, count = range + 1;        \
    Unsigned size, lastThread;                                                 \
    if (isChunked(schedule)) {                                                 \
      size = __builtin_elementwise_max(chunkSize, (Signed)1);                  \
      first += thread * size;                                                  \
      *stride = threads * size;                                                \
      lastThread = range / size % threads;                                     \
    } else {                                                                   \
      Unsigned share = count / threads, extra = count % threads;               \
      Unsigned start = thread * share;                                         \
      start += __builtin_elementwise_min(thread, extra);                       \
      size = share + (Unsigned)(thread < extra);                               \
      first += start;                                                          \
      *stride = count;                                                         \
      lastThread = __builtin_elementwise_min(count, threads) - 1;              \
    }                                                                          \
    *lower = first;                                                            \
    *upper = first + size - 1;                                                 \
    *isLast = thread == lastThread;                                            \
  }

STATIC_INIT(for_static_init_4u, uint32_t, int32_t)
STATIC_INIT(for_static_init_8u, uint64_t, int64_t)

KMPC(void, for_static_fini, void *, int32_t) {}

// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
