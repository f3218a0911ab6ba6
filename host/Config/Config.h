// What a config holds. All else in this folder builds on it.

#ifndef GRAFT_HOST_CONFIG_CONFIG_H
#define GRAFT_HOST_CONFIG_CONFIG_H

#include "Config/Params.h"

namespace graft {

/// The version of the format that this release writes and the newest it reads.
inline constexpr int configVersion = 1;

inline constexpr size_t maxStages = 1000;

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
  /// Tells stages of one name apart. Slashes nest parts, as in
  /// `fuse/decompose`.
  std::string part;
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
  /// Absolute paths, once the config is loaded.
  std::vector<Setting> link;
  Params params;
  std::vector<Stage> pipeline;
  Setting targetKind;
  Setting chip;
  Setting triple;
  Setting features;
  Setting emit;
};

/// Whether an entry of `plugins` is a file rather than a name.
bool isPluginPath(llvm::StringRef plugin);

/// The settings in which `${name}` stands for a param.
llvm::SmallVector<Setting *> getSettings(Config &config);

/// Adds the stages of `included` to `stages`, and what they need to `config`.
void appendIncluded(const Config &included, Config &config,
                    std::vector<Stage> &stages);

llvm::LogicalResult reportTooManyStages(const Place &place);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_CONFIG_H
