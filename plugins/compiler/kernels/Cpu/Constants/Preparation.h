// Work on constants that a function does only on its first call.
//
// Each such function starts with a call of `graft.prepare.NAME`, which fills
// globals unless a flag says that it has. There is no lock: calls that start
// together all do the work, so a failure or a fork leaves nobody waiting. For
// that, an op there must store nothing but the last value of each element.

#ifndef GRAFT_KERNELS_CPU_CONSTANTS_PREPARATION_H
#define GRAFT_KERNELS_CPU_CONSTANTS_PREPARATION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace graft::cpu {

class Preparation {
public:
  /// For the function around `op`.
  explicit Preparation(mlir::Operation *op);

  /// Whether `value` is the same in every call, and so are its elements. It may
  /// be in the body of a Linalg op; then it may vary with the loops, and can be
  /// computed at any of their points.
  bool isConstant(mlir::Value value);

  /// A buffer for use in front of `user`. `fill` writes it with an elementwise
  /// op, and may use any constant value. Equal buffers are shared. Null if
  /// the module has no room for it.
  mlir::Value
  prepare(mlir::RewriterBase &rewriter, mlir::Operation *user,
          mlir::MemRefType type,
          llvm::function_ref<void(mlir::OpBuilder &, mlir::Value)> fill);

private:
  bool computeIsConstant(mlir::Value value);
  mlir::Block *getBlock(mlir::RewriterBase &rewriter);

  /// Null if nothing can be prepared.
  mlir::func::FuncOp function;
  mlir::ModuleOp module;
  /// What the first call runs, if it exists yet.
  mlir::Block *block = nullptr;
  llvm::DenseMap<mlir::Value, bool> known;
  unsigned nesting = 0;
};

/// Sets each element of `buffer` to what `element` gives for its indices.
void emitTable(
    mlir::OpBuilder &builder, mlir::Location loc, mlir::Value buffer,
    llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::ValueRange)>
        element);

/// Gives `op` one more input, and returns its element.
mlir::BlockArgument addInput(mlir::linalg::GenericOp op, mlir::Value buffer,
                             mlir::AffineMap map);

/// Erases the ops of the body that nothing needs.
void eraseDeadSteps(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op);

/// `op`, or the linalg.generic that replaces it. Null if there can be none.
mlir::linalg::GenericOp generalize(mlir::RewriterBase &rewriter,
                                   mlir::linalg::LinalgOp op);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_CONSTANTS_PREPARATION_H
