// The guard in a plugin's entry point, for hosts that read no manifest.

#include "graft/PluginEntry.h"

#include "Manifest.h"
#include "graft/Spelling.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>
#include <mutex>

using namespace mlir;
using namespace graft;
using graft::detail::Admission;
using graft::detail::PluginDescriptor;

namespace {

struct SeenPlugin {
  const PluginDescriptor *descriptor;
  std::string path;
  Manifest manifest;
  Admission admission;
};

class PluginExtension
    : public DialectExtension<PluginExtension, transform::TransformDialect> {
public:
  explicit PluginExtension(const PluginDescriptor &plugin) : plugin(plugin) {}

  void apply(MLIRContext *, transform::TransformDialect *dialect) const final {
    plugin.addOps(*dialect);
  }

private:
  const PluginDescriptor &plugin;
};

} // namespace

/// The file name of a loaded libMLIR of another major version, if there is one.
static std::string findForeignMLIR() {
  std::string found;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *found) {
        StringRef name = llvm::sys::path::filename(library->dlpi_name);
        if (isForeignMLIRLibrary(name))
          *static_cast<std::string *>(found) = name;
        return 0;
      },
      &found);
  return found;
}

/// Sets the manifest and the admission of `plugin`. Returns the reason unless
/// it is admitted.
static std::string judge(SeenPlugin &plugin, ArrayRef<SeenPlugin> earlier) {
  llvm::Expected<Manifest> manifest =
      Manifest::parse(plugin.descriptor->manifest);
  if (!manifest)
    return toString(manifest.takeError());
  plugin.manifest = std::move(*manifest);
  if (llvm::Error error = plugin.manifest.checkCompatible())
    return toString(std::move(error));
  if (std::string library = findForeignMLIR(); !library.empty())
    return "expected a host on MLIR " + plugin.manifest.mlir +
           ", found one that uses " + library;

  for (const SeenPlugin &other : earlier) {
    if (other.admission != Admission::Admitted)
      continue;
    if (other.manifest == plugin.manifest) {
      plugin.admission = Admission::Copy;
      return "it is a copy of '" + other.path + "', which is already loaded";
    }
    if (llvm::Error error =
            plugin.manifest.checkDistinctFrom(other.manifest, other.path))
      return toString(std::move(error));
  }
  plugin.admission = Admission::Admitted;
  return "";
}

Admission graft::detail::admitPlugin(const PluginDescriptor &descriptor) {
  static std::mutex mutex;
  static std::vector<SeenPlugin> seen;
  std::scoped_lock lock(mutex);
  for (const SeenPlugin &plugin : seen)
    if (plugin.descriptor == &descriptor)
      return plugin.admission;

  Dl_info file;
  std::string path = dladdr(&descriptor, &file) ? file.dli_fname : "<unknown>";
  SeenPlugin plugin{&descriptor, path, {}, Admission::Refused};
  std::string reason = judge(plugin, seen);
  if (plugin.admission == Admission::Copy)
    llvm::errs() << "warning: skipping plugin '" << path << "': " << reason
                 << "\n";
  else if (plugin.admission == Admission::Refused)
    llvm::errs() << "error: cannot load plugin '" << path << "': " << reason
                 << "\n";
  return seen.emplace_back(std::move(plugin)).admission;
}

void graft::detail::extendTransformDialect(const PluginDescriptor &plugin,
                                           DialectRegistry &registry) {
  // A registry keeps one extension for each ID, so the ID is the plugin's own.
  registry.addExtension(TypeID::getFromOpaquePointer(&plugin),
                        std::make_unique<PluginExtension>(plugin));
  registerOpNameHints(registry);
}

void graft::detail::loadGeneratedDialect(Dialect &transform, const char *name,
                                         const char *user) {
  MLIRContext *context = transform.getContext();
  if (!context->getOrLoadDialect(name))
    emitError(UnknownLoc::get(context))
        << "'" << user << "' creates ops of the dialect '" << name
        << "', which this program has not registered";
}

bool graft::detail::isOpNameFree(Dialect &transform, const char *name) {
  MLIRContext *context = transform.getContext();
  if (!RegisteredOperationName::lookup(name, context))
    return true;
  emitError(UnknownLoc::get(context))
      << "a plugin defines '" << name << "', which is already registered";
  return false;
}
