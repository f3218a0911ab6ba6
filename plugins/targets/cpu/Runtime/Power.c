// compiler-rt's powers with an integer exponent, by libm's.

float floatPower(float base, int exponent) asm("__powisf2");
double doublePower(double base, int exponent) asm("__powidf2");

float floatPower(float base, int exponent) {
  return (float)__builtin_elementwise_pow((double)base, (double)exponent);
}

double doublePower(double base, int exponent) {
  return __builtin_elementwise_pow(base, (double)exponent);
}
