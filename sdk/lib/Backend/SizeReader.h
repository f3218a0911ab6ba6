// From a host function's integer ops to a SizeTable.

#ifndef GRAFT_LIB_BACKEND_SIZEREADER_H
#define GRAFT_LIB_BACKEND_SIZEREADER_H

#include "SizeTable.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/OpDefinition.h"

namespace graft {

/// Follows the integers and the extents of a host function, op by op. An `i1`
/// is 0 or 1, and any other integer is signed.
class LLVM_LIBRARY_VISIBILITY SizeReader {
public:
  using Shape = llvm::SmallVector<SizeId, 4>;

  explicit SizeReader(SizeTable &table) : table(table) {}

  void bind(mlir::Value integer, SizeId size) { sizes[integer] = size; }
  void bindShape(mlir::Value buffer, const Shape &shape) {
    shapes[buffer] = shape;
  }

  /// Learns what it can of the result of `op`.
  void read(mlir::Operation *op);

  /// Each gives nothing if the host cannot compute it.
  std::optional<SizeId> lookup(mlir::OpFoldResult integer);
  std::optional<Shape> lookupAll(llvm::ArrayRef<mlir::OpFoldResult> integers);
  std::optional<Shape> lookupShape(mlir::Value buffer);

  /// What must not be negative for the sizes to be right: the operands of
  /// 64-bit unsigned divisions.
  llvm::ArrayRef<SizeId> getUnsignedOperands() const {
    return unsignedOperands;
  }

private:
  std::optional<Shape> readShape(mlir::Operation *op);
  std::optional<SizeId> readInteger(mlir::Operation *op);
  std::optional<SizeId> readBinary(mlir::Operation *op, SizeId a, SizeId b);
  SizeId readAffine(mlir::AffineExpr expr, unsigned numDims,
                    llvm::ArrayRef<SizeId> operands);
  SizeId select(SizeId condition, SizeId ifTrue, SizeId ifFalse);
  SizeId isNegative(SizeId size);
  SizeId isBelow(SizeId a, SizeId b);
  SizeId divideToZero(SizeId a, SizeId b);
  SizeId wrap(SizeId size, mlir::Type type);
  SizeId toUnsigned(SizeId size, mlir::Type type);

  SizeTable &table;
  llvm::DenseMap<mlir::Value, SizeId> sizes;
  llvm::DenseMap<mlir::Value, Shape> shapes;
  std::vector<SizeId> unsignedOperands;
};

} // namespace graft

#endif // GRAFT_LIB_BACKEND_SIZEREADER_H
