// compiler-rt's conversions to bf16. LLVM widens one with a shift.

#include "Narrow.h"

__bf16 floatToBFloat(float value) asm("__truncsfbf2");
__bf16 doubleToBFloat(double value) asm("__truncdfbf2");

constexpr uint64_t fractionBits = 7;

__bf16 floatToBFloat(float value) {
  return __builtin_bit_cast(__bf16, narrow(value, fractionBits));
}

__bf16 doubleToBFloat(double value) {
  return __builtin_bit_cast(__bf16, narrow(value, fractionBits));
}
