// The main functions of Graft's tools.

#ifndef GRAFT_HOST_DRIVER_TOOLS_H
#define GRAFT_HOST_DRIVER_TOOLS_H

#include "llvm/Support/LogicalResult.h"

namespace graft {

llvm::LogicalResult runOpt(int argc, char **argv);
llvm::LogicalResult runRun(int argc, char **argv);
llvm::LogicalResult runTune(int argc, char **argv);
llvm::LogicalResult runLanguageServer(int argc, char **argv);
llvm::LogicalResult runNewPlugin(int argc, char **argv);

} // namespace graft

#endif // GRAFT_HOST_DRIVER_TOOLS_H
