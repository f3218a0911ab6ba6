// Changing what a loop carries.

#ifndef GRAFT_LINALG_HOISTING_CARRIEDVALUES_H
#define GRAFT_LINALG_HOISTING_CARRIEDVALUES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace graft {

/// Makes `loop` carry `init` and `yielded` in the place of `argument`, which
/// takes their type. `restore`, called behind the loop, turns the new result
/// into what the users of the old one expect.
void carryInstead(mlir::RewriterBase &rewriter, mlir::scf::ForOp loop,
                  mlir::BlockArgument argument, mlir::Value init,
                  mlir::Value yielded,
                  llvm::function_ref<mlir::Value(mlir::Value)> restore);

} // namespace graft

#endif // GRAFT_LINALG_HOISTING_CARRIEDVALUES_H
