// What a caller needs to know of a function beyond its type.

#ifndef GRAFT_LOWERING_PREPARE_DESCRIBECALLS_H
#define GRAFT_LOWERING_PREPARE_DESCRIBECALLS_H

#include "Prepare/Extents.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace graft {

/// Marks the memref arguments that `function` only reads.
void markUnwrittenArguments(mlir::func::FuncOp function);

/// Records the dynamic extents of each result, if `atStart` can compute them.
void describeResults(mlir::func::FuncOp function, Extents &atStart);

} // namespace graft

#endif // GRAFT_LOWERING_PREPARE_DESCRIBECALLS_H
