// Loops over a kernel's points.

#ifndef GRAFT_KERNELS_LOOPS_H
#define GRAFT_KERNELS_LOOPS_H

#include "IndexBuilder.h"
#include "Kernel.h"

namespace graft {

/// Emits all the work of `kernel` for one point of its parallel loops: the
/// other loops, in order, and the neighbours.
void emitSerialLoops(mlir::OpBuilder &builder, const Kernel &kernel,
                     llvm::ArrayRef<mlir::OpFoldResult> sizes,
                     Kernel::Values point);

/// Emits `body` where `condition` holds. A null condition does.
void emitWhere(const IndexBuilder &index, mlir::Value condition,
               llvm::function_ref<void()> body);

} // namespace graft

#endif // GRAFT_KERNELS_LOOPS_H
