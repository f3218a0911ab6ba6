// Where configs, and the files that they name, are found.
//
// A name, such as `cpu` or `stages/prepare`, stands for a file with the
// extension of its kind under one of these folders, in this order: those of
// GRAFT_CONFIG_PATH, Graft's own, and `configs` in each folder of plugins.

#ifndef GRAFT_HOST_CONFIG_PATHS_H
#define GRAFT_HOST_CONFIG_PATHS_H

#include "Config/Config.h"

namespace graft {

/// Says where plugins lie, before any config is read.
void setPluginFolders(llvm::ArrayRef<std::string> folders);

/// Whether `path` is a file of the shipped configs, and was reached as one.
bool isShipped(llvm::StringRef path);

/// The file of the shipped config of this name, so that no other can stand in
/// for it. If Graft ships none, the name.
std::string preferShipped(llvm::StringRef name);

/// The configs that have a name without a slash, sorted.
std::vector<std::string> getConfigNames();

/// Whether a value of --config is a name rather than a path.
bool isConfigName(llvm::StringRef reference);

/// `path` as seen from the file that holds `place`, made absolute.
std::string resolvePath(llvm::StringRef path, const Place &place);

/// The file of the config that `reference` names, or else its path. Reports
/// what looks like a name and is none. A name passes over the `open` files, so
/// that a config can extend the one that it hides.
llvm::FailureOr<std::string> findConfig(const Setting &reference,
                                        llvm::ArrayRef<std::string> open);

/// The absolute path of a stage's schedule, which need not exist.
std::string findSchedule(const Setting &reference);

/// The end of a message about a schedule that is not there.
std::string suggestSchedule(const Setting &reference);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_PATHS_H
