// The targets, devices and importers that the plugins' manifests list.

#ifndef GRAFT_HOST_PLUGINS_PROVIDED_H
#define GRAFT_HOST_PLUGINS_PROVIDED_H

#include "Plugins/PluginSet.h"

#include "llvm/ADT/SmallVector.h"

namespace graft {

/// One of a manifest's lists, over all plugins in order of precedence.
template <typename Entry>
class Provided {
public:
  explicit Provided(std::vector<Entry> Manifest::*list) {
    for (const Manifest *manifest : PluginSet::get().getManifests()) {
      for (const Entry &entry : manifest->*list) {
        entries.push_back(&entry);
        manifests.push_back(manifest);
      }
    }
  }

  auto getEntries() const { return llvm::make_pointee_range(entries); }

  llvm::SmallVector<llvm::StringRef> getNames() const {
    llvm::SmallVector<llvm::StringRef> names;
    for (const Entry *entry : entries)
      names.push_back(entry->name);
    return names;
  }

  /// Null if there is none of this name.
  const Entry *find(llvm::StringRef name) const {
    auto found = std::ranges::find(entries, name, &Entry::name);
    return found == entries.end() ? nullptr : *found;
  }

  /// Loads the plugin of `entry`, if need be. `Function` is the type that
  /// graft/Backend.td gives for this `kind`.
  template <typename Function>
  llvm::FailureOr<Function *> getFactory(const char *kind,
                                         const Entry &entry) const {
    const Manifest *manifest =
        manifests[llvm::find(entries, &entry) - entries.begin()];
    llvm::FailureOr<detail::Factory> factory =
        PluginSet::get().getFactory(*manifest, kind, entry.name);
    if (failed(factory))
      return llvm::failure();
    return reinterpret_cast<Function *>(*factory);
  }

private:
  llvm::SmallVector<const Entry *> entries;
  /// The manifest of each.
  llvm::SmallVector<const Manifest *> manifests;
};

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_PROVIDED_H
