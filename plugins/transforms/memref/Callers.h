// Which calls may run a function.

#ifndef GRAFT_MEMREF_CALLERS_H
#define GRAFT_MEMREF_CALLERS_H

#include "mlir/IR/SymbolTable.h"

namespace graft {

/// Gathers the calls of a whole program once, at the first query.
class Callers {
public:
  /// The calls that name `function` or call its address. If that address goes
  /// anywhere else, also each indirect call and each call of external code.
  llvm::SmallVector<mlir::Operation *> of(mlir::Operation *function);

private:
  void index(mlir::Operation *op);

  mlir::SymbolTableCollection tables;
  llvm::DenseSet<mlir::Operation *> indexed, leaked;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *>> calls;
  llvm::SmallVector<mlir::Operation *> opaqueCalls;
};

} // namespace graft

#endif // GRAFT_MEMREF_CALLERS_H
