// compiler-rt's division and conversions of i128. LLVM calls a library for a
// division of 128 bits, but expands one of more. The optimizer must not see it:
// it would narrow it again, to a call of itself.

#include <stdint.h>

typedef __int128 Signed;
typedef unsigned __int128 Unsigned;
typedef _BitInt(129) Wider;

Signed divide(Signed a, Signed b) asm("__divti3");
Signed modulo(Signed a, Signed b) asm("__modti3");
float toFloat(Signed a) asm("__floattisf");
Signed fromFloat(float a) asm("__fixsfti");
double toDouble(Signed a) asm("__floattidf");
Signed fromDouble(double a) asm("__fixdfti");

Signed divide(Signed a, Signed b) { return (Signed)((Wider)a / (Wider)b); }
Signed modulo(Signed a, Signed b) { return (Signed)((Wider)a % (Wider)b); }

Unsigned divideUnsigned(Unsigned a, Unsigned b) asm("__udivti3");
Unsigned moduloUnsigned(Unsigned a, Unsigned b) asm("__umodti3");
float unsignedToFloat(Unsigned a) asm("__floatuntisf");
Unsigned unsignedFromFloat(float a) asm("__fixunssfti");
double unsignedToDouble(Unsigned a) asm("__floatuntidf");
Unsigned unsignedFromDouble(double a) asm("__fixunsdfti");

Unsigned divideUnsigned(Unsigned a, Unsigned b) {
  return (Unsigned)((Wider)a / (Wider)b);
}
Unsigned moduloUnsigned(Unsigned a, Unsigned b) {
  return (Unsigned)((Wider)a % (Wider)b);
}

/// 64 bits that round as `a` does once they are multiplied by `scale`: the last
/// is set if any that was dropped is.
static uint64_t shorten(Unsigned a, double *scale) {
  uint64_t high = a >> 64;
  *scale = 1;
  if (high == 0)
    return (uint64_t)a;
  int zeros = __builtin_clzll(high);
  *scale = 2 * (double)(1ULL << (63 - zeros));
  a <<= zeros;
  return (uint64_t)(a >> 64) | ((uint64_t)a != 0);
}

float unsignedToFloat(Unsigned a) {
  double scale;
  float top = (float)shorten(a, &scale);
  return top * (float)scale;
}

double unsignedToDouble(Unsigned a) {
  double scale;
  double top = (double)shorten(a, &scale);
  return top * scale;
}

Unsigned unsignedFromDouble(double a) {
  uint64_t high = (uint64_t)(a * 0x1p-64);
  return (Unsigned)high << 64 | (uint64_t)(a - (double)high * 0x1p64);
}

Unsigned unsignedFromFloat(float a) { return unsignedFromDouble(a); }

float toFloat(Signed a) {
  return a < 0 ? -unsignedToFloat(-(Unsigned)a) : unsignedToFloat(a);
}

double toDouble(Signed a) {
  return a < 0 ? -unsignedToDouble(-(Unsigned)a) : unsignedToDouble(a);
}

Signed fromDouble(double a) {
  return (Signed)(a < 0 ? -unsignedFromDouble(-a) : unsignedFromDouble(a));
}

Signed fromFloat(float a) { return fromDouble(a); }
