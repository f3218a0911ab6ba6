// What can be learnt of a plugin without running any of it.

#ifndef GRAFT_HOST_PLUGINS_PLUGINFILE_H
#define GRAFT_HOST_PLUGINS_PLUGINFILE_H

#include "Manifest.h"

#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace graft {

struct PluginFile {
  /// A plain MLIR plugin has none.
  std::optional<Manifest> manifest;
  bool hasDialectEntry = false;
  bool hasPassEntry = false;
  /// Kept to the end, since unmapping the files one by one slows start-up.
  std::unique_ptr<llvm::MemoryBuffer> mapping;

  /// Fails, saying what was expected and what was found, unless the file is a
  /// whole plugin for this machine, this MLIR and this SDK.
  static llvm::Expected<PluginFile> inspect(llvm::StringRef path);
};

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_PLUGINFILE_H
