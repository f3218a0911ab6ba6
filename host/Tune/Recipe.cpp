#include "Tune/Recipe.h"

#include "Config/Load.h"
#include "Run/Lowering.h"

using namespace mlir;
using namespace graft;

FailureOr<Config> Recipe::lower(ModuleOp module, StringRef function,
                                const Candidate &candidate,
                                const Device *device) const {
  std::vector<std::string> all = assignments;
  for (const auto &[name, value] : candidate)
    all.push_back((name + Twine("=") + value).str());
  FailureOr<Config> loaded =
      loadConfig(config, all, /*hasOtherSchedules=*/true);
  if (failed(loaded) || failed(loaded->params.assignWaiting(knobs.params)) ||
      failed(passes.run(module, loaded->params)) ||
      failed(lowerByConfig(module, function, *loaded, device)))
    return failure();
  return loaded;
}
