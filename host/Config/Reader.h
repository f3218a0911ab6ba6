// Reading config files, with what they extend and include.

#ifndef GRAFT_HOST_CONFIG_READER_H
#define GRAFT_HOST_CONFIG_READER_H

#include "Config/Config.h"

namespace graft {

/// Reads a config and applies each `KEY=VALUE` of `assignments`, but leaves its
/// `${name}`s and relative paths as written.
llvm::FailureOr<Config>
readConfig(llvm::StringRef nameOrPath,
           llvm::ArrayRef<std::string> assignments = {});

} // namespace graft

#endif // GRAFT_HOST_CONFIG_READER_H
