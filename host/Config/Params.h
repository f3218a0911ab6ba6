// The parameters of a config.

#ifndef GRAFT_HOST_CONFIG_PARAMS_H
#define GRAFT_HOST_CONFIG_PARAMS_H

#include "Config/Yaml.h"

#include <map>
#include <variant>

namespace graft {

using ParamValue = std::variant<bool, int64_t, double, std::string>;

/// The value as `${name}` spells it.
std::string toText(const ParamValue &value);

struct Param {
  ParamValue value;
  /// Candidates for tuning; they do not limit the value.
  std::vector<ParamValue> options;
  std::string help;
};

class Params {
public:
  /// Adds the params of a `params:` map. One that is already here keeps its
  /// type, and whatever the map does not say of it.
  llvm::LogicalResult merge(const YamlNode &map);

  /// Adds those of `other` that are not here.
  void inherit(const Params &other) {
    byName.insert(other.begin(), other.end());
  }

  /// Applies a `KEY=VALUE` from the command line.
  llvm::LogicalResult assign(llvm::StringRef assignment);

  /// Null if there is none of this name.
  const Param *find(llvm::StringRef name) const;

  llvm::LogicalResult reportUnknown(llvm::StringRef name,
                                    const Place &place) const;

  using Map = std::map<std::string, Param, std::less<>>;
  Map::const_iterator begin() const { return byName.begin(); }
  Map::const_iterator end() const { return byName.end(); }

private:
  Map byName;
};

} // namespace graft

#endif // GRAFT_HOST_CONFIG_PARAMS_H
