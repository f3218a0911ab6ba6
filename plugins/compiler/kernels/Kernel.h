// An op on buffers, with the ops before and after it that can share its loops.

#ifndef GRAFT_KERNELS_KERNEL_H
#define GRAFT_KERNELS_KERNEL_H

#include "graft/Analysis/Classify.h"

namespace graft {

/// A `point` below has an index for each loop of the root. Those that a
/// function does not depend on may be null.
///
/// A strategy sets its insertion point with `getLast`, builds its loops, and
/// calls `erase`. For each point of the parallel loops, it emits either
/// `emitInPlace` for all points of the other loops in order, or, if the kernel
/// `accumulates`, `emitStart`, `emitStep` for those points, and `emitFinish`.
class Kernel {
public:
  /// An elementwise op that writes or reads one of the root's inits.
  struct Neighbour {
    mlir::linalg::LinalgOp op;
    /// From the root's loops to its own.
    mlir::AffineMap loops;

    explicit operator bool() const { return op != nullptr; }
  };
  using Values = llvm::SmallVector<mlir::Value>;

  /// What the calling convention of compiled code promises.
  static constexpr ArgumentAliasing arguments = ArgumentAliasing::NoAlias;

  /// Refuses an op that is not on buffers, or whose loops have no known sizes.
  static Result<Kernel> around(mlir::linalg::LinalgOp root,
                               const Target &target);

  mlir::linalg::LinalgOp root;
  /// The root's getParallelLoops and getSequentialLoops.
  llvm::SmallVector<unsigned> parallelLoops, serialLoops;
  /// Whether the root canAccumulateInRegisters. Only such a kernel with a
  /// reduction has neighbours.
  bool accumulates = false;
  /// For each init, the op that sets it just before the root, if any.
  llvm::SmallVector<Neighbour> prologues;
  /// The op that reads the inits just after the root, if any.
  Neighbour epilogue;
  /// For each init, whether anything but the epilogue may read its last value.
  llvm::SmallVector<bool> isInitLive;

  /// Refuses a root that is no batch of matrix products.
  Result<Contraction> matchContraction(const Target &target) const;

  /// The last of the ops. All their operands are defined before it.
  mlir::Operation *getLast() const;

  /// The extent of each of the root's loops.
  llvm::SmallVector<mlir::OpFoldResult>
  emitLoopSizes(mlir::OpBuilder &builder) const;

  /// One iteration of the root, from memory to memory.
  void emitInPlace(mlir::OpBuilder &builder, mlir::ValueRange point) const;

  /// The first value of each init's element.
  Values emitStart(mlir::OpBuilder &builder, mlir::ValueRange point) const;
  /// Their values after one more iteration.
  Values emitStep(mlir::OpBuilder &builder, mlir::ValueRange point,
                  mlir::ValueRange accumulators) const;
  /// Runs the epilogue on their last values, and stores what is needed.
  void emitFinish(mlir::OpBuilder &builder, mlir::ValueRange point,
                  mlir::ValueRange accumulators) const;

  /// Erases the ops, and the temporaries that only they used.
  void erase(mlir::RewriterBase &rewriter) const;
};

/// `map` at `point`.
Kernel::Values emitIndices(mlir::OpBuilder &builder, mlir::Location loc,
                           mlir::AffineMap map, mlir::ValueRange point);

/// `values`, and the values in or above the body of `op` that they come from.
llvm::DenseSet<mlir::Value> getSourcesOf(mlir::linalg::LinalgOp op,
                                         mlir::ValueRange values);

/// The nearest op in one direction that matters to memory's contents, if it is
/// a Linalg op on buffers whose body at most reads.
mlir::linalg::LinalgOp findAdjacent(mlir::Operation *from, bool isForward);

/// Computes `wanted`, which are values in or above the body of `op`, at a point
/// of its loops, with only the loads and ops that they need. `known` gives some
/// values, such as the body's arguments for inits, and gains those computed.
Kernel::Values emitValues(mlir::OpBuilder &builder, mlir::linalg::LinalgOp op,
                          mlir::ValueRange point, mlir::ValueRange wanted,
                          mlir::IRMapping &known);

} // namespace graft

#endif // GRAFT_KERNELS_KERNEL_H
