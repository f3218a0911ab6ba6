// Inputs of other formats than MLIR's, read by the plugins' importers.

#ifndef GRAFT_HOST_PLUGINS_IMPORT_H
#define GRAFT_HOST_PLUGINS_IMPORT_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace graft {

/// Whether an importer takes files with the extension of `path`.
bool hasImporter(llvm::StringRef path);

/// The verified module, or null after an error. The identifier of `file` is a
/// path for which hasImporter holds.
mlir::OwningOpRef<mlir::ModuleOp> importFile(llvm::MemoryBufferRef file,
                                             mlir::MLIRContext &context);

/// Carries that module to the context of MlirOptMain, which only parses. The
/// data of its resources stays where the importer put it.
class ImportedModule {
public:
  /// Bytecode without that data, under the same identifier; null after an
  /// error.
  std::unique_ptr<llvm::MemoryBuffer>
  read(std::unique_ptr<llvm::MemoryBuffer> file,
       const mlir::DialectRegistry &registry);

  /// Gives the data to the context that has parsed the bytecode, and that this
  /// object outlives.
  void restoreResources(mlir::MLIRContext *context);

private:
  /// The data may lie in either of the first two.
  std::unique_ptr<llvm::MemoryBuffer> source;
  std::unique_ptr<mlir::MLIRContext> origin;
};

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_IMPORT_H
