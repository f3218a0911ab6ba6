// What the compiler, CpuId.c and Hwcap.c agree on.

#ifndef GRAFT_CPU_RUNTIME_CPUID_H
#define GRAFT_CPU_RUNTIME_CPUID_H

#include <stdint.h>

/// How an x86 CPU tells that it has a feature. On AArch64, the leaf is the type
/// that getauxval takes, and the word is a half of its answer.
struct CpuIdTest {
  uint32_t leaf, subleaf;
  /// The word of CPUID's answer, from 0 for EAX to 3 for EDX.
  uint32_t word;
  /// The word's bits of `mask` must come to at least `least`.
  uint32_t mask, least;
  /// The bits of XCR0 for the registers that the system must save.
  uint32_t state;
};

#endif // GRAFT_CPU_RUNTIME_CPUID_H
