// Reading config files, with what they extend and include.

#ifndef GRAFT_HOST_CONFIG_READER_H
#define GRAFT_HOST_CONFIG_READER_H

#include "Config/Config.h"

namespace graft {

/// The names of the shipped configs, sorted.
std::vector<std::string> getShippedConfigs();

/// `path` as seen from the file that holds `place`, made absolute.
std::string resolvePath(llvm::StringRef path, const Place &place);

/// Reads a config, but leaves its `${name}`s and relative paths as written.
llvm::FailureOr<Config> readConfig(llvm::StringRef nameOrPath);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_READER_H
