// A config, with `extends`, `include` and `${name}` resolved.

#ifndef GRAFT_HOST_CONFIG_CONFIG_H
#define GRAFT_HOST_CONFIG_CONFIG_H

#include "Config/Params.h"

namespace graft {

/// The version of the format that this release writes and the newest it reads.
inline constexpr int configVersion = 1;

/// A text value and where it was written. It is empty if it was not given.
struct Setting {
  std::string text;
  Place place;
  /// Once references are filled in, the offset in the file of each character.
  std::vector<uint32_t> origins = {}; // NOLINT(*-redundant-member-init)

  explicit operator bool() const { return !text.empty(); }
};

/// Has a schedule or passes, never both.
struct Stage {
  std::string name;
  Setting schedule;
  Setting entry;
  Setting passes;
  /// As in lighthouse, a schedule may lack `__transform_main`.
  bool mayEnterFirstSequence = false;
};

struct Config {
  std::string description;
  /// Names of plugins, and absolute paths.
  std::vector<Setting> plugins;
  Params params;
  std::vector<Stage> pipeline;
  Setting targetKind;
  Setting chip;
  Setting emit;
};

/// Reads the shipped config of this name, or else this file, and applies each
/// `KEY=VALUE` of `assignments`. Reports its own errors.
llvm::FailureOr<Config> loadConfig(llvm::StringRef nameOrPath,
                                   llvm::ArrayRef<std::string> assignments);

/// Whether an entry of `plugins` is a file rather than a name.
bool isPluginPath(llvm::StringRef plugin);

/// Prints YAML that reads back as the same config, from any folder.
void printConfig(const Config &config, llvm::raw_ostream &os);

/// Prints the name and description of each shipped config.
llvm::LogicalResult listConfigs(llvm::raw_ostream &os);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_CONFIG_H
