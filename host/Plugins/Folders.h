// The folders in which plugins lie.

#ifndef GRAFT_HOST_PLUGINS_FOLDERS_H
#define GRAFT_HOST_PLUGINS_FOLDERS_H

#include "Plugins/PluginSet.h"

namespace graft {

/// That of the bundled plugins, and of those that are installed beside them.
std::string getOwnPluginFolder();

/// Those of GRAFT_PLUGIN_PATH, which need not exist.
std::vector<std::string> getPluginSearchPath();

/// The file that a --load-*-plugin flag names.
std::string locatePlugin(const std::string &name);

/// Every folder that `request` searches or has a file from, in order of
/// precedence.
std::vector<std::string> getPluginFolders(const PluginRequest &request);

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_FOLDERS_H
