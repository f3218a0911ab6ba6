// Compiling one function of a module: --entry.

#ifndef GRAFT_HOST_PIPELINE_ENTRY_H
#define GRAFT_HOST_PIPELINE_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace graft {

/// The function of this name, or without one, the only public function. Reports
/// an error if there is none.
llvm::FailureOr<mlir::func::FuncOp> findFunction(mlir::ModuleOp module,
                                                 llvm::StringRef name);

/// Adds a pass that makes `function` the only public one, and drops the others
/// unless it calls them.
void addEntryPass(llvm::StringRef function, mlir::PassManager &manager);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_ENTRY_H
