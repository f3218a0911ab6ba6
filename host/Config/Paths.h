// Where configs, and the files that they name, are found.

#ifndef GRAFT_HOST_CONFIG_PATHS_H
#define GRAFT_HOST_CONFIG_PATHS_H

#include "Config/Config.h"

namespace graft {

/// Whether `path` is a file of the shipped configs, and was reached as one.
bool isShipped(llvm::StringRef path);

/// The names of the shipped configs, sorted.
std::vector<std::string> getShippedConfigs();

/// `path` as seen from the file that holds `place`, made absolute.
std::string resolvePath(llvm::StringRef path, const Place &place);

/// The file of the shipped config that `reference` names, or else its path.
/// Reports a bare name that is neither.
llvm::FailureOr<std::string> findConfig(const Setting &reference);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_PATHS_H
