// How a kernel's loops move through its buffers.

#ifndef GRAFT_KERNELS_CPU_ACCESS_H
#define GRAFT_KERNELS_CPU_ACCESS_H

#include "Cpu/Emitter.h"
#include "graft/Types.h"

namespace graft::cpu {

/// An operand, or with a null buffer a `linalg.index`.
struct Access {
  mlir::Value buffer;
  /// From the root's loops.
  mlir::AffineMap map;
  mlir::OpOperand *operand = nullptr;

  /// In elements; nothing if it is not one known number.
  std::optional<int64_t> getStride(unsigned loop) const;
  Address getAddress(Emitter &e, mlir::ValueRange point) const;
  int64_t getElementBytes() const;
};
using Accesses = llvm::SmallVector<Access>;

/// What `value`, in or above the body of `op`, is computed from.
Accesses getAccessesOf(mlir::linalg::LinalgOp op, mlir::Value value);
/// What each iteration of the root reads, but for the inits.
Accesses getInputAccesses(const Kernel &kernel);
/// What is touched once for each parallel point: the inits, first, and the
/// operands of the neighbours.
Accesses getOutputAccesses(const Kernel &kernel);

/// Whether some access moves by one element along `loop`, and none by more.
bool isContiguous(llvm::ArrayRef<Access> accesses, unsigned loop);

/// Loops as runs of consecutive points. A run is the last loop, and those
/// before it that just continue it in every access. Loops of one iteration do
/// not count.
class Axis {
public:
  Axis(Emitter &e, llvm::ArrayRef<unsigned> loops,
       llvm::ArrayRef<mlir::OpFoldResult> sizes,
       llvm::ArrayRef<Access> accesses);

  /// `point` at position `index` of the run `run`. The index of the last loop
  /// may pass its extent, so only `widen` and Access can take the result.
  Values place(Values point, Index run, Index index) const;
  /// The same, for a position among all points.
  Values place(Values point, Index position) const;

  bool isOneRun() const { return outer.empty(); }
  bool isContiguous(llvm::ArrayRef<Access> accesses) const;

  /// The loops that tell runs apart, and the last one, if there is any.
  llvm::SmallVector<unsigned> outer;
  std::optional<unsigned> last;
  Index runs, length, total;

private:
  llvm::SmallVector<unsigned> loops;
  llvm::ArrayRef<mlir::OpFoldResult> sizes;
};

/// For a reduction that goes over its depth in blocks, and keeps what it has in
/// the inits between them: the values that a block starts from, and its end.
Values emitResume(Emitter &e, const Kernel &kernel, mlir::ValueRange point,
                  mlir::Value isFirst);
void emitSuspend(Emitter &e, const Kernel &kernel, mlir::ValueRange point,
                 mlir::Value isLast, mlir::ValueRange values);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_ACCESS_H
