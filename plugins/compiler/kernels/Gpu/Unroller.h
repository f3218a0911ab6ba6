// Unroll-and-jam of the code of one point, with vector loads and stores.

#ifndef GRAFT_KERNELS_GPU_UNROLLER_H
#define GRAFT_KERNELS_GPU_UNROLLER_H

#include "Loops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace graft {

/// The bytes of an element, if `buffer` can be accessed by vectors; else 0.
int64_t getLaneBytes(mlir::Value buffer);

/// Turns the code of one point into that of several, op by op. Each point is a
/// lane. What is the same for all lanes stays as it is.
///
/// Unlike cpu::widen, this is no vectorizer. A GPU's thread has vector accesses
/// but scalar arithmetic, so each lane gets a copy of an op, of whatever kind.
class Unroller {
public:
  using Values = Kernel::Values;

  /// `position` stands for a lane's place in the run, which is `start` for the
  /// first. `indices` are those of the run's loops there.
  Unroller(const IndexBuilder &index,
           const llvm::SmallDenseSet<mlir::Value> &dense, mlir::Value position,
           mlir::Value start, Values indices, int64_t count);

  /// Returns whether `op` has been replaced.
  bool unroll(mlir::Operation &op);

  /// What `values` have become in each lane.
  llvm::SmallVector<Values> lookUp(mlir::ValueRange values) const;

private:
  bool varies(mlir::ValueRange values) const;
  bool isAlongRun(mlir::Value buffer, mlir::ValueRange at) const;
  /// A view of `buffer` with one dimension for the run, and a lane's indices.
  std::pair<mlir::Value, Values> locate(mlir::Location loc, mlir::Value buffer,
                                        mlir::ValueRange at, int64_t lane);
  /// Of one access for all lanes; 0 if each needs its own.
  int64_t getAccessBytes(mlir::Value buffer) const;
  mlir::VectorType getVectorOf(mlir::Type element) const;
  void unrollLoad(mlir::memref::LoadOp load);
  void unrollStore(mlir::memref::StoreOp store);

  mlir::OpBuilder &builder;
  const llvm::SmallDenseSet<mlir::Value> &dense;
  mlir::Value start;
  Values indices;
  llvm::SmallVector<mlir::IRMapping, 0> lanes;
};

} // namespace graft

#endif // GRAFT_KERNELS_GPU_UNROLLER_H
