// graft-lsp-server: MLIR's language server, with the plugins loaded.

#include "Driver/Environment.h"
#include "Driver/Tools.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

llvm::LogicalResult graft::runLanguageServer(int argc, char **argv) {
  Environment environment;
  if (failed(environment.setUp(argc, argv)))
    return llvm::failure();
  return mlir::MlirLspServerMain(environment.arguments.getArgc(),
                                 environment.arguments.getArgv(),
                                 environment.registry);
}
