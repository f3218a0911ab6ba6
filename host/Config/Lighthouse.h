// The pipeline files of llvm/lighthouse, read as configs.

#ifndef GRAFT_HOST_CONFIG_LIGHTHOUSE_H
#define GRAFT_HOST_CONFIG_LIGHTHOUSE_H

#include "Config/Text.h"

#include <set>

namespace graft {

/// What the `$name`s of one file stand for.
struct Variables {
  enum class Source { CommandLine, Include, Params };

  /// With `Params`, each `$name` becomes the `${name}` of a Graft config.
  Source source = Source::Params;
  std::map<std::string, std::string, std::less<>> values;
  std::set<std::string, std::less<>> used;
};

bool isLighthouse(const YamlNode &root);

using ReadIncluded = llvm::function_ref<llvm::FailureOr<Config>(
    const Setting &path, Variables &variables)>;

llvm::FailureOr<Config> readLighthouse(const YamlNode &root,
                                       Variables &variables,
                                       ReferenceFiller &filler,
                                       ReadIncluded readIncluded);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_LIGHTHOUSE_H
