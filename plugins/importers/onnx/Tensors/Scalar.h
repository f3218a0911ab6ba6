// Formulas on single elements, which become ops of `arith` and `math`.

#ifndef GRAFT_ONNX_TENSORS_SCALAR_H
#define GRAFT_ONNX_TENSORS_SCALAR_H

#include "Tensors/Extent.h"

namespace graft::onnx {

class Builder;

/// A value, or a literal that takes the type of the value beside it. Operands
/// of different types are an error of the model. After an error, every formula
/// gives a literal.
class Scalar {
public:
  Scalar() = default;
  Scalar(double real) : real(real), isReal(true) {}
  Scalar(Extent integer) : integer(integer) {}
  template <std::integral T>
  Scalar(T integer) : integer(integer) {}
  Scalar(Builder &builder, mlir::Value value, DataType type)
      : builder(&builder), value(value), type(type) {}

  Builder *getBuilder() const { return builder; }
  mlir::Value getValue() const { return value; }
  DataType getType() const { return type; }

  /// As ONNX's Cast. Only floats of 8 bits or fewer heed `saturate`.
  Scalar to(DataType target, bool saturate = true) const;
  Scalar widen() const { return to(getComputeType(type)); }
  Scalar bitcast(DataType target) const;

  friend Scalar constant(Builder &builder, DataType type, Scalar literal);

private:
  Builder *builder = nullptr;
  mlir::Value value;
  DataType type = DataType::Undefined;
  Extent integer;
  double real = 0;
  bool isReal = false;
};

/// `literal` in `type`; or itself, if it is a value of that type.
Scalar constant(Builder &builder, DataType type, Scalar literal);
/// The least and the greatest literal of `type`; infinite, if it is a float.
Scalar getLowest(DataType type);
Scalar getHighest(DataType type);

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
/// As in C, and `%` takes floats too.
Scalar operator/(Scalar a, Scalar b);
Scalar operator%(Scalar a, Scalar b);
Scalar operator-(Scalar a);

Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar operator^(Scalar a, Scalar b);
Scalar operator~(Scalar a);
Scalar operator<<(Scalar a, Scalar b);
Scalar operator>>(Scalar a, Scalar b);

Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
Scalar operator>(Scalar a, Scalar b);
Scalar operator>=(Scalar a, Scalar b);

Scalar select(Scalar condition, Scalar a, Scalar b);
/// A NaN wins.
Scalar min(Scalar a, Scalar b);
Scalar max(Scalar a, Scalar b);
Scalar abs(Scalar a);
Scalar pow(Scalar a, Scalar b);
/// The op of `math` that has this name, as "exp", on a float.
Scalar call(StringRef function, Scalar a);

inline Scalar exp(Scalar a) { return call("exp", a); }
inline Scalar log(Scalar a) { return call("log", a); }
inline Scalar sqrt(Scalar a) { return call("sqrt", a); }
inline Scalar tanh(Scalar a) { return call("tanh", a); }
inline Scalar floor(Scalar a) { return call("floor", a); }
inline Scalar ceil(Scalar a) { return call("ceil", a); }
inline Scalar roundEven(Scalar a) { return call("roundeven", a); }
inline Scalar isNaN(Scalar a) { return a != a; }
inline Scalar clamp(Scalar a, Scalar low, Scalar high) {
  return min(max(a, low), high);
}
/// The remainder that has the sign of `b`.
inline Scalar floorMod(Scalar a, Scalar b) {
  Scalar rest = a % b;
  return select((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
}

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_SCALAR_H
