// compiler-rt's division and conversions of i128. LLVM calls a library for
// these at 128 bits, but expands them at more. The optimizer must not see them:
// it would narrow them again, to calls of themselves.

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
float toFloat(Signed a) { return (float)(Wider)a; }
Signed fromFloat(float a) { return (Signed)(Wider)a; }
double toDouble(Signed a) { return (double)(Wider)a; }
Signed fromDouble(double a) { return (Signed)(Wider)a; }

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
float unsignedToFloat(Unsigned a) { return (float)(Wider)a; }
Unsigned unsignedFromFloat(float a) { return (Unsigned)(Wider)a; }
double unsignedToDouble(Unsigned a) { return (double)(Wider)a; }
Unsigned unsignedFromDouble(double a) { return (Unsigned)(Wider)a; }
