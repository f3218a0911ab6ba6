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

/// Letters, digits, `_`, `-` and `.`.
bool isParamName(llvm::StringRef name);

struct Param {
  ParamValue value;
  /// Candidates for tuning; they do not limit the value.
  std::vector<ParamValue> options;
  std::string help;
  /// For a switch: the params that turn it on by being given a value.
  std::vector<std::string> impliedBy;
  /// Whether `--set` or an extending config gave it its value.
  bool isGiven = false;
  /// Whether an extending config added it to those that it inherited.
  bool isAdded = false;
};

class Params {
public:
  /// Adds the params of a `params:` map. One that is already here keeps its
  /// type, and whatever the map does not say of it.
  llvm::LogicalResult merge(const YamlNode &map, bool isExtension);

  /// Adds those of `other` that are not here. To a switch among those, the
  /// params that were here count as given.
  void inherit(const Params &other);

  /// Applies a `KEY=VALUE` from the command line. If there is no such param,
  /// it may be meant for a knob, and waits until the schedules can be read.
  llvm::LogicalResult assign(llvm::StringRef assignment);

  bool hasWaiting() const { return !waiting.empty(); }

  using Map = std::map<std::string, Param, std::less<>>;

  /// Applies the assignments that wait. The one of `knobs` that each names
  /// becomes a param; if it names none, that is an error.
  llvm::LogicalResult assignWaiting(const Map &knobs);

  /// Null if there is none of this name.
  const Param *find(llvm::StringRef name) const;

  llvm::LogicalResult reportUnknown(llvm::StringRef name,
                                    const Place &place) const;

  Map::const_iterator begin() const { return byName.begin(); }
  Map::const_iterator end() const { return byName.end(); }

private:
  /// Notes that `name` was given a value, and turns on what that implies.
  void markGiven(llvm::StringRef name);

  Map byName;
  std::vector<std::string> waiting;
};

} // namespace graft

#endif // GRAFT_HOST_CONFIG_PARAMS_H
