// What stands behind the extents that are not static.

#ifndef GRAFT_ONNX_TENSORS_SYMBOLS_H
#define GRAFT_ONNX_TENSORS_SYMBOLS_H

#include "Tensors/Extent.h"

#include "mlir/IR/Builders.h"

#include <map>
#include <vector>

namespace graft::onnx {

class Symbols;

/// The sorted numbers of its variables; empty for the constant term.
using Monomial = std::vector<unsigned>;
using Terms = std::map<Monomial, int64_t>;

struct Polynomial {
  Symbols *symbols;
  Terms terms;
  /// Of type `index`. It is computed right after the newest leaf that it
  /// needs, so it can be used wherever all of them can.
  mlir::Value value;
  unsigned newestLeaf;
  bool isNonNegative;
};

class Symbols {
public:
  enum class Function { Add, Mul, Div, Min, Max, Less, Equal, Select };

  struct Variable {
    mlir::Value value;
    unsigned newestLeaf;
    bool isNonNegative;
    /// Only the extents of inputs have one.
    std::string name;
  };

  /// A new variable for a value of type `index`.
  Extent addLeaf(mlir::Value value, bool isNonNegative, StringRef name = "");
  /// The variable that is `function` of `operands`, which are not all static.
  Extent apply(Function function, ArrayRef<Extent> operands,
               bool isNonNegative);
  Extent get(Terms terms);

  const Variable &getVariable(unsigned number) const {
    return variables[number];
  }
  /// The extent that `value` computes, if it does.
  std::optional<Extent> lookup(mlir::Value value) const;
  /// Grows with each leaf, so it tells which extents a region defines.
  unsigned getNumLeaves() const { return ends.size(); }

private:
  Extent addVariable(Variable variable);
  mlir::ImplicitLocOpBuilder getBuilderAfter(unsigned leaf);

  std::vector<Variable> variables;
  /// For each leaf, the last value that was computed right after it.
  std::vector<mlir::Value> ends;
  std::map<Terms, Polynomial> polynomials;
  std::map<std::vector<int64_t>, Extent> applications;
  llvm::DenseMap<mlir::Value, Polynomial *> byValue;
};

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_SYMBOLS_H
