// Runs a kernel that was compiled for this CPU, with one fiber for each thread.

#include <stdlib.h>
#include <ucontext.h>

enum { StackBytes = 1 << 17 };

static int threadId[3], blockId[3], finished;
static ucontext_t scheduler, *running;
static void (*body)(void);

#define REGISTER(name, value)                                                  \
  int emulate##name(void) { return value; }
REGISTER(Tidx, threadId[0])
REGISTER(Tidy, threadId[1])
REGISTER(Tidz, threadId[2])
REGISTER(Ctaidx, blockId[0])
REGISTER(Ctaidy, blockId[1])
REGISTER(Ctaidz, blockId[2])

void emulateBarrier(int barrier) { swapcontext(running, &scheduler); }

static void start(void) {
  body();
  ++finished;
}

static void setIds(int *ids, int linear, const int *sizes) {
  for (int i = 0; i < 3; linear /= sizes[i++])
    ids[i] = linear % sizes[i];
}

/// Each thread runs alone up to its next barrier, in rising or falling order.
/// Returns 1 if some threads of a block end while others wait at a barrier.
int launch(void (*kernel)(void), const int *grid, const int *block,
           int isFalling) {
  int threads = block[0] * block[1] * block[2], status = 0;
  ucontext_t *fibers = calloc(threads, sizeof *fibers);
  char *stacks = calloc(threads, StackBytes);
  body = kernel;
  for (int b = 0; b < grid[0] * grid[1] * grid[2]; ++b) {
    setIds(blockId, b, grid);
    for (int t = 0; t < threads; ++t) {
      getcontext(&fibers[t]);
      fibers[t].uc_stack.ss_sp = stacks + (size_t)t * StackBytes;
      fibers[t].uc_stack.ss_size = StackBytes;
      fibers[t].uc_link = &scheduler;
      makecontext(&fibers[t], start, 0);
    }
    for (finished = 0; !finished;) {
      for (int i = 0; i < threads; ++i) {
        int t = isFalling ? threads - 1 - i : i;
        setIds(threadId, t, block);
        running = &fibers[t];
        swapcontext(&scheduler, running);
      }
    }
    status |= finished != threads;
  }
  free(stacks);
  free(fibers);
  return status;
}
