// An importer: what turns a file of another format into a payload. A
// Graft_Importer of graft/Backend.td names the function that makes one.

#ifndef GRAFT_IMPORTER_H
#define GRAFT_IMPORTER_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace graft {

class Importer {
public:
  virtual ~Importer();

  /// Gives null after emitting an error. The identifier of `file` is its path.
  /// `context` has all of MLIR registered, and the host verifies the module.
  /// Pass any other file that is read to recordInput.
  virtual mlir::OwningOpRef<mlir::ModuleOp>
  read(llvm::MemoryBufferRef file, mlir::MLIRContext &context) const = 0;
};

} // namespace graft

#endif // GRAFT_IMPORTER_H
