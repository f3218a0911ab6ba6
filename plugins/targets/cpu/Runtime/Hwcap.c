// Asks Linux for the features of an AArch64 CPU.

#include "CpuId.h"

uint64_t getauxval(uint64_t type);

bool passesAll(const struct CpuIdTest *tests,
               uint32_t count) asm("graft.cpu_passes");

bool passesAll(const struct CpuIdTest *tests, uint32_t count) {
  for (const struct CpuIdTest *test = tests; test != tests + count; ++test)
    if ((getauxval(test->leaf) >> (32 * test->word) & test->mask) < test->least)
      return false;
  return true;
}
