#include "Plugins/PluginSet.h"

#include "Plugins/Activation.h"
#include "Plugins/Folders.h"
#include "Plugins/SharedLibrary.h"
#include "graft/Files.h"
#include "graft/Inputs.h"
#include "graft/Report.h"

#include "mlir/IR/DialectRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;

PluginSet &PluginSet::get() {
  // Never destroyed, as the libraries are not.
  static auto &plugins = *new PluginSet;
  return plugins;
}

void PluginSet::Plugin::refuse(Error error) {
  state = State::Refused;
  reason = toString(std::move(error));
}

LogicalResult PluginSet::Plugin::reportRefusal() const {
  return reportError("cannot load plugin '" + path + "': " + reason);
}

Error PluginSet::Plugin::activate(mlir::DialectRegistry &registry) {
  // The bundled plugins were linked against this very SDK, with `-z defs`.
  Expected<EntryPoints> entries = activatePlugin(
      path, file, origin == Origin::Bundled ? Binding::Lazy : Binding::Now,
      registry);
  if (!entries)
    return entries.takeError();
  findFactory = entries->findFactory;
  state = State::Loaded;
  recordInput(path);
  return Error::success();
}

void PluginSet::consider(StringRef path, Origin origin) {
  std::string absolute = makeAbsolute(path);
  std::optional<sys::fs::UniqueID> id;
  if (sys::fs::getUniqueID(absolute, id.emplace()))
    id.reset();
  auto plugin = find_if(plugins, [&](const Plugin &other) {
    return other.path == absolute || (id && other.id == id);
  });
  if (plugin == plugins.end()) {
    plugins.push_back({absolute, id, origin, State::Pending, "", PluginFile()});
    plugin = std::prev(plugins.end());
    if (Error error = PluginFile::inspect(absolute).moveInto(plugin->file))
      plugin->refuse(std::move(error));
  } else if (!plugin->isNamed()) {
    plugin->origin = std::max(plugin->origin, origin);
  }
  if (plugin->state == State::Refused)
    return;

  auto require = [&](bool isPresent, StringRef entry) {
    if (!isPresent)
      plugin->refuse(createStringError("expected the entry point " + entry +
                                       ", found only the other kind"));
  };
  if (origin == Origin::DialectFlag)
    require(plugin->file.hasDialectEntry, dialectEntryName);
  if (origin == Origin::PassFlag)
    require(plugin->file.hasPassEntry, passEntryName);
}

LogicalResult PluginSet::considerAll(const PluginRequest &request) {
  for (const std::string &name : request.dialectPlugins)
    consider(locatePlugin(name), Origin::DialectFlag);
  for (const std::string &name : request.passPlugins)
    consider(locatePlugin(name), Origin::PassFlag);
  for (const std::string &path : request.files)
    consider(path, Origin::File);

  auto considerFolder = [&](StringRef folder) {
    ErrorOr<std::vector<std::string>> paths = listFiles(folder, ".so");
    if (paths)
      for (const std::string &path : *paths)
        consider(path, Origin::Folder);
    return paths.getError();
  };
  for (const std::string &folder : request.folders)
    if (std::error_code error = considerFolder(folder))
      return reportError("cannot read the plugin folder '" + folder +
                         "': " + error.message());
  std::string own = getOwnPluginFolder();
  auto considerBundled = [&](StringRef names) {
    for (StringRef name : split(names, ','))
      consider((own + "/lib" + name + ".so").str(), Origin::Bundled);
  };
  if (!request.useDefaults) {
    considerBundled(GRAFT_PLUGINS_WITHOUT_OPS);
    return success();
  }

  for (const std::string &folder : getPluginSearchPath())
    std::ignore = considerFolder(folder);

  considerBundled(GRAFT_BUNDLED_PLUGINS);
  std::ignore = considerFolder(own);
  return success();
}

/// A file that a manifest `loads` lies beside its plugin, or else beside the
/// bundled ones.
void PluginSet::considerCompanions(const Plugin &plugin) {
  for (const std::string &name : plugin.file.manifest->loads) {
    std::string path = (sys::path::parent_path(plugin.path) + "/" + name).str();
    consider(sys::fs::exists(path) ? path : getOwnPluginFolder() + "/" + name,
             Origin::Companion);
  }
}

/// Lower turns load first. A stray file on the search path may stand in for a
/// bundled plugin of its name, but must not take a single op name from one.
/// Plain plugins come last, since only they are checked against all the rest.
int PluginSet::getTurn(const Plugin &plugin) const {
  if (!plugin.file.manifest)
    return 2;
  return none_of(plugins, [&](const Plugin &other) {
    return other.origin != Origin::Folder && other.file.manifest &&
           other.file.manifest->name == plugin.file.manifest->name;
  });
}

/// As in "ops", if `standIn` lacks one of those that `manifest` has.
static StringRef findLostKind(const Manifest &manifest,
                              const Manifest &standIn) {
  auto loses = [&](auto list) {
    return !all_of(manifest.*list, [&](const Manifest::Entry &entry) {
      return std::ranges::count(standIn.*list, entry.name,
                                &Manifest::Entry::name) != 0;
    });
  };
  return loses(&Manifest::ops)         ? "ops"
         : loses(&Manifest::passes)    ? "passes"
         : loses(&Manifest::targets)   ? "targets"
         : loses(&Manifest::devices)   ? "devices"
         : loses(&Manifest::importers) ? "importers"
                                       : "";
}

Error PluginSet::admit(Plugin &plugin, mlir::DialectRegistry &registry) {
  const std::optional<Manifest> &manifest = plugin.file.manifest;
  auto rivals = make_filter_range(plugins, [&](const Plugin &other) {
    return manifest && other.isAdmitted() && other.file.manifest;
  });
  for (const Plugin &other : rivals) {
    bool isCopy = *manifest == *other.file.manifest;
    if (plugin.isNamed() ? isCopy
                         : manifest->name == other.file.manifest->name) {
      plugin.state = State::Skipped;
      StringRef lost = findLostKind(*manifest, *other.file.manifest);
      plugin.isMissed = plugin.isNamed() ||
                        (plugin.origin == Origin::Bundled && !lost.empty());
      plugin.reason =
          (isCopy ? "it is a copy of '" : "it is shadowed by '") + other.path +
          (lost.empty() ? "', which is already loaded"
                        : "', which lacks some of its " + lost.str());
      return Error::success();
    }
  }
  for (const Plugin &other : rivals)
    if (Error error =
            manifest->checkDistinctFrom(*other.file.manifest, other.path))
      return error;
  if (manifest && manifest->isOnDemand && !plugin.isNamed())
    plugin.state = State::Waiting;
  else if (Error error = plugin.activate(registry))
    return error;
  if (manifest)
    considerCompanions(plugin);
  return Error::success();
}

LogicalResult PluginSet::load(const PluginRequest &request,
                              mlir::DialectRegistry &registry) {
  if (failed(considerAll(request)))
    return failure();
  detail::leaveLoadingToHost();
  // Admitting a plugin may add its companions to the end.
  for (int turn : {0, 1, 2})
    for (size_t index = 0; index < plugins.size(); ++index)
      if (Plugin &plugin = plugins[index];
          plugin.state == State::Pending && getTurn(plugin) <= turn)
        if (Error error = admit(plugin, registry))
          plugin.refuse(std::move(error));

  LogicalResult result = success();
  for (const Plugin &plugin : plugins) {
    bool isRefused = plugin.state == State::Refused;
    if (isRefused && plugin.origin != Origin::Folder)
      result = plugin.reportRefusal();
    else if (isRefused || (plugin.state == State::Skipped && plugin.isMissed))
      WithColor::warning() << "skipping plugin '" << plugin.path
                           << "': " << plugin.reason << "\n";
  }
  return result;
}

std::vector<const Manifest *> PluginSet::getManifests() const {
  std::vector<const Manifest *> manifests;
  for (const Plugin &plugin : plugins)
    if (plugin.isAdmitted() && plugin.file.manifest)
      manifests.push_back(&*plugin.file.manifest);
  return manifests;
}

StringRef PluginSet::getPath(const Manifest &manifest) const {
  return find_if(plugins,
                 [&](const Plugin &one) {
                   return one.file.manifest && &*one.file.manifest == &manifest;
                 })
      ->path;
}

FailureOr<graft::detail::Factory>
PluginSet::getFactory(const Manifest &manifest, const char *kind,
                      const std::string &name) {
  Plugin &plugin = *find_if(plugins, [&](const Plugin &one) {
    return one.file.manifest && &*one.file.manifest == &manifest;
  });
  if (plugin.state == State::Waiting) {
    mlir::DialectRegistry unused;
    if (Error error = plugin.activate(unused)) {
      plugin.refuse(std::move(error));
      return plugin.reportRefusal();
    }
  }
  if (plugin.findFactory)
    if (detail::Factory factory = plugin.findFactory(kind, name.c_str()))
      return factory;
  plugin.refuse(createStringError("expected the " + Twine(kind) + " '" + name +
                                  "' that its manifest lists, found none"));
  return plugin.reportRefusal();
}
