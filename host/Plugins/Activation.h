// Running a plugin's entry points.

#ifndef GRAFT_HOST_PLUGINS_ACTIVATION_H
#define GRAFT_HOST_PLUGINS_ACTIVATION_H

#include "Plugins/PluginFile.h"
#include "Plugins/SharedLibrary.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace graft {

/// Loads an inspected plugin, and registers its ops and passes. If the plugin's
/// own code crashes, the process is past saving: this names the plugin and
/// exits with status 1.
llvm::Expected<EntryPoints> activatePlugin(const std::string &path,
                                           const PluginFile &file,
                                           Binding binding,
                                           mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_ACTIVATION_H
