// Which random numbers suit an argument, so that a check has a verdict.

#ifndef GRAFT_HOST_RUN_RANDOMRANGES_H
#define GRAFT_HOST_RUN_RANDOMRANGES_H

#include "Run/Elements.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace graft {

/// One for each argument.
llvm::SmallVector<RandomRange> chooseRandomRanges(mlir::func::FuncOp function);

} // namespace graft

#endif // GRAFT_HOST_RUN_RANDOMRANGES_H
