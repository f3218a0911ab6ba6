// Which plugins a tool loads, in what order, and what a refusal means.

#ifndef GRAFT_HOST_PLUGINS_PLUGINSET_H
#define GRAFT_HOST_PLUGINS_PLUGINSET_H

#include "Plugins/PluginFile.h"
#include "graft/PluginEntry.h"

#include "llvm/Support/FileSystem/UniqueID.h"
#include "llvm/Support/LogicalResult.h"

#include <deque>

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
  /// Whether to search GRAFT_PLUGIN_PATH and Graft's own folder. The bundled
  /// plugins that have no ops are there either way.
  bool useDefaults = true;
};

class PluginSet {
public:
  /// A process has one, as it has one set of libraries and of passes.
  static PluginSet &get();

  /// Loads what `request` names, then what its folders hold, then the defaults;
  /// of several plugins with one name, the first. A plugin that cannot be
  /// loaded is an error if it is bundled or named, and a warning otherwise. One
  /// that is `on_demand` and is not named waits for getFactory.
  llvm::LogicalResult load(const PluginRequest &request,
                           mlir::DialectRegistry &registry);

  /// Of the plugins that are loaded or waiting, in order of precedence.
  std::vector<const Manifest *> getManifests() const;

  /// The file of one of those manifests.
  llvm::StringRef getPath(const Manifest &manifest) const;

  /// The factory of a `kind` and `name` that one of those manifests lists.
  /// Loads its plugin if that is waiting, and reports an error if it cannot.
  llvm::FailureOr<detail::Factory> getFactory(const Manifest &manifest,
                                              const char *kind,
                                              const std::string &name);

  /// The flags that load the same plugins, beside the bundled ones.
  std::vector<std::string> getFlags() const;

  /// The flags that give stock mlir-opt the same ops and passes.
  std::vector<std::string> getStockFlags() const;

  /// Lists every file that was considered: what it defines, or why it is not
  /// loaded.
  void print(llvm::raw_ostream &os) const;

private:
  enum class Origin { DialectFlag, PassFlag, File, Folder, Companion, Bundled };
  enum class State { Pending, Waiting, Loaded, Skipped, Refused };

  struct Plugin {
    std::string path;
    /// Which file that is, if it exists.
    std::optional<llvm::sys::fs::UniqueID> id;
    Origin origin;
    State state = State::Pending;
    std::string reason;
    PluginFile file;
    /// Skipped, though it was named, or is bundled and has no full stand-in.
    bool isMissed = false;
    detail::FindFactory *findFactory = nullptr;

    bool isNamed() const { return origin <= Origin::File; }
    bool isAdmitted() const {
      return state == State::Waiting || state == State::Loaded;
    }
    void refuse(llvm::Error error);
    llvm::LogicalResult reportRefusal() const;
    llvm::Error activate(mlir::DialectRegistry &registry);
  };

  PluginSet() = default;

  void consider(llvm::StringRef path, Origin origin);
  llvm::LogicalResult considerAll(const PluginRequest &request);
  void considerCompanions(const Plugin &plugin);
  int getTurn(const Plugin &plugin) const;
  llvm::Error admit(Plugin &plugin, mlir::DialectRegistry &registry);

  /// In order of precedence.
  std::deque<Plugin> plugins;
};

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_PLUGINSET_H
