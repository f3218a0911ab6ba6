// Which params a search changes.

#ifndef GRAFT_HOST_TUNE_SPACE_H
#define GRAFT_HOST_TUNE_SPACE_H

#include "Run/Devices.h"
#include "Run/Payload.h"
#include "Tune/Recipe.h"

namespace graft {

struct Space {
  /// The params of `config`, and the knobs that are none. Those that have
  /// another option and are not `fixed` are searched. A param with no options
  /// takes those of its knob.
  Space(const Config &config, const Knobs &knobs,
        llvm::ArrayRef<llvm::StringRef> fixed);

  /// Compiles a few candidates, and stops searching the params that no stage,
  /// and neither the target nor the device, reads for this payload. In doubt it
  /// keeps one. Gives their names.
  std::vector<std::string> dropUnread(const Recipe &recipe,
                                      const Payload &payload,
                                      const OpenDevice &device, double timeout);

  Params::Map all, searched;
  /// Those that can change the code without changing the IR.
  std::set<std::string> readByTarget;
};

} // namespace graft

#endif // GRAFT_HOST_TUNE_SPACE_H
