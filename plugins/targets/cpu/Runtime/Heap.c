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
  size_t size;
};

typedef struct CpuBlock Block;
typedef struct CpuCallState State;

[[gnu::cold]] void fail(uint32_t code, State *state) asm("graft.fail");
[[gnu::malloc, gnu::noinline]] void *
allocate(size_t alignment, size_t size, State *state) asm("graft.allocate");
[[gnu::noinline]] void release(void *buffer, State *state) asm("graft.release");
uint32_t finish(State *state) asm("graft.finish");

void freeSpares(void) asm("graft.free_spares");

/// The C library would give a larger block back to the system, and each call
/// would fault it in again. So such blocks are kept as spares.
constexpr size_t minSpareSize = 64 << 10;

/// Between calls, the lists of spares. A call takes a whole list, so calls on
/// several threads share no block, and need no lock that a fork could strand.
constexpr size_t numShelves = 64;
static Block *shelves[numShelves] asm("graft.shelves");

static void lock(State *state) {
  while (__atomic_exchange_n(&state->lock, 1, __ATOMIC_ACQUIRE))
    ;
}

static void unlock(State *state) {
  __atomic_store_n(&state->lock, 0, __ATOMIC_RELEASE);
}

static void freeList(Block *block) {
  while (block) {
    Block *older = block->older;
    free(block);
    block = older;
  }
}

static Block *takeShelved(void) {
  Block *list = nullptr;
  for (size_t i = 0; i < numShelves && !list; ++i)
    if (__atomic_load_n(&shelves[i], __ATOMIC_RELAXED))
      list = __atomic_exchange_n(&shelves[i], nullptr, __ATOMIC_ACQUIRE);
  return list;
}

static void shelve(Block *list) {
  for (size_t i = 0; i < numShelves; ++i) {
    Block *none = nullptr;
    if (__atomic_compare_exchange_n(&shelves[i], &none, list, /*weak=*/false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      return;
  }
  freeList(list);
}

/// Unlinks the smallest spare of `size` to four times that. Failing that, it
/// unlinks the largest that is too small, for a new block to replace. So the
/// spares stop growing once they suit the calls.
static Block *takeSpare(size_t size, State *state) {
  if (!state->hasLookedForSpares)
    state->spares = takeShelved();
  state->hasLookedForSpares = true;
  Block **fitting = nullptr, **small = nullptr;
  for (Block **link = &state->spares; *link; link = &(*link)->older) {
    size_t has = (*link)->size;
    if (has < size && (!small || has > (*small)->size))
      small = link;
    if (has >= size && has / 4 <= size && (!fitting || has < (*fitting)->size))
      fitting = link;
  }
  Block **link = fitting ? fitting : small;
  Block *block = link ? *link : nullptr;
  if (block)
    *link = block->older;
  return block;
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

/// Null if there is no memory, even without the spares.
static Block *createBlock(size_t size, State *state) {
  Block *block = malloc(size);
  if (!block) {
    lock(state);
    freeList(state->spares);
    state->spares = nullptr;
    unlock(state);
    block = malloc(size);
  }
  if (block) {
    adviseHugePages((char *)block, size);
    block->size = size;
  }
  return block;
}

/// Null if there is no memory.
void *allocate(size_t alignment, size_t size, State *state) {
  alignment = __builtin_elementwise_max(alignment, (size_t)CpuBufferAlignment);
  size_t room = alignment + sizeof(Block) - 1;
  size = __builtin_elementwise_add_sat(size, room);
  Block *block = nullptr;
  if (size >= minSpareSize) {
    lock(state);
    block = takeSpare(size, state);
    unlock(state);
  }
  if (!block || block->size < size) {
    free(block);
    block = createBlock(size, state);
  }
  if (!block)
    return nullptr;
  block->buffer = __builtin_align_down((char *)block + room, alignment);
  lock(state);
  block->older = state->newest;
  state->newest = block;
  unlock(state);
  return block->buffer;
}

/// A buffer that is not in the list came from a function outside the payload.
void release(void *buffer, State *state) {
  lock(state);
  Block **link = &state->newest;
  while (*link && (*link)->buffer != buffer)
    link = &(*link)->older;
  Block *block = *link;
  void *memory = block ? block : buffer;
  if (block)
    *link = block->older;
  if (block && block->size >= minSpareSize) {
    block->older = state->spares;
    state->spares = block;
    memory = nullptr;
  }
  unlock(state);
  free(memory);
}

/// Frees what the call left, keeps its spares, and gives its code.
uint32_t finish(State *state) {
  freeList(state->newest);
  if (state->spares)
    shelve(state->spares);
  return state->code;
}

/// For when the code is unloaded.
void freeSpares(void) {
  for (size_t i = 0; i < numShelves; ++i)
    freeList(__atomic_exchange_n(&shelves[i], nullptr, __ATOMIC_ACQUIRE));
}
