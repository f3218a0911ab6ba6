// Rounding to floats of 16 bits, by integer arithmetic: a cast would call the
// functions that this defines.

#ifndef GRAFT_CPU_RUNTIME_NARROW_H
#define GRAFT_CPU_RUNTIME_NARROW_H

#include <stdint.h>

/// The bits of the nearest float that has `kept` bits of fraction, and 15 -
/// `kept` of exponent. Ties go to even.
[[gnu::always_inline]] static inline uint16_t narrow(double value,
                                                     uint64_t kept) {
  constexpr uint64_t wideKept = 52, wideBias = 1023, one = 1;
  uint64_t bias = (one << (14 - kept)) - 1;
  uint64_t dropped = wideKept - kept;
  uint64_t infinity = (2 * bias + 1) << kept;

  double magnitude = __builtin_fabs(value);
  uint64_t bits = __builtin_bit_cast(uint64_t, magnitude);

  // Just under half of the last place, and one more if that place is odd.
  uint64_t rounded =
      bits + (bits >> dropped & 1) + ((one << (dropped - 1)) - 1);
  uint64_t normal = __builtin_elementwise_min(
      (rounded >> dropped) - ((wideBias - bias) << kept), infinity);

  // Adding a number whose last place is the least subnormal does the rounding.
  uint64_t pivot = (wideBias + 1 - bias + dropped) << wideKept;
  double sum = magnitude + __builtin_bit_cast(double, pivot);
  uint64_t subnormal = __builtin_bit_cast(uint64_t, sum) - pivot;

  uint64_t result =
      bits < (wideBias + 1 - bias) << wideKept ? subnormal : normal;
  if (__builtin_isunordered(value, value))
    result = infinity | one << (kept - 1);
  return result | (__builtin_bit_cast(uint64_t, value) >> 48 & 0x8000);
}

#endif // GRAFT_CPU_RUNTIME_NARROW_H
