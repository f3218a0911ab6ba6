// The flags that are read before the command line can be parsed: plugins add
// flags of their own, and a config can name plugins.

#ifndef GRAFT_HOST_DRIVER_ARGUMENTS_H
#define GRAFT_HOST_DRIVER_ARGUMENTS_H

#include "Plugins/PluginSet.h"

#include "llvm/Support/Allocator.h"

namespace graft {

class Arguments {
public:
  /// Expands response files, and takes out the early flags.
  llvm::LogicalResult read(int argc, char **argv);

  int getArgc() const { return rest.size(); }
  char **getArgv() { return const_cast<char **>(rest.data()); }

  PluginRequest plugins;
  std::optional<std::string> config;
  std::vector<std::string> assignments;
  /// LLVM's code generator owns a flag of this name, so it cannot be declared.
  std::string stopAfter;

private:
  llvm::BumpPtrAllocator storage;
  llvm::SmallVector<const char *> rest;
};

} // namespace graft

#endif // GRAFT_HOST_DRIVER_ARGUMENTS_H
