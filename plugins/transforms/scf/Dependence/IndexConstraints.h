// Linear constraints between the indices at two moments of a run.

#ifndef GRAFT_SCF_DEPENDENCE_INDEXCONSTRAINTS_H
#define GRAFT_SCF_DEPENDENCE_INDEXCONSTRAINTS_H

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/DynamicAPInt.h"

namespace graft {

/// A constant plus multiples of variables.
struct Linear {
  Linear(int64_t constant = 0) : terms(1, llvm::DynamicAPInt(constant)) {}

  Linear operator+(const Linear &other) const;
  Linear operator*(const llvm::DynamicAPInt &factor) const;
  Linear operator-(const Linear &other) const {
    return *this + other * llvm::DynamicAPInt(-1);
  }
  std::optional<llvm::DynamicAPInt> getConstant() const;

  /// The constant, then the coefficients. Those that are missing are zero.
  llvm::SmallVector<llvm::DynamicAPInt> terms;
};

/// One of the two moments.
enum Side : uint8_t { First, Second };

/// The system of MLIR's affine dependence test, which it solves with the same
/// Presburger library, but over scf loops and arith ops as well. Each moment
/// lies inside an op, its scope. A value from outside is the same at both, and
/// one from inside is a variable for each. What is not understood is left free,
/// so the system admits at least what can happen. Indices must not wrap around.
class IndexConstraints {
public:
  IndexConstraints(mlir::Operation *firstScope, mlir::Operation *secondScope)
      : scopes{firstScope, secondScope} {}

  Linear addVariable();
  /// The value of an integer, with the constraints that its definition implies.
  Linear express(mlir::OpFoldResult integer, Side side);
  llvm::SmallVector<Linear> express(mlir::AffineMap map,
                                    mlir::ValueRange operands, Side side);

  void requireAtMost(const Linear &low, const Linear &high);
  void requireEqual(const Linear &lhs, const Linear &rhs);

  /// How far the counter `second`, at the second moment, is beyond `first` at
  /// the first.
  Linear getAdvance(mlir::Value first, mlir::Value second);
  /// The least advance of `counter` between two iterations.
  Linear getStep(mlir::Value counter, Side side);

  /// False only if no integers satisfy the system.
  bool mayHold() const;

private:
  /// The variable of a loop's counter, as the loop compares it: signed or not.
  Linear expressCounter(mlir::Value counter, Side side);
  Linear expressResult(mlir::Operation *op, Side side);
  Linear express(mlir::AffineExpr expr, llvm::ArrayRef<Linear> dims,
                 llvm::ArrayRef<Linear> symbols);
  Linear multiply(const Linear &lhs, const Linear &rhs);
  Linear floorDivide(const Linear &dividend, const Linear &divisor);
  std::pair<mlir::Value, int> getKey(mlir::Value value, Side side) const;

  std::array<mlir::Operation *, 2> scopes;
  llvm::DenseMap<std::pair<mlir::Value, int>, Linear> known;
  llvm::SmallVector<Linear, 0> nonNegative, zero;
  unsigned numVariables = 0, depth = 0;
};

} // namespace graft

#endif // GRAFT_SCF_DEPENDENCE_INDEXCONSTRAINTS_H
