// The guard in a plugin's entry point, for hosts that read no manifest.

#include "graft/PluginEntry.h"

#include "Admitted.h"
#include "graft/Spelling.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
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
  /// Unread until it is needed, if the host has judged the plugin.
  std::optional<Manifest> manifest;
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
  if (llvm::Error error = plugin.manifest->checkCompatible())
    return toString(std::move(error));
  if (std::string library = findForeignMLIR(); !library.empty())
    return "expected a host on MLIR " + plugin.manifest->mlir +
           ", found one that uses " + library;

  for (const SeenPlugin &other : earlier) {
    if (other.admission != Admission::Admitted)
      continue;
    if (other.manifest == plugin.manifest) {
      plugin.admission = Admission::Copy;
      return "it is a copy of '" + other.path + "', which is already loaded";
    }
    if (llvm::Error error =
            plugin.manifest->checkDistinctFrom(*other.manifest, other.path))
      return toString(std::move(error));
  }
  plugin.admission = Admission::Admitted;
  return "";
}

static std::mutex mutex;
static std::vector<SeenPlugin> seen;
static bool doesHostLoad = false;

/// The shared object that holds `address`.
static std::string getFileOf(const void *address) {
  Dl_info file;
  return dladdr(address, &file) ? file.dli_fname : "<unknown>";
}

Admission graft::detail::admitPlugin(const PluginDescriptor &descriptor) {
  std::scoped_lock lock(mutex);
  for (const SeenPlugin &plugin : seen)
    if (plugin.descriptor == &descriptor)
      return plugin.admission;
  if (doesHostLoad) {
    seen.push_back({&descriptor, "", std::nullopt, Admission::Admitted});
    return Admission::Admitted;
  }

  std::string path = getFileOf(&descriptor);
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

bool graft::anyAdmitted(function_ref<bool(const Manifest &)> holds) {
  std::scoped_lock lock(mutex);
  return llvm::any_of(seen, [&](SeenPlugin &plugin) {
    if (plugin.admission != Admission::Admitted)
      return false;
    if (!plugin.manifest)
      plugin.manifest = cantFail(Manifest::parse(plugin.descriptor->manifest));
    return holds(*plugin.manifest);
  });
}

std::string graft::getBundledFolder() {
  SmallString<128> library;
  std::ignore = llvm::sys::fs::real_path(getFileOf(&seen), library);
  return (llvm::sys::path::parent_path(library) + "/graft/plugins").str();
}

void graft::detail::leaveLoadingToHost() { doesHostLoad = true; }

/// Loads the file `name` from beside `plugin`, or else from beside the bundled
/// plugins.
static void loadCompanion(const PluginDescriptor &plugin, StringRef name,
                          DialectRegistry &registry) {
  using llvm::sys::path::parent_path;
  std::string path = (parent_path(getFileOf(&plugin)) + "/" + name).str();
  if (!llvm::sys::fs::exists(path))
    path = getBundledFolder() + "/" + name.str();
  llvm::Expected<DialectPlugin> companion = DialectPlugin::load(path);
  if (companion)
    companion->registerDialectRegistryCallbacks(registry);
  else
    llvm::errs() << "error: cannot load plugin '" << path
                 << "': " << toString(companion.takeError()) << "\n";
}

void graft::detail::extendTransformDialect(const PluginDescriptor &plugin,
                                           DialectRegistry &registry) {
  // A registry keeps one extension for each ID, so the ID is the plugin's own.
  bool isNew = registry.addExtension(TypeID::getFromOpaquePointer(&plugin),
                                     std::make_unique<PluginExtension>(plugin));
  registerOpNameHints(registry);
  if (!isNew || doesHostLoad)
    return;
  Manifest manifest = cantFail(Manifest::parse(plugin.manifest));
  for (const std::string &name : manifest.loads)
    loadCompanion(plugin, name, registry);
}

void graft::detail::loadGeneratedDialect(Dialect &transform, const char *name,
                                         const char *user) {
  MLIRContext *context = transform.getContext();
  if (!context->getOrLoadDialect(name))
    emitError(UnknownLoc::get(context))
        << "'" << user << "' creates ops of the dialect '" << name
        << "', which this program has not registered";
}

/// Whether a plugin defines the op `name`, and so does a part of it.
static bool isKeptFromPart(StringRef name) {
  llvm::StringSet<> definers;
  return anyAdmitted([&](const Manifest &manifest) {
    if (!std::ranges::count(manifest.ops, name, &Manifest::Op::name))
      return false;
    definers.insert(manifest.name);
    return definers.contains(manifest.partOf);
  });
}

bool graft::detail::isOpNameFree(Dialect &transform, const char *name) {
  MLIRContext *context = transform.getContext();
  if (!RegisteredOperationName::lookup(name, context))
    return true;
  if (!isKeptFromPart(name))
    emitError(UnknownLoc::get(context))
        << "a plugin defines '" << name << "', which is already registered";
  return false;
}
