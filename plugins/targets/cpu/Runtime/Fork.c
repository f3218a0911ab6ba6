// A forked child has none of OpenMP's threads, but libgomp would wait for them.
// So they end before each fork, and the next call in either process starts its
// own.

int pauseOpenMP(int kind) asm("omp_pause_resource_all");

typedef void Handler();

// glibc has pthread_atfork only in an archive, which needs a C compiler's start
// files. It calls the first of these; other C libraries have the second.
[[gnu::weak]] int registerAtFork(Handler *prepare, Handler *parent,
                                 Handler *child,
                                 void *owner) asm("__register_atfork");
[[gnu::weak]] int atFork(Handler *prepare, Handler *parent,
                         Handler *child) asm("pthread_atfork");
/// Among other things, forgets the handlers of `owner`.
void finalize(void *owner) asm("__cxa_finalize");

void endThreads() asm("graft.end_threads");
[[gnu::constructor]] void watchForks() asm("graft.watch_forks");
[[gnu::destructor]] void unwatchForks() asm("graft.unwatch_forks");

/// Only its address counts.
static char owner asm("graft.fork_owner");

void endThreads() {
  constexpr int pauseSoftly = 1;
  pauseOpenMP(pauseSoftly);
}

void watchForks() {
  if (registerAtFork)
    registerAtFork(endThreads, nullptr, nullptr, &owner);
  else if (atFork)
    atFork(endThreads, nullptr, nullptr);
}

/// The handler must not outlive a library that is unloaded.
void unwatchForks() { finalize(&owner); }
