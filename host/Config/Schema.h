// Checks of a YAML node's form. Each reports its own error.

#ifndef GRAFT_HOST_CONFIG_SCHEMA_H
#define GRAFT_HOST_CONFIG_SCHEMA_H

#include "Config/Yaml.h"
#include "graft/Spelling.h"

namespace graft {

/// `what` names the node in the message. An empty node is an empty list or map.
inline llvm::LogicalResult expectKind(const YamlNode &node, YamlNode::Kind kind,
                                      const llvm::Twine &what) {
  if (node.kind == kind ||
      (node.kind == YamlNode::Kind::Null && kind != YamlNode::Kind::Scalar))
    return llvm::success();
  constexpr const char *names[] = {"nothing", "a single value", "a list",
                                   "a map"};
  return node.place.reportError("expected " + what + " to be " +
                                names[static_cast<int>(kind)] + ", found " +
                                names[static_cast<int>(node.kind)]);
}

/// Expects a map whose keys are all among `known`.
inline llvm::LogicalResult expectMap(const YamlNode &node,
                                     const llvm::Twine &what,
                                     llvm::ArrayRef<llvm::StringRef> known) {
  if (failed(expectKind(node, YamlNode::Kind::Map, what)))
    return llvm::failure();
  for (const YamlNode &key : node.keys)
    if (!is_contained(known, key.text))
      return key.place.reportError("unknown key '" + key.text + "' in " + what +
                                   suggestName(key.text, known));
  return llvm::success();
}

} // namespace graft

#endif // GRAFT_HOST_CONFIG_SCHEMA_H
