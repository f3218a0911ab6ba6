// Finding a param that was meant to set an inherited one, but is misspelt.

#ifndef GRAFT_HOST_CONFIG_NEWPARAMS_H
#define GRAFT_HOST_CONFIG_NEWPARAMS_H

#include "Config/Config.h"

namespace graft {

/// The params that configs add to inherited ones, and that nothing uses yet.
class NewParams {
public:
  /// Notes the keys of a `params:` map that `inherited` lacks.
  void add(const YamlNode &map, const Params &inherited);

  /// Drops those that a `${name}` or a schedule of `config` mentions.
  void dropUsed(Config &config);

  /// An error for one whose name is close to an inherited one, or else a
  /// warning for each.
  llvm::LogicalResult report() const;

private:
  struct Unused {
    std::string name;
    Place place;
    std::shared_ptr<const std::vector<std::string>> inherited;
  };
  std::vector<Unused> unused;
};

} // namespace graft

#endif // GRAFT_HOST_CONFIG_NEWPARAMS_H
