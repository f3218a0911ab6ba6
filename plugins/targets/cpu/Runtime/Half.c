// compiler-rt's conversions of f16.

#include "Narrow.h"

_Float16 floatToHalf(float value) asm("__truncsfhf2");
_Float16 doubleToHalf(double value) asm("__truncdfhf2");
float halfToFloat(_Float16 value) asm("__extendhfsf2");

constexpr uint64_t fractionBits = 10;

_Float16 floatToHalf(float value) {
  return __builtin_bit_cast(_Float16, narrow(value, fractionBits));
}

_Float16 doubleToHalf(double value) {
  return __builtin_bit_cast(_Float16, narrow(value, fractionBits));
}

/// Moves the fields into a float's, and multiplies to mend the bias.
float halfToFloat(_Float16 value) {
  uint32_t bits = __builtin_bit_cast(uint16_t, value);
  uint32_t magnitude = bits & 0x7fff;
  uint32_t moved = magnitude << 13;
  uint32_t finite =
      __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, moved) * 0x1p112F);
  uint32_t special = moved | 0x7f800000;
  uint32_t result = magnitude < 0x7c00 ? finite : special;
  return __builtin_bit_cast(float, result | (bits & 0x8000) << 16);
}
