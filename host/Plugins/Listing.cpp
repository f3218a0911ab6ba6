// A set of plugins as text: as flags, and for --list-plugins.

#include "Plugins/PluginSet.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace graft;

constexpr char dialectFlag[] = "--load-dialect-plugin=";
constexpr char passFlag[] = "--load-pass-plugin=";

std::vector<std::string> PluginSet::getFlags() const {
  std::vector<std::string> flags;
  for (const Plugin &plugin : plugins)
    if (plugin.isAdmitted() && plugin.origin <= Origin::Folder)
      flags.push_back((plugin.file.hasDialectEntry ? dialectFlag : passFlag) +
                      plugin.path);
  return flags;
}

std::vector<std::string> PluginSet::getStockFlags() const {
  std::vector<std::string> flags;
  for (const Plugin &plugin : plugins) {
    if (plugin.state != State::Loaded ||
        (plugin.file.manifest && plugin.file.manifest->isOnDemand))
      continue;
    if (plugin.file.hasDialectEntry)
      flags.push_back(dialectFlag + plugin.path);
    if (plugin.file.hasPassEntry)
      flags.push_back(passFlag + plugin.path);
  }
  return flags;
}

static void printManifest(const Manifest &manifest, raw_ostream &os) {
  os << "  " << manifest.name << " " << manifest.version << " (SDK ABI "
     << manifest.sdkAbi << ", MLIR " << manifest.mlir << ", "
     << manifest.compiler << ")\n";
  auto printAll = [&](StringRef prefix, const auto &entries) {
    for (const Manifest::Entry &entry : entries)
      os << "    " << prefix << entry.name << ": " << entry.summary << "\n";
  };
  printAll("", manifest.ops);
  printAll("pass ", manifest.passes);
  printAll("target ", manifest.targets);
  printAll("device ", manifest.devices);
  printAll("importer *.", manifest.importers);
}

void PluginSet::print(raw_ostream &os) const {
  for (const Plugin &plugin : plugins) {
    if (!plugin.isAdmitted()) {
      os << (plugin.state == State::Skipped ? "skipped " : "refused ")
         << plugin.path << "\n  " << plugin.reason << "\n";
      continue;
    }
    os << (plugin.state == State::Loaded ? "loaded  " : "ready   ")
       << plugin.path << "\n";
    if (plugin.file.manifest)
      printManifest(*plugin.file.manifest, os);
    else
      os << "  a plain MLIR plugin, without a manifest\n";
  }
}
