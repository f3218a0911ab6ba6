// A config, with `extends`, `include`, `${name}` and paths resolved.

#ifndef GRAFT_HOST_CONFIG_LOAD_H
#define GRAFT_HOST_CONFIG_LOAD_H

#include "Config/Config.h"

namespace graft {

/// Reads the config of this name, or else this file, and applies each
/// `KEY=VALUE` of `assignments`; see readConfig. Reports its own errors.
llvm::FailureOr<Config> loadConfig(llvm::StringRef nameOrPath,
                                   llvm::ArrayRef<std::string> assignments,
                                   bool hasOtherSchedules = false);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_LOAD_H
