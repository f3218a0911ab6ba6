// Vector loads and stores of adjacent elements, which cp.async can stand for.

#ifndef GRAFT_GPU_NVGPU_RUNS_H
#define GRAFT_GPU_NVGPU_RUNS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace graft {

/// The elements of `vector`, which lie side by side in `memref` from `indices`.
struct Run {
  /// The run that `op` reads or writes, if it is in bounds, and is masked by
  /// nothing but `mask`.
  static std::optional<Run> of(mlir::Operation *op);

  int64_t getLength() const { return vector.getType().getNumElements(); }
  int64_t getBits() const {
    return getLength() * vector.getType().getElementTypeBitWidth();
  }

  /// False if the run plainly does not always start at a multiple of its size.
  bool mayBeAligned() const;
  bool mayOverlap(const Run &other) const;

  mlir::Operation *op;
  mlir::TypedValue<mlir::VectorType> vector;
  mlir::TypedValue<mlir::MemRefType> memref;
  mlir::ValueRange indices;
  /// May be null.
  mlir::Value mask = nullptr;
};

} // namespace graft

#endif // GRAFT_GPU_NVGPU_RUNS_H
