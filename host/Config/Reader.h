// Reading config files, with what they extend and include.

#ifndef GRAFT_HOST_CONFIG_READER_H
#define GRAFT_HOST_CONFIG_READER_H

#include "Config/Config.h"

namespace graft {

/// Reads a config and applies each `KEY=VALUE` of `assignments`, but leaves its
/// `${name}`s and relative paths as written. With `hasOtherSchedules`, a param
/// that no stage uses may be for a knob of a schedule that the command line
/// runs.
llvm::FailureOr<Config> readConfig(llvm::StringRef nameOrPath,
                                   llvm::ArrayRef<std::string> assignments = {},
                                   bool hasOtherSchedules = false);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_READER_H
