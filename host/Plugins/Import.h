// Inputs of other formats than MLIR's, read by the plugins' importers.

#ifndef GRAFT_HOST_PLUGINS_IMPORT_H
#define GRAFT_HOST_PLUGINS_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace graft {

/// Whether an importer takes files with the extension of `path`.
bool hasImporter(llvm::StringRef path);

/// The verified module, or null after an error. The identifier of `file` is a
/// path for which hasImporter holds.
mlir::OwningOpRef<mlir::ModuleOp> importFile(llvm::MemoryBufferRef file,
                                             mlir::MLIRContext &context);

/// That module as bytecode, under the same identifier.
std::unique_ptr<llvm::MemoryBuffer>
importAsBytecode(llvm::MemoryBufferRef file,
                 const mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_IMPORT_H
