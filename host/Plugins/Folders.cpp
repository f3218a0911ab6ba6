#include "Plugins/Folders.h"

#include "graft/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace graft;

std::string graft::getOwnPluginFolder() {
  return getInstallPath("lib/graft/plugins");
}

/// Unlike in PATH, an empty entry is not the working directory.
std::vector<std::string> graft::getPluginSearchPath() {
  std::vector<std::string> folders;
  std::string variable = sys::Process::GetEnv("GRAFT_PLUGIN_PATH").value_or("");
  for (StringRef folder : split(variable, ':'))
    if (!folder.empty())
      folders.emplace_back(folder);
  return folders;
}

/// As in mlir-opt, a name without a slash is looked up in LD_LIBRARY_PATH.
std::string graft::locatePlugin(const std::string &name) {
  if (StringRef(name).contains('/'))
    return name;
  return sys::Process::FindInEnvPath("LD_LIBRARY_PATH", name).value_or(name);
}

std::vector<std::string> graft::getPluginFolders(const PluginRequest &request) {
  std::vector<std::string> folders;
  for (const std::string &name :
       concat<const std::string>(request.dialectPlugins, request.passPlugins))
    folders.emplace_back(
        sys::path::parent_path(makeAbsolute(locatePlugin(name))));
  append_range(folders, request.folders);
  if (request.useDefaults) {
    append_range(folders, getPluginSearchPath());
    folders.push_back(getOwnPluginFolder());
  }
  return folders;
}
