// Asks an x86 CPU for its features.

#include "CpuId.h"

bool passesAll(const struct CpuIdTest *tests,
               uint32_t count) asm("graft.cpu_passes");

static uint32_t ask(uint32_t leaf, uint32_t subleaf, uint32_t word) {
  uint32_t words[4];
  asm volatile("cpuid"
               : "=a"(words[0]), "=b"(words[1]), "=c"(words[2]), "=d"(words[3])
               : "a"(leaf), "c"(subleaf));
  return words[word];
}

/// XCR0, which can be read only if the system has set OSXSAVE.
static uint32_t getSavedState() {
  constexpr uint32_t osxsave = 1U << 27;
  uint32_t state = 0;
  if (ask(1, 0, 2) & osxsave)
    asm volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
  return state;
}

bool passesAll(const struct CpuIdTest *tests, uint32_t count) {
  // Past the last leaf of its range, a CPU may give another leaf's answer.
  constexpr uint32_t extended = 0x80000000;
  uint32_t lastBasic = ask(0, 0, 0), lastExtended = ask(extended, 0, 0);
  uint32_t state = getSavedState();
  for (const struct CpuIdTest *test = tests; test != tests + count; ++test)
    if (test->leaf > (test->leaf < extended ? lastBasic : lastExtended) ||
        (test->state & ~state) ||
        (ask(test->leaf, test->subleaf, test->word) & test->mask) < test->least)
      return false;
  return true;
}
