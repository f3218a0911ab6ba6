#include "Config/Load.h"

#include "Config/Paths.h"
#include "Config/Reader.h"
#include "Config/Text.h"
#include "graft/Inputs.h"

#include "llvm/Support/FileSystem.h"

#include <set>

using namespace llvm;
using namespace graft;

/// Makes a file's path absolute, and checks that the file is there.
static LogicalResult resolveFile(Setting &file, StringRef what) {
  file.text = resolvePath(file.text, file.place);
  recordInput(file.text);
  if (sys::fs::is_regular_file(file.text))
    return success();
  return file.place.reportError("cannot find the " + what + " '" + file.text +
                                "'; a path is relative to its config");
}

/// Drops an entry that a param leaves empty, and a file that is named again.
static LogicalResult resolveLinkedFiles(std::vector<Setting> &files) {
  std::erase_if(files, [](const Setting &file) { return !file; });
  for (Setting &file : files)
    if (failed(resolveFile(file, "file to link")))
      return failure();
  std::set<sys::fs::UniqueID> seen;
  std::erase_if(files, [&](const Setting &file) {
    sys::fs::UniqueID id;
    return !sys::fs::getUniqueID(file.text, id) && !seen.insert(id).second;
  });
  return success();
}

static LogicalResult fillParams(Config &config) {
  ReferenceFiller filler;
  for (Setting *setting : getSettings(config)) {
    auto lookUp = [&](StringRef name,
                      StringRef reference) -> FailureOr<std::string> {
      if (const Param *param = config.params.find(name))
        return toText(param->value);
      return config.params.reportUnknown(name, locate(*setting, reference));
    };
    if (failed(filler.fill(*setting, ReferenceFiller::Syntax::Braced, lookUp)))
      return failure();
  }
  return success();
}

FailureOr<Config> graft::loadConfig(StringRef nameOrPath,
                                    ArrayRef<std::string> assignments) {
  FailureOr<Config> config = readConfig(nameOrPath, assignments);
  if (failed(config) || failed(fillParams(*config)))
    return failure();
  // MLIR parts a pass's options only at spaces.
  for (Stage &stage : config->pipeline)
    std::ranges::replace(stage.passes.text, '\n', ' ');
  for (Setting &plugin : config->plugins)
    if (isPluginPath(plugin.text) && failed(resolveFile(plugin, "plugin")))
      return failure();
  if (failed(resolveLinkedFiles(config->link)))
    return failure();
  for (Stage &stage : config->pipeline)
    if (stage.schedule && failed(resolveFile(stage.schedule, "schedule")))
      return failure();
  return config;
}
