#include "Plugins/PluginSet.h"

#include "Plugins/Activation.h"
#include "Plugins/SharedLibrary.h"
#include "Support/Depfile.h"
#include "Support/Files.h"
#include "Support/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace graft;

void PluginSet::Plugin::refuse(Error error) {
  state = State::Refused;
  reason = toString(std::move(error));
}

void PluginSet::consider(StringRef path, Origin origin) {
  std::string absolute = makeAbsolute(path);
  auto plugin = find_if(plugins, [&](const Plugin &other) {
    return other.path == absolute || sys::fs::equivalent(other.path, absolute);
  });
  if (plugin == plugins.end()) {
    plugin = plugins.insert(
        plugin, {absolute, origin, State::Pending, "", PluginFile()});
    if (Error error = PluginFile::inspect(absolute).moveInto(plugin->file))
      plugin->refuse(std::move(error));
  } else if (origin == Origin::Bundled && !plugin->isNamed()) {
    plugin->origin = origin;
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

/// As in mlir-opt, a name without a slash is looked up in LD_LIBRARY_PATH.
static std::string locate(const std::string &name) {
  if (StringRef(name).contains('/'))
    return name;
  return sys::Process::FindInEnvPath("LD_LIBRARY_PATH", name).value_or(name);
}

LogicalResult PluginSet::considerAll(const PluginRequest &request) {
  for (const std::string &name : request.dialectPlugins)
    consider(locate(name), Origin::DialectFlag);
  for (const std::string &name : request.passPlugins)
    consider(locate(name), Origin::PassFlag);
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
  if (!request.useDefaults)
    return success();

  // Like PATH, the variable may name folders that do not exist. Unlike there,
  // an empty entry is not the working directory.
  std::string searchPath =
      sys::Process::GetEnv("GRAFT_PLUGIN_PATH").value_or("");
  for (StringRef folder : split(searchPath, ':'))
    if (!folder.empty())
      std::ignore = considerFolder(folder);

  std::string own = getInstallPath("lib/graft/plugins");
  for (StringRef name : split(GRAFT_BUNDLED_PLUGINS, ','))
    consider((own + "/lib" + name + ".so").str(), Origin::Bundled);
  std::ignore = considerFolder(own);
  return success();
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

Error PluginSet::admit(Plugin &plugin, mlir::DialectRegistry &registry) {
  const std::optional<Manifest> &manifest = plugin.file.manifest;
  auto rivals = make_filter_range(plugins, [&](const Plugin &other) {
    return manifest && other.state == State::Loaded && other.file.manifest;
  });
  for (const Plugin &other : rivals) {
    bool isCopy = *manifest == *other.file.manifest;
    if (plugin.isNamed() ? isCopy
                         : manifest->name == other.file.manifest->name) {
      plugin.state = State::Skipped;
      bool losesOps = !all_of(manifest->ops, [&](const Manifest::Op &op) {
        return std::ranges::count(other.file.manifest->ops, op.name,
                                  &Manifest::Op::name) != 0;
      });
      plugin.isMissed =
          plugin.isNamed() || (plugin.origin == Origin::Bundled && losesOps);
      plugin.reason = (isCopy ? "it is a copy of '" : "it is shadowed by '") +
                      other.path +
                      (losesOps ? "', which lacks some of its ops"
                                : "', which is already loaded");
      return Error::success();
    }
  }
  for (const Plugin &other : rivals)
    if (Error error =
            manifest->checkDistinctFrom(*other.file.manifest, other.path))
      return error;
  if (Error error = activatePlugin(plugin.path, plugin.file, registry))
    return error;
  plugin.state = State::Loaded;
  recordInput(plugin.path);
  return Error::success();
}

LogicalResult PluginSet::load(const PluginRequest &request,
                              mlir::DialectRegistry &registry) {
  if (failed(considerAll(request)))
    return failure();
  for (int turn : {0, 1, 2})
    for (Plugin &plugin : plugins)
      if (plugin.state == State::Pending && getTurn(plugin) == turn)
        if (Error error = admit(plugin, registry))
          plugin.refuse(std::move(error));

  LogicalResult result = success();
  for (const Plugin &plugin : plugins) {
    bool isRefused = plugin.state == State::Refused;
    if (isRefused && plugin.origin != Origin::Folder)
      result = reportError("cannot load plugin '" + plugin.path +
                           "': " + plugin.reason);
    else if (isRefused || (plugin.state == State::Skipped && plugin.isMissed))
      WithColor::warning() << "skipping plugin '" << plugin.path
                           << "': " << plugin.reason << "\n";
  }
  return result;
}

std::vector<StringRef> PluginSet::getLoadedNames() const {
  std::vector<StringRef> names;
  for (const Plugin &plugin : plugins)
    if (plugin.state == State::Loaded && plugin.file.manifest)
      names.emplace_back(plugin.file.manifest->name);
  return names;
}

std::vector<std::string> PluginSet::getFlags() const {
  std::vector<std::string> flags;
  for (const Plugin &plugin : plugins)
    if (plugin.state == State::Loaded && plugin.origin != Origin::Bundled)
      flags.push_back((plugin.file.hasDialectEntry ? "--load-dialect-plugin="
                                                   : "--load-pass-plugin=") +
                      plugin.path);
  return flags;
}

void PluginSet::print(raw_ostream &os) const {
  for (const Plugin &plugin : plugins) {
    if (plugin.state != State::Loaded) {
      os << (plugin.state == State::Skipped ? "skipped " : "refused ")
         << plugin.path << "\n  " << plugin.reason << "\n";
      continue;
    }
    os << "loaded  " << plugin.path << "\n";
    const std::optional<Manifest> &manifest = plugin.file.manifest;
    if (!manifest) {
      os << "  a plain MLIR plugin, without a manifest\n";
      continue;
    }
    os << "  " << manifest->name << " " << manifest->version << " (SDK ABI "
       << manifest->sdkAbi << ", MLIR " << manifest->mlir << ", "
       << manifest->compiler << ")\n";
    for (const Manifest::Op &op : manifest->ops)
      os << "    " << op.name << ": " << op.summary << "\n";
  }
}
