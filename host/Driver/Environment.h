// What every tool starts from: MLIR, the plugins and the config.

#ifndef GRAFT_HOST_DRIVER_ENVIRONMENT_H
#define GRAFT_HOST_DRIVER_ENVIRONMENT_H

#include "Config/Config.h"
#include "Driver/Arguments.h"

#include "mlir/IR/DialectRegistry.h"

namespace graft {

struct Environment {
  Arguments arguments;
  /// Empty without --config. If the command line brings schedules, a --set may
  /// still wait for their knobs.
  Config config;
  /// The files that it consists of, and those that it names.
  std::vector<std::string> configFiles;
  mlir::DialectRegistry registry;

  /// Registers all of MLIR, reads the config, and loads the plugins.
  llvm::LogicalResult setUp(int argc, char **argv);
};

} // namespace graft

#endif // GRAFT_HOST_DRIVER_ENVIRONMENT_H
