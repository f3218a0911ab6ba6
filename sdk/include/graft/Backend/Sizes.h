// Integers that the host computes from a call's extents and scalar arguments.

#ifndef GRAFT_BACKEND_SIZES_H
#define GRAFT_BACKEND_SIZES_H

#include "graft/Backend/SizeNode.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/OpDefinition.h"

namespace graft {

/// A position in a SizeTable.
using Size = int64_t;

/// The sizes of one function. Equal expressions have one position.
class SizeTable {
public:
  Size getConstant(int64_t value) { return intern({SizeConstant, value, 0}); }
  Size addInput(int64_t position, std::string name, bool isNonNegative);
  /// Folds constants and neutral elements.
  Size get(SizeOp op, Size left, Size right);

  llvm::ArrayRef<SizeNode> getNodes() const { return nodes; }
  std::optional<int64_t> getValue(Size size) const;
  bool isNonNegative(Size size) const { return nonNegative[size]; }
  /// In the syntax of the launch description.
  std::string print(Size size) const;

private:
  Size intern(SizeNode node);
  void print(llvm::raw_ostream &os, Size size, int outerPrecedence) const;

  std::vector<SizeNode> nodes;
  std::vector<bool> nonNegative;
  llvm::DenseMap<std::tuple<int64_t, int64_t, int64_t>, Size> positions;
  llvm::DenseMap<Size, std::string> names;
};

/// Follows the integers and the extents of a host function, op by op. An `i1`
/// is 0 or 1, and any other integer is signed.
class SizeReader {
public:
  using Shape = llvm::SmallVector<Size, 4>;

  explicit SizeReader(SizeTable &table) : table(table) {}

  void bind(mlir::Value integer, Size size) { sizes[integer] = size; }
  void bindShape(mlir::Value buffer, const Shape &shape) {
    shapes[buffer] = shape;
  }

  /// Learns what it can of the result of `op`.
  void read(mlir::Operation *op);

  /// Each gives nothing if the host cannot compute it.
  std::optional<Size> lookup(mlir::OpFoldResult integer);
  std::optional<Shape> lookupAll(llvm::ArrayRef<mlir::OpFoldResult> integers);
  std::optional<Shape> lookupShape(mlir::Value buffer);

  /// What must not be negative for the sizes to be right: the operands of
  /// 64-bit unsigned divisions.
  llvm::ArrayRef<Size> getUnsignedOperands() const { return unsignedOperands; }

private:
  std::optional<Shape> readShape(mlir::Operation *op);
  std::optional<Size> readInteger(mlir::Operation *op);
  std::optional<Size> readBinary(mlir::Operation *op, Size a, Size b);
  Size readAffine(mlir::AffineExpr expr, unsigned numDims,
                  llvm::ArrayRef<Size> operands);
  Size select(Size condition, Size ifTrue, Size ifFalse);
  Size isNegative(Size size);
  Size isBelow(Size a, Size b);
  Size divideToZero(Size a, Size b);
  Size wrap(Size size, mlir::Type type);
  Size toUnsigned(Size size, mlir::Type type);

  SizeTable &table;
  llvm::DenseMap<mlir::Value, Size> sizes;
  llvm::DenseMap<mlir::Value, Shape> shapes;
  std::vector<Size> unsignedOperands;
};

} // namespace graft

#endif // GRAFT_BACKEND_SIZES_H
