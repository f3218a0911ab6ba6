// The temporaries and the first failure of a call. A symbol has a dot, so that
// no function of a C program can have its name.

#include "Heap.h"

#include <stddef.h>

void *malloc(size_t size);
void free(void *memory);
int madvise(void *start, size_t length, int advice);

/// How a block from malloc starts. The buffer is aligned by hand, because glibc
/// reuses large blocks from malloc, but maps those from aligned_alloc afresh.
struct CpuBlock {
  struct CpuBlock *older;
  void *buffer;
};

typedef struct CpuBlock Block;
typedef struct CpuCallState State;

[[gnu::cold]] void fail(uint32_t code, State *state) asm("graft.fail");
[[gnu::malloc, gnu::noinline]] void *
allocate(size_t alignment, size_t size, State *state) asm("graft.allocate");
[[gnu::noinline]] void release(void *buffer, State *state) asm("graft.release");
uint32_t finish(State *state) asm("graft.finish");

/// The largest size that raiseTrimThreshold has dealt with.
static size_t reserved asm("graft.reserved") = 64 << 10;

static void lock(State *state) {
  while (__atomic_exchange_n(&state->lock, 1, __ATOMIC_ACQUIRE))
    ;
}

static void unlock(State *state) {
  __atomic_store_n(&state->lock, 0, __ATOMIC_RELEASE);
}

/// glibc trims its heap when twice the largest mapped block that it has freed,
/// of under 32 MiB, is unused. Each call would then fault its temporaries in
/// again, so this frees a block of eight times their size, once, untouched.
static void raiseTrimThreshold(size_t size) {
  constexpr size_t factor = 8;
  constexpr size_t maxBlock = (32 << 20) - (512 << 10);
  size = __builtin_elementwise_min(size, maxBlock / factor);
  if (size <= __atomic_load_n(&reserved, __ATOMIC_RELAXED))
    return;
  __atomic_store_n(&reserved, size, __ATOMIC_RELAXED);
  void *block = malloc(size * factor);
  // LLVM would drop a block that goes nowhere.
  [[maybe_unused]] void *volatile escape = block;
  free(block);
}

/// Huge pages take far fewer faults.
static void adviseHugePages(char *memory, size_t size) {
  constexpr size_t minSize = 4 << 20;
  constexpr size_t maxPageSize = 64 << 10;
  constexpr int madvHugePage = 14;
  if (size >= minSize)
    madvise(__builtin_align_down(memory + maxPageSize - 1, maxPageSize),
            size - 2 * maxPageSize, madvHugePage);
}

/// Records `code`, unless the call has failed before.
void fail(uint32_t code, State *state) {
  uint32_t none = 0;
  __atomic_compare_exchange_n(&state->code, &none, code, /*weak=*/false,
                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/// Null if there is no memory.
void *allocate(size_t alignment, size_t size, State *state) {
  raiseTrimThreshold(size);
  alignment = __builtin_elementwise_max(alignment, (size_t)CpuBufferAlignment);
  size_t room = alignment + sizeof(Block) - 1;
  char *memory = malloc(__builtin_elementwise_add_sat(size, room));
  if (!memory)
    return nullptr;
  adviseHugePages(memory, size);
  void *buffer = __builtin_align_down(memory + room, alignment);
  Block *block = (Block *)memory;
  block->buffer = buffer;
  lock(state);
  block->older = state->newest;
  state->newest = block;
  unlock(state);
  return buffer;
}

/// A buffer that is not in the list came from a function outside the payload.
void release(void *buffer, State *state) {
  lock(state);
  Block **link = &state->newest;
  while (*link && (*link)->buffer != buffer)
    link = &(*link)->older;
  void *memory = buffer;
  if (*link) {
    memory = *link;
    *link = (*link)->older;
  }
  unlock(state);
  free(memory);
}

/// Frees what the call left, and gives its code.
uint32_t finish(State *state) {
  for (Block *block = state->newest; block;) {
    Block *older = block->older;
    free(block);
    block = older;
  }
  return state->code;
}
