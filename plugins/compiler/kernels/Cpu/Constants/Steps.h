// What the ops of Constants.td do.

#ifndef GRAFT_KERNELS_CPU_CONSTANTS_STEPS_H
#define GRAFT_KERNELS_CPU_CONSTANTS_STEPS_H

#include "Cpu/Dot.h"
#include "Cpu/Strategies.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace graft::cpu {

void hoistConstants(mlir::RewriterBase &rewriter, mlir::func::FuncOp function,
                    const Target &target);

/// `op` is a contraction that findVectorKernel takes. Returns what stands for
/// it.
mlir::Operation *packConstants(mlir::RewriterBase &rewriter,
                               mlir::linalg::LinalgOp op,
                               const Machine &machine,
                               const ProductOptions &options,
                               const Target &target);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_CONSTANTS_STEPS_H
