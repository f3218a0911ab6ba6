#include "Config/Config.h"

#include "Config/Reader.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace graft;

bool graft::isPluginPath(StringRef plugin) {
  return plugin.contains('/') || plugin.ends_with(".so");
}

/// Makes a file's path absolute, and checks that the file is there.
static LogicalResult resolveFile(Setting &file, StringRef what) {
  file.text = resolvePath(file.text, file.place);
  if (sys::fs::is_regular_file(file.text))
    return success();
  return file.place.reportError("cannot find the " + what + " '" + file.text +
                                "'; a path is relative to its config");
}

FailureOr<Config> graft::loadConfig(StringRef nameOrPath,
                                    ArrayRef<std::string> assignments) {
  FailureOr<Config> config = readConfig(nameOrPath);
  if (failed(config))
    return failure();
  for (StringRef assignment : assignments)
    if (failed(config->params.assign(assignment)))
      return failure();

  SmallVector<Setting *> settings = {&config->targetKind, &config->chip,
                                     &config->emit};
  append_range(settings, make_pointer_range(config->plugins));
  for (Stage &stage : config->pipeline)
    settings.append({&stage.schedule, &stage.entry, &stage.passes});
  for (Setting *setting : settings)
    if (failed(config->params.substitute(setting->text, setting->place)))
      return failure();

  for (Setting &plugin : config->plugins)
    if (isPluginPath(plugin.text) && failed(resolveFile(plugin, "plugin")))
      return failure();
  for (Stage &stage : config->pipeline)
    if (stage.schedule && failed(resolveFile(stage.schedule, "schedule")))
      return failure();
  return config;
}
