// A YAML document as a plain tree, in which every node knows its place.

#ifndef GRAFT_HOST_CONFIG_YAML_H
#define GRAFT_HOST_CONFIG_YAML_H

#include "Support/Place.h"

#include <string>
#include <vector>

namespace graft {

struct YamlNode {
  enum class Kind { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  Place place;
  /// Of a scalar. One in quotes is text, whatever it looks like.
  std::string text;
  bool isQuoted = false;
  /// Of a map, one for each of `children`.
  std::vector<YamlNode> keys;
  std::vector<YamlNode> children;

  /// The value of `key` in a map, or null.
  const YamlNode *find(llvm::StringRef key) const;
};

/// Reads the one document in a file, with aliases and merge keys expanded. A
/// file that cannot be read is reported at `reference`.
llvm::FailureOr<YamlNode> readYaml(llvm::StringRef path,
                                   const Place &reference);

} // namespace graft

#endif // GRAFT_HOST_CONFIG_YAML_H
