// What the rewrites of a 2-D convolution need to know before they start.

#ifndef GRAFT_LINALG_CONVOLUTION_WINDOWS_H
#define GRAFT_LINALG_CONVOLUTION_WINDOWS_H

#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// Refuses unless `op` is on tensors, and each of its loops has a static extent
/// above zero, which one operand is enough to show.
Outcome requireStaticLoops(mlir::linalg::LinalgOp op, const Target &target);

/// Refuses unless all entries of the attribute `name` are 1, as they are if it
/// is missing. It is "strides" or "dilations".
Outcome requireUnitSteps(mlir::linalg::LinalgOp op, llvm::StringRef name,
                         const Target &target);

/// Gives each operand the static shape that the loops cover. The input is cut
/// down to its windows if its shape is dynamic, or if `trimsInput`.
void makeOperandsStatic(mlir::RewriterBase &rewriter, mlir::linalg::LinalgOp op,
                        bool trimsInput);

} // namespace graft

#endif // GRAFT_LINALG_CONVOLUTION_WINDOWS_H
