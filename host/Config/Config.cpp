#include "Config/Config.h"

using namespace llvm;
using namespace graft;

bool graft::isPluginPath(StringRef plugin) {
  return plugin.contains('/') || plugin.ends_with(".so");
}

SmallVector<Setting *> graft::getSettings(Config &config) {
  SmallVector<Setting *> settings = {&config.targetKind, &config.chip,
                                     &config.triple, &config.features,
                                     &config.emit};
  append_range(settings, make_pointer_range(config.plugins));
  append_range(settings, make_pointer_range(config.link));
  for (Stage &stage : config.pipeline)
    settings.append({&stage.schedule, &stage.entry, &stage.passes});
  return settings;
}

void graft::appendIncluded(const Config &included, Config &config,
                           std::vector<Stage> &stages) {
  append_range(stages, included.pipeline);
  append_range(config.plugins, included.plugins);
  append_range(config.link, included.link);
  config.params.inherit(included.params);
}

LogicalResult graft::reportTooManyStages(const Place &place) {
  return place.reportError("the config passes the limit of " +
                           Twine(maxStages) + " stages");
}
