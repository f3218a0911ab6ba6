// Integers that may be known only at run time: the extents of tensors, and
// what a model computes from them.

#ifndef GRAFT_ONNX_TENSORS_EXTENT_H
#define GRAFT_ONNX_TENSORS_EXTENT_H

#include "Tensors/DataType.h"

#include "mlir/IR/Value.h"

#include <concepts>
#include <optional>

namespace graft::onnx {

struct Polynomial;

/// A number, or a polynomial in run-time values. Polynomials are unique, so
/// (batch * length * 768) / (batch * 64) is seen to be 12 * length. What is no
/// polynomial, such as a minimum, becomes a new variable. Arithmetic wraps.
class Extent {
public:
  Extent() = default;
  template <std::integral T>
  Extent(T value) : value(static_cast<int64_t>(value)) {}
  explicit Extent(Polynomial *polynomial) : polynomial(polynomial) {}

  bool isStatic() const { return !polynomial; }
  /// Zero unless it is static.
  int64_t getStatic() const { return value; }
  Polynomial *getPolynomial() const { return polynomial; }
  /// Whether that holds for every input.
  bool isNonNegative() const;
  /// Whether it is a polynomial in the extents of the model's inputs alone.
  bool isOfInputs() const;
  /// Whether they are equal for every input.
  bool operator==(const Extent &other) const = default;

private:
  int64_t value = 0;
  Polynomial *polynomial = nullptr;
};

using Shape = SmallVector<Extent, 6>;

Extent operator+(Extent a, Extent b);
Extent operator-(Extent a, Extent b);
Extent operator*(Extent a, Extent b);
/// Rounds toward zero. A divisor of 0 counts as 1.
Extent operator/(Extent a, Extent b);
Extent min(Extent a, Extent b);
Extent max(Extent a, Extent b);
/// These give 0 or 1.
Extent isLess(Extent a, Extent b);
Extent isEqual(Extent a, Extent b);
Extent select(Extent condition, Extent a, Extent b);

/// For an `a` that is not negative, and a positive `b`.
inline Extent ceilDiv(Extent a, Extent b) { return (a + b - 1) / b; }
Extent product(ArrayRef<Extent> extents);
bool isStatic(ArrayRef<Extent> extents);

/// As in "[batch, 3, ?]".
std::string toString(ArrayRef<Extent> extents);

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_EXTENT_H
