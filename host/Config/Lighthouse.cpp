#include "Config/Lighthouse.h"

#include "Config/Paths.h"
#include "Config/Schema.h"
#include "graft/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace graft;
using Kind = YamlNode::Kind;

/// The groups of passes that older pipeline files name.
constexpr std::pair<StringRef, StringRef> bundles[] = {
    {"BufferizationBundle",
     "one-shot-bufferize{function-boundary-type-conversion=identity-layout-map "
     "bufferize-function-boundaries},drop-equivalent-buffer-results"},
    {"CleanupBundle", "cse,canonicalize"},
    {"LLVMLoweringBundle",
     "convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"},
    {"MLIRLoweringBundle", "convert-linalg-to-loops"},
};

namespace {
/// `file[argument=value,...]{option=value ...}`.
struct Descriptor {
  StringRef file, arguments, options;
};
} // namespace

static StringRef getFile(StringRef descriptor) {
  return descriptor.substr(0, descriptor.find_first_of("[{")).trim();
}

static FailureOr<Descriptor> parseDescriptor(const Setting &value) {
  Descriptor parts;
  StringRef rest = StringRef(value.text).trim();
  parts.file = getFile(rest);
  rest = rest.drop_front(parts.file.size()).ltrim();
  if (rest.starts_with("[") && rest.contains(']'))
    std::tie(parts.arguments, rest) = rest.drop_front().split(']');
  rest = rest.ltrim();
  if (rest.starts_with("{") && rest.ends_with("}"))
    parts.options = std::exchange(rest, "").drop_front().drop_back().trim();
  if (parts.file.empty() || !rest.empty())
    return locate(value, rest.empty() ? StringRef(value.text) : rest)
        .reportError("expected 'file', 'file[name=value,...]' or "
                     "'file {name=value ...}', found '" +
                     value.text + "'");
  return parts;
}

/// Looks beside the including file, and then in lighthouse's own collection:
/// a `descriptors` folder around that file, or one of GRAFT_LIGHTHOUSE_PATH.
static std::string findIncluded(StringRef file, const Place &place) {
  std::vector<std::string> candidates = {resolvePath(file, place)};
  std::string includer = makeAbsolute(place.getPath());
  for (StringRef folder = includer; !folder.empty();
       folder = sys::path::parent_path(folder))
    if (sys::path::filename(folder) == "descriptors")
      candidates.push_back((folder + "/" + file).str());
  if (auto folders = sys::Process::GetEnv("GRAFT_LIGHTHOUSE_PATH"))
    for (StringRef folder : split(*folders, ':'))
      if (!folder.empty())
        candidates.push_back(makeAbsolute(folder + "/" + file));
  auto found =
      find_if(candidates, [](StringRef path) { return sys::fs::exists(path); });
  return found == candidates.end() ? candidates.front() : *found;
}

static FailureOr<std::string> lookUp(Variables &variables, StringRef name,
                                     const Setting &value,
                                     StringRef reference) {
  if (variables.source == Variables::Source::Params)
    return ("${" + name + "}").str();
  variables.used.emplace(name);
  if (auto found = variables.values.find(name);
      found != variables.values.end()) {
    // MLIR spells the list [1,2] without its brackets.
    StringRef text = found->second;
    bool isList = text.starts_with("[") && text.ends_with("]");
    return (isList ? text.drop_front().drop_back() : text).str();
  }
  auto given = to_vector_of<StringRef>(make_first_range(variables.values));
  std::string hint = variables.source == Variables::Source::CommandLine
                         ? ("; give it one with --set=" + name + "=...").str()
                         : ("; give it one with {" + name +
                            "=...} where this file is included")
                               .str();
  if (StringRef nearest = findNearestName(name, given); !nearest.empty())
    hint += (" (did you mean '" + nearest + "'?)").str();
  return locate(value, reference)
      .reportError("the variable '$" + name + "' has no value" + hint);
}

static LogicalResult addInclude(const Setting &value, Config &config,
                                ReadIncluded readIncluded) {
  FailureOr<Descriptor> parts = parseDescriptor(value);
  if (failed(parts))
    return failure();
  Variables variables;
  variables.source = Variables::Source::Include;
  SmallVector<StringRef> options;
  SplitString(parts->options, options);
  for (StringRef option : options) {
    auto [name, text] = option.split('=');
    variables.values[name.str()] = option.contains('=') ? text : "true";
  }
  FailureOr<Config> included = readIncluded(
      {findIncluded(parts->file, value.place), locate(value, parts->file)},
      variables);
  if (failed(included))
    return failure();
  appendIncluded(*included, config, config.pipeline);
  return success();
}

static LogicalResult addTransform(const Setting &value, Config &config) {
  FailureOr<Descriptor> parts = parseDescriptor(value);
  if (failed(parts))
    return failure();
  Stage &stage = config.pipeline.emplace_back();
  stage.name = sys::path::stem(parts->file);
  stage.schedule = {parts->file.str(), locate(value, parts->file)};
  SmallVector<StringRef> arguments;
  SplitString(parts->arguments, arguments, ", ");
  for (StringRef argument : arguments) {
    auto [name, text] = argument.split('=');
    if (name != "seq")
      return locate(value, name)
          .reportError("unknown argument '" + name +
                       "' of an MLIR transform; expected 'seq'");
    stage.entry = {text.str(), locate(value, argument)};
  }
  stage.mayEnterFirstSequence = !stage.entry;
  if (!parts->options.empty())
    reportWarning(locate(value, parts->options),
                  "an MLIR transform takes no options; these have no effect");
  return success();
}

static LogicalResult addBundle(const Setting &name, Config &config) {
  for (auto [known, passes] : bundles) {
    if (known != name.text)
      continue;
    config.pipeline.emplace_back().name = known;
    config.pipeline.back().passes = {passes.str(), name.place};
    return success();
  }
  return name.place.reportError(
      "unknown bundle '" + name.text + "'" +
      suggestName(name.text,
                  to_vector_of<StringRef>(make_first_range(bundles))));
}

static LogicalResult refusePython(const Setting &value) {
  StringRef file = getFile(value.text);
  if (!file.ends_with(".py"))
    return success();
  return locate(value, file)
      .reportError("cannot run the Python stage '" + file +
                   "'; save the schedule that it builds as an .mlir file, and "
                   "name that with 'transform'");
}

bool graft::isLighthouse(const YamlNode &root) {
  return root.find("Pipeline") && !root.find("version");
}

FailureOr<Config> graft::readLighthouse(const YamlNode &root,
                                        Variables &variables,
                                        ReferenceFiller &filler,
                                        ReadIncluded readIncluded) {
  const YamlNode &list = *root.find("Pipeline");
  if (failed(expectKind(list, Kind::List, "'Pipeline'")))
    return failure();
  if (list.children.empty())
    return list.place.reportError("expected at least one stage in 'Pipeline'");
  Config config;
  config.description = "A lighthouse pipeline.";
  for (const YamlNode &map : list.children) {
    if (failed(
            expectMap(map, "a lighthouse stage",
                      {"pass", "transform", "schedule", "include", "bundle"})))
      return failure();
    if (map.keys.size() != 1)
      return (map.keys.empty() ? map : map.keys[1])
          .place.reportError("expected one key in a lighthouse stage, found " +
                             Twine(map.keys.size()));
    StringRef key = map.keys.front().text;
    const YamlNode &node = map.children.front();
    Setting value{node.text, node.place};
    if (failed(expectKind(node, Kind::Scalar, "'" + key + "'")) ||
        failed(refusePython(value)) ||
        failed(filler.fill(value, ReferenceFiller::Syntax::BracedOrBare,
                           [&](StringRef name, StringRef reference) {
                             return lookUp(variables, name, value, reference);
                           })) ||
        failed(refusePython(value)))
      return failure();
    if (key == "pass") {
      config.pipeline.emplace_back().name = getFile(value.text);
      config.pipeline.back().passes = std::move(value);
    } else if (failed(key == "include" ? addInclude(value, config, readIncluded)
                      : key == "bundle" ? addBundle(value, config)
                                        : addTransform(value, config))) {
      return failure();
    }
    if (config.pipeline.size() > maxStages)
      return reportTooManyStages(map.place);
  }
  return config;
}
