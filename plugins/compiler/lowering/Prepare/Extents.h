// Computes extents ahead of the ops that have them.

#ifndef GRAFT_LOWERING_PREPARE_EXTENTS_H
#define GRAFT_LOWERING_PREPARE_EXTENTS_H

#include "mlir/IR/Builders.h"

namespace graft {

/// Builds arithmetic in front of one op. At the start of a function it uses
/// only memref.dim of the arguments, scalar arguments and ops of `arith`, and
/// gives null for a number that depends on anything else.
class Extents {
public:
  Extents(mlir::Operation *before, bool isStart);
  Extents(const Extents &) = delete;
  /// Erases what it built and nothing used.
  ~Extents();

  mlir::OpBuilder &getBuilder() { return builder; }
  mlir::Value getConstant(int64_t value);
  mlir::Value getNumber(mlir::OpFoldResult number);
  mlir::Value getExtent(mlir::Value shaped, int64_t dim);
  mlir::Value evaluate(mlir::AffineExpr expression, mlir::ValueRange dims,
                       mlir::ValueRange symbols);

  /// Returns false if the two were noted as equal before.
  bool noteEqual(mlir::Value a, mlir::Value b);

private:
  mlir::Value computeNumber(mlir::Value number);
  mlir::Value computeExtent(mlir::Value shaped, int64_t dim);
  mlir::Value reifyExtent(mlir::OpResult result, int64_t dim);

  mlir::OpBuilder builder;
  mlir::Location location;
  /// The op before the first that it built; null if there is none.
  mlir::Operation *previous;
  bool isStart;
  llvm::DenseMap<int64_t, mlir::Value> constants;
  llvm::DenseMap<mlir::Value, mlir::Value> numbers;
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, mlir::Value> extents;
  llvm::DenseSet<std::pair<mlir::Value, mlir::Value>> equal;
};

} // namespace graft

#endif // GRAFT_LOWERING_PREPARE_EXTENTS_H
