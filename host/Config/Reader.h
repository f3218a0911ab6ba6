// Reading config files, with what they extend and include.

#ifndef GRAFT_HOST_CONFIG_READER_H
#define GRAFT_HOST_CONFIG_READER_H

#include "Config/Config.h"

namespace graft {

inline constexpr size_t maxStages = 1000;

llvm::LogicalResult reportTooManyStages(const Place &place);

/// Whether `path` is a file of the shipped configs, and was reached as one.
bool isShipped(llvm::StringRef path);

/// The names of the shipped configs, sorted.
std::vector<std::string> getShippedConfigs();

/// `path` as seen from the file that holds `place`, made absolute.
std::string resolvePath(llvm::StringRef path, const Place &place);

/// The settings in which `${name}` stands for a param.
llvm::SmallVector<Setting *> getSettings(Config &config);

/// Adds the stages of `included` to `stages`, and what they need to `config`.
void appendIncluded(const Config &included, Config &config,
                    std::vector<Stage> &stages);

/// Reads a config and applies each `KEY=VALUE` of `assignments`, but leaves its
/// `${name}`s and relative paths as written.
llvm::FailureOr<Config>
readConfig(llvm::StringRef nameOrPath,
           llvm::ArrayRef<std::string> assignments = {});

} // namespace graft

#endif // GRAFT_HOST_CONFIG_READER_H
