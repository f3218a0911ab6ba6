#include "Config/Reader.h"

#include "Config/Edits.h"
#include "Config/Lighthouse.h"
#include "Config/NewParams.h"
#include "Config/Paths.h"
#include "Config/Schema.h"
#include "graft/Inputs.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace graft;
using Kind = YamlNode::Kind;

constexpr size_t maxFiles = 64;

/// Reads the text of `key` into `setting`, if the map has that key.
static LogicalResult readSetting(const YamlNode &map, StringRef key,
                                 Setting &setting) {
  const YamlNode *node = map.find(key);
  if (!node)
    return success();
  if (failed(expectKind(*node, Kind::Scalar, "'" + key + "'")))
    return failure();
  setting = {node->text, node->place};
  return success();
}

static LogicalResult checkVersion(const YamlNode &root) {
  Setting version;
  if (failed(expectKind(root, Kind::Map, "the config")) ||
      failed(readSetting(root, "version", version)))
    return failure();
  if (!version)
    return root.place.reportError("expected the key 'version: " +
                                  Twine(configVersion) + "' in the config");
  int64_t number = 0;
  if (StringRef(version.text).getAsInteger(10, number) || number < 1)
    return version.place.reportError(
        "expected a positive integer as the version, got '" + version.text +
        "'");
  if (number > configVersion)
    return version.place.reportError(
        "this config has version " + Twine(number) + ", but this Graft reads " +
        Twine(configVersion) + " at most; upgrade Graft");
  return success();
}

/// Appends the list of `key` to `settings`, if the map has that key.
static LogicalResult readSettings(const YamlNode &map, StringRef key,
                                  StringRef element,
                                  std::vector<Setting> &settings) {
  const YamlNode *list = map.find(key);
  if (!list)
    return success();
  if (failed(expectKind(*list, Kind::List, "'" + key + "'")))
    return failure();
  for (const YamlNode &child : list->children) {
    if (failed(expectKind(child, Kind::Scalar, element)))
      return failure();
    settings.push_back({child.text, child.place});
  }
  return success();
}

static LogicalResult readTarget(const YamlNode &map, Config &config) {
  if (failed(
          expectMap(map, "'target'", {"kind", "chip", "triple", "features"})) ||
      failed(readSetting(map, "kind", config.targetKind)) ||
      failed(readSetting(map, "chip", config.chip)) ||
      failed(readSetting(map, "triple", config.triple)) ||
      failed(readSetting(map, "features", config.features)))
    return failure();
  if (!config.targetKind)
    return map.place.reportError("the target needs a 'kind'");
  return success();
}

/// The one of `keys` that a stage has; empty if it has none.
static FailureOr<StringRef> findOneOf(const YamlNode &stage,
                                      ArrayRef<StringRef> keys) {
  StringRef found;
  for (const YamlNode &key : stage.keys) {
    if (!is_contained(keys, key.text))
      continue;
    if (!found.empty())
      return key.place.reportError("a stage cannot have both '" + found +
                                   "' and '" + key.text + "'");
    found = key.text;
  }
  return found;
}

namespace {

class Reader {
public:
  /// `variables` are for a lighthouse file.
  FailureOr<Config> read(const Setting &reference, Variables &variables);

  NewParams newParams;

private:
  FailureOr<Config> read(const Setting &reference) {
    Variables fromParams;
    return read(reference, fromParams);
  }
  LogicalResult readParams(const YamlNode &map, Config &config,
                           bool isExtension) {
    newParams.add(map, config.params);
    return config.params.merge(map, isExtension);
  }
  LogicalResult readKeys(const YamlNode &root, Config &config);
  LogicalResult readPipeline(const YamlNode &list, Config &config);
  LogicalResult readStage(const YamlNode &map, Config &config,
                          std::vector<Stage> &stages);

  /// The files that are being read, outermost first.
  std::vector<std::string> open;
  /// A file that is included many times is parsed once.
  std::map<std::string, FailureOr<YamlNode>> parsed;
  ReferenceFiller filler;
  size_t numFiles = 0;
  size_t numStages = 0;
};

} // namespace

FailureOr<Config> Reader::read(const Setting &reference, Variables &variables) {
  FailureOr<std::string> path = findConfig(reference, open);
  if (failed(path))
    return failure();
  for (const std::string &outer : open)
    if (sys::fs::equivalent(outer, *path))
      return reference.place.reportError("the config '" + *path +
                                         "' extends or includes itself");
  if (++numFiles > maxFiles)
    return reference.place.reportError("the config passes the limit of " +
                                       Twine(maxFiles) + " files");
  open.push_back(*path);
  scope_exit close([&] { open.pop_back(); });

  recordInput(*path);
  if (!parsed.contains(*path))
    parsed.emplace(*path, readYaml(*path, reference.place));
  const FailureOr<YamlNode> &root = parsed.at(*path);
  if (failed(root))
    return failure();
  if (isLighthouse(*root))
    return readLighthouse(*root, variables, filler,
                          [&](const Setting &file, Variables &given) {
                            return read(file, given);
                          });
  Config config;
  if (failed(checkVersion(*root)) || failed(readKeys(*root, config)))
    return failure();
  newParams.dropUsed(config);
  return config;
}

LogicalResult Reader::readKeys(const YamlNode &root, Config &config) {
  Setting base, description;
  if (failed(expectMap(root, "the config",
                       {"version", "description", "extends", "plugins", "link",
                        "params", "pipeline", "target", "emit"})) ||
      failed(readSetting(root, "extends", base)) ||
      failed(readSetting(root, "description", description)))
    return failure();
  if (base) {
    FailureOr<Config> inherited = read(base);
    if (failed(inherited))
      return failure();
    config = std::move(*inherited);
  }
  if (description)
    config.description = description.text;

  const YamlNode *pipeline = root.find("pipeline");
  const YamlNode *params = root.find("params");
  const YamlNode *target = root.find("target");
  // The pipeline comes before the params, which override those it includes.
  return failure(
      failed(readSettings(root, "plugins", "a plugin", config.plugins)) ||
      failed(readSettings(root, "link", "a file to link", config.link)) ||
      (pipeline && failed(readPipeline(*pipeline, config))) ||
      (params && failed(readParams(*params, config, bool(base)))) ||
      (target && failed(readTarget(*target, config))) ||
      failed(readSetting(root, "emit", config.emit)));
}

/// Appends the stage that `map` describes, or the stages that it includes.
LogicalResult Reader::readStage(const YamlNode &map, Config &config,
                                std::vector<Stage> &stages) {
  if (++numStages > maxStages)
    return reportTooManyStages(map.place);
  Stage stage;
  Setting name, part, include;
  if (failed(findOneOf(map, {"schedule", "passes", "include"})) ||
      failed(readSetting(map, "name", name)) ||
      failed(readSetting(map, "part", part)) ||
      failed(readSetting(map, "schedule", stage.schedule)) ||
      failed(readSetting(map, "entry", stage.entry)) ||
      failed(readSetting(map, "passes", stage.passes)) ||
      failed(readSetting(map, "include", include)))
    return failure();
  if (!stage.schedule && !stage.passes && !include)
    return map.place.reportError(
        "a stage needs a 'schedule', 'passes' or an 'include'");
  if (stage.entry && !stage.schedule)
    return stage.entry.place.reportError("'entry' goes only with 'schedule'");
  if (!include) {
    stage.name = name.text;
    stage.part = part.text;
    stages.push_back(std::move(stage));
    return success();
  }

  FailureOr<Config> included = read(include);
  if (failed(included))
    return failure();
  for (Stage &inner : included->pipeline)
    nestStage(inner, name.text, part.text);
  appendIncluded(*included, config, stages);
  if (stages.size() > maxStages)
    return reportTooManyStages(map.place);
  return success();
}

static PipelineEdits::Kind getEditKind(StringRef key) {
  if (key == "replace")
    return PipelineEdits::Kind::Replace;
  return key == "before" ? PipelineEdits::Kind::Before
                         : PipelineEdits::Kind::After;
}

LogicalResult Reader::readPipeline(const YamlNode &list, Config &config) {
  if (failed(expectKind(list, Kind::List, "'pipeline'")))
    return failure();
  PipelineEdits edits(std::exchange(config.pipeline, {}));
  std::vector<Stage> appended;
  for (const YamlNode &map : list.children) {
    if (failed(expectMap(map, "a stage",
                         {"name", "part", "schedule", "entry", "passes",
                          "include", "before", "after", "replace"})))
      return failure();
    FailureOr<StringRef> edit = findOneOf(map, {"before", "after", "replace"});
    Setting anchor;
    if (failed(edit) || failed(readSetting(map, *edit, anchor)))
      return failure();
    FailureOr<std::vector<Stage> *> stages =
        edit->empty() ? &appended : edits.add(getEditKind(*edit), anchor);
    if (failed(stages) || failed(readStage(map, config, **stages)))
      return failure();
  }
  config.pipeline = std::move(edits).apply();
  append_range(config.pipeline, appended);
  return success();
}

FailureOr<Config> graft::readConfig(StringRef nameOrPath,
                                    ArrayRef<std::string> assignments,
                                    bool hasOtherSchedules) {
  Variables variables;
  variables.source = Variables::Source::CommandLine;
  for (StringRef assignment : assignments)
    if (auto [name, value] = assignment.split('='); name != assignment)
      variables.values[name.str()] = value;
  Reader reader;
  FailureOr<Config> config =
      reader.read({nameOrPath.str(), Place()}, variables);
  if (failed(config) ||
      (!hasOtherSchedules && failed(reader.newParams.report())))
    return failure();
  for (StringRef assignment : assignments) {
    StringRef name = assignment.split('=').first;
    if (variables.used.contains(name))
      continue;
    if (!variables.used.empty() && !config->params.find(name))
      return reportError(
          "unknown variable '" + name + "'" +
          suggestName(name, to_vector_of<StringRef>(variables.used)));
    if (failed(config->params.assign(assignment)))
      return failure();
  }
  return config;
}
