#include "Config/Load.h"

#include "Config/Paths.h"
#include "Config/Reader.h"
#include "Config/Text.h"
#include "graft/Inputs.h"

#include "llvm/ADT/SmallPtrSet.h"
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

static LogicalResult resolveSchedule(Setting &schedule) {
  std::string path = findSchedule(schedule);
  if (!sys::fs::is_regular_file(path))
    if (std::string hint = suggestSchedule(schedule); !hint.empty())
      return schedule.place.reportError("cannot find the schedule '" + path +
                                        "'" + hint);
  schedule.text = path;
  return resolveFile(schedule, "schedule");
}

/// What `${path:FILE}` stands for, at `reference` within `setting`.
static FailureOr<std::string> fillPath(StringRef file, const Setting &setting,
                                       StringRef reference, bool isInPasses) {
  Place place = locate(setting, reference);
  std::string path = resolvePath(file, place);
  if (file.empty() || !sys::fs::exists(path))
    return place.reportError("cannot find the file '" + path +
                             "'; a path is relative to its config");
  recordInput(path);
  if (!isInPasses)
    return path;
  // MLIR's options have no escapes, and only braces can nest.
  if (path.find_first_of("{}\"'\n") != std::string::npos)
    return place.reportError(
        "the option of a pass cannot hold the path '" + path +
        "', which has a brace, a quotation mark or a line break");
  bool isQuoted = reference.begin() != setting.text.data() &&
                  StringRef("{\"'").contains(*std::prev(reference.begin()));
  return isQuoted || path.find_first_of(" \t,") == std::string::npos
             ? path
             : "{" + path + "}";
}

static LogicalResult fillParams(Config &config) {
  SmallPtrSet<const Setting *, 16> pipelines;
  for (const Stage &stage : config.pipeline)
    pipelines.insert(&stage.passes);
  ReferenceFiller filler;
  for (Setting *setting : getSettings(config)) {
    auto lookUp = [&](StringRef name,
                      StringRef reference) -> FailureOr<std::string> {
      if (name.consume_front("path:"))
        return fillPath(name, *setting, reference, pipelines.contains(setting));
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
                                    ArrayRef<std::string> assignments,
                                    bool hasOtherSchedules) {
  FailureOr<Config> config =
      readConfig(nameOrPath, assignments, hasOtherSchedules);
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
    if (stage.schedule && failed(resolveSchedule(stage.schedule)))
      return failure();
  return config;
}
