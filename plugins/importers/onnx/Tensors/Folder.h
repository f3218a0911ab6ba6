// Computes at import what does not depend on the data of a model's inputs.
//
// It interprets the ops that were built, so no operator has code for folding.

#ifndef GRAFT_ONNX_TENSORS_FOLDER_H
#define GRAFT_ONNX_TENSORS_FOLDER_H

#include "Tensors/Symbols.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <bit>

namespace graft::onnx {

/// An integer, extended by its sign, but 0 or 1 for a bool; it may be symbolic.
/// Or the bits of a double.
using Element = Extent;

inline Element fromReal(double real) { return std::bit_cast<int64_t>(real); }
inline double toReal(Element element) {
  return std::bit_cast<double>(element.getStatic());
}

/// `element`, rounded or wrapped to `type`.
Element narrow(Element element, mlir::Type type);
/// The attribute of a static `element`.
mlir::TypedAttr toAttribute(Element element, mlir::Type type);

/// The elements of a tensor in row-major order, or the one that all are.
struct Elements {
  Element operator[](size_t position) const {
    return values[isSplat() ? 0 : position];
  }
  bool isSplat() const { return values.size() == 1; }

  std::vector<Element> values;
};

/// One op on scalars; gives nothing where its result is undefined or unknown.
using ScalarFunction = std::function<std::optional<Element>(ArrayRef<Element>)>;
/// Null if `op` is none that is folded.
ScalarFunction getScalarFunction(mlir::Operation *op);

class Folder {
public:
  explicit Folder(const Symbols &symbols) : symbols(symbols) {}

  const Elements *lookup(mlir::Value tensor) const;
  std::optional<Element> lookupScalar(mlir::Value scalar) const;
  void define(mlir::Value tensor, std::vector<Element> values);
  void forget(mlir::Value value) { known.erase(value); }
  /// Learns the result of `op`, if its operands are known and it is small.
  void visit(mlir::Operation *op);
  /// Whether there is room for work and a result of these sizes, which it
  /// takes.
  bool reserve(int64_t steps, int64_t elements);

private:
  const Symbols &symbols;
  llvm::DenseMap<mlir::Value, std::shared_ptr<const Elements>> known;
  int64_t numSteps = 0;
  int64_t numHeld = 0;
};

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_FOLDER_H
