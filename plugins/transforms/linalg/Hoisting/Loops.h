// Moving ops out of a loop that may have no iterations.

#ifndef GRAFT_LINALG_HOISTING_LOOPS_H
#define GRAFT_LINALG_HOISTING_LOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace graft {

/// Creates the test whether `loop`, an scf.for or an affine.for, runs its body.
/// The bounds are looked up in `mapping`.
mlir::Value createEntryTest(mlir::OpBuilder &builder,
                            mlir::LoopLikeOpInterface loop,
                            const mlir::IRMapping &mapping = {});

/// Puts such a loop in an scf.if on that test, so that what is then placed
/// next to it runs only if it does.
void guardLoop(mlir::RewriterBase &rewriter, mlir::LoopLikeOpInterface loop);

/// Makes `loop` carry `init` and `yielded` in the place of `argument`, which
/// takes their type. `restore`, called behind the loop, turns the new result
/// into what the users of the old one expect.
void carryInstead(mlir::RewriterBase &rewriter, mlir::scf::ForOp loop,
                  mlir::BlockArgument argument, mlir::Value init,
                  mlir::Value yielded,
                  llvm::function_ref<mlir::Value(mlir::Value)> restore);

} // namespace graft

#endif // GRAFT_LINALG_HOISTING_LOOPS_H
