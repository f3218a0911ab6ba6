// --print-config and --list-configs.

#ifndef GRAFT_HOST_CONFIG_PRINT_H
#define GRAFT_HOST_CONFIG_PRINT_H

#include "Config/Config.h"

namespace graft {

/// `text` as a string of YAML.
std::string quoteYaml(llvm::StringRef text);

/// Prints YAML that reads back as the same config, from any folder.
void printConfig(const Config &config, llvm::raw_ostream &os);

/// Prints the name and description of each config that has a name.
llvm::LogicalResult listConfigs(llvm::raw_ostream &os);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_PRINT_H
