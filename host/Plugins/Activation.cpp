#include "Plugins/Activation.h"

#include "Plugins/OpProbe.h"
#include "graft/Report.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Support/CrashRecoveryContext.h"

using namespace llvm;
using namespace graft;

static Error checkEntry(uint32_t apiVersion, bool hasCallback) {
  if (apiVersion != MLIR_PLUGIN_API_VERSION)
    return createStringError("expected version " +
                             Twine(MLIR_PLUGIN_API_VERSION) +
                             " of the plugin API, found " + Twine(apiVersion));
  if (!hasCallback)
    return createStringError(
        "expected a callback from its entry point, found null");
  return Error::success();
}

static Error explainLoaderError(Error error) {
  std::string reason = toString(std::move(error));
  if (StringRef(reason).contains("checkImplementsTransform"))
    return createStringError("expected a plugin built with -DNDEBUG, as this "
                             "MLIR is, found one that "
                             "needs MLIR's assertions");
  return createStringError(
      "expected every library and symbol that it needs, but the loader says: " +
      reason);
}

static Expected<EntryPoints> runEntryPoints(const std::string &path,
                                            const PluginFile &file,
                                            Binding binding,
                                            mlir::DialectRegistry &registry) {
  Expected<EntryPoints> entries = openSharedLibrary(path, binding);
  if (!entries)
    return explainLoaderError(entries.takeError());

  if (entries->dialect) {
    auto [version, name, release, callback] = entries->dialect();
    if (Error error = checkEntry(version, callback))
      return error;
    mlir::DialectRegistry own;
    callback(file.manifest ? &registry : &own);
    if (!file.manifest)
      if (Error error = addPlainPlugin(own, registry))
        return error;
  }
  if (entries->passes) {
    auto [version, name, release, callback] = entries->passes();
    if (Error error = checkEntry(version, callback))
      return error;
    callback();
  }
  return entries;
}

[[noreturn]] static void abandon(const std::string &path, const Twine &reason) {
  (void)reportError("cannot load plugin '" + path + "': " + reason);
  std::_Exit(1);
}

Expected<EntryPoints> graft::activatePlugin(const std::string &path,
                                            const PluginFile &file,
                                            Binding binding,
                                            mlir::DialectRegistry &registry) {
  if (file.manifest)
    if (Error error = checkOpNamesAreFree(*file.manifest, registry))
      return error;

  // MLIR reports a pass or a dialect whose name is taken as a fatal error.
  ScopedFatalErrorHandler onFatalError(
      [](void *path, const char *reason, bool) {
        abandon(*static_cast<std::string *>(path), reason);
      },
      const_cast<std::string *>(&path));
  std::optional<Expected<EntryPoints>> result;
  CrashRecoveryContext::Enable();
  bool survived = CrashRecoveryContext().RunSafely(
      [&] { result.emplace(runEntryPoints(path, file, binding, registry)); });
  CrashRecoveryContext::Disable();
  if (!survived)
    abandon(path, "expected it to register itself, but its code crashed");
  return std::move(*result);
}
