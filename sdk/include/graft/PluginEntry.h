// What the generated entry point of a plugin calls. Not for use by hand.

#ifndef GRAFT_PLUGINENTRY_H
#define GRAFT_PLUGINENTRY_H

#include <cstddef>
#include <cstdint>

namespace mlir {
class Dialect;
class DialectRegistry;
} // namespace mlir

namespace graft::detail {

/// Later versions add fields at the end; `size` tells which are present.
struct PluginDescriptor {
  size_t size;
  const char *manifest;
  /// Adds the plugin's ops to the Transform dialect.
  void (*addOps)(mlir::Dialect &);
};

enum class Admission : int32_t {
  Admitted,
  /// The same plugin is already in the process, from another file.
  Copy,
  Refused,
};

/// Decides whether a plugin can join this process. The first time that it
/// cannot, says why on standard error.
Admission admitPlugin(const PluginDescriptor &plugin);

/// Tells the SDK that the host itself judges manifests, and loads what their
/// `loads` name. Otherwise, admitPlugin and extendTransformDialect do.
void leaveLoadingToHost();

/// A plugin with targets, devices or importers exports this function. It gives
/// the factory of the one with that `kind` and `name`, or null.
inline constexpr char factoryEntryName[] = "graftFindFactory";
using Factory = void (*)();
using FindFactory = Factory(const char *kind, const char *name);

void extendTransformDialect(const PluginDescriptor &plugin,
                            mlir::DialectRegistry &registry);

/// Loads a dialect whose ops the op called `user` creates.
void loadGeneratedDialect(mlir::Dialect &transform, const char *name,
                          const char *user);

/// Whether no op is called `name` yet. If one is, emits an error, unless its
/// plugin is one that the other is `part_of`.
bool isOpNameFree(mlir::Dialect &transform, const char *name);

} // namespace graft::detail

#endif // GRAFT_PLUGINENTRY_H
