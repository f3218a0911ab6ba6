// Which plugins a tool loads, in what order, and what a refusal means.

#ifndef GRAFT_HOST_PLUGINS_PLUGINSET_H
#define GRAFT_HOST_PLUGINS_PLUGINSET_H

#include "Plugins/PluginFile.h"

#include "llvm/Support/LogicalResult.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace graft {

struct PluginRequest {
  std::vector<std::string> dialectPlugins;
  std::vector<std::string> passPlugins;
  /// Plugins of either kind.
  std::vector<std::string> files;
  std::vector<std::string> folders;
  /// Whether to search GRAFT_PLUGIN_PATH and the bundled plugins.
  bool useDefaults = true;
};

class PluginSet {
public:
  /// Loads what `request` names, then what its folders hold, then the defaults;
  /// of several plugins with one name, the first. A plugin that cannot be
  /// loaded is an error if it is bundled or named, and a warning otherwise.
  llvm::LogicalResult load(const PluginRequest &request,
                           mlir::DialectRegistry &registry);

  std::vector<llvm::StringRef> getLoadedNames() const;

  /// The flags that load the same plugins, beside the bundled ones.
  std::vector<std::string> getFlags() const;

  /// Lists every file that was considered: its ops, or why it is not loaded.
  void print(llvm::raw_ostream &os) const;

private:
  enum class Origin { DialectFlag, PassFlag, File, Folder, Bundled };
  enum class State { Pending, Loaded, Skipped, Refused };

  struct Plugin {
    std::string path;
    Origin origin;
    State state = State::Pending;
    std::string reason;
    PluginFile file;
    /// Skipped, though it was named, or is bundled and has no full stand-in.
    bool isMissed = false;

    bool isNamed() const { return origin <= Origin::File; }
    void refuse(llvm::Error error);
  };

  void consider(llvm::StringRef path, Origin origin);
  llvm::LogicalResult considerAll(const PluginRequest &request);
  int getTurn(const Plugin &plugin) const;
  llvm::Error admit(Plugin &plugin, mlir::DialectRegistry &registry);

  /// In order of precedence.
  std::vector<Plugin> plugins;
};

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_PLUGINSET_H
