#include "Config/Paths.h"

#include "graft/Files.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <set>

using namespace llvm;
using namespace graft;
namespace fs = llvm::sys::fs;

using Extensions = ArrayRef<StringRef>;
constexpr StringRef configExtensions[] = {".yaml", ".yml"};
constexpr StringRef scheduleExtensions[] = {".mlir"};

static std::string getShippedFolder() {
  return getInstallPath("share/graft/configs");
}

static std::vector<std::string> &getFoldersBesidePlugins() {
  static std::vector<std::string> folders;
  return folders;
}

void graft::setPluginFolders(ArrayRef<std::string> folders) {
  getFoldersBesidePlugins().clear();
  for (const std::string &folder : folders)
    getFoldersBesidePlugins().push_back(makeAbsolute(folder + "/configs"));
}

bool graft::isShipped(StringRef path) {
  return path.starts_with(getShippedFolder() + "/");
}

std::string graft::preferShipped(StringRef name) {
  std::string path = (getShippedFolder() + "/" + name + ".yaml").str();
  return fs::is_regular_file(path) ? path : name.str();
}

/// Where a name that is written at `place` is looked for. Nothing changes what
/// the shipped configs are made of.
static std::vector<std::string> getSearchFolders(const Place &place) {
  if (place.file && isShipped(place.getPath()))
    return {getShippedFolder()};
  std::vector<std::string> folders;
  std::string variable = sys::Process::GetEnv("GRAFT_CONFIG_PATH").value_or("");
  for (StringRef folder : split(variable, ':'))
    if (!folder.empty())
      folders.push_back(makeAbsolute(folder));
  folders.push_back(getShippedFolder());
  append_range(folders, getFoldersBesidePlugins());
  return folders;
}

/// The files that `name` can stand for, in order of precedence.
static std::vector<std::string> findNamed(const Setting &name,
                                          Extensions extensions) {
  std::vector<std::string> paths;
  if (is_contained({"/", ".", ".."}, *sys::path::begin(name.text)))
    return paths;
  for (const std::string &folder : getSearchFolders(name.place))
    for (StringRef extension : extensions)
      if (std::string path = (folder + "/" + name.text + extension).str();
          fs::is_regular_file(path))
        paths.push_back(std::move(path));
  return paths;
}

/// The names that are `prefix` and one more word, sorted.
static std::vector<std::string> listNames(StringRef prefix, const Place &place,
                                          Extensions extensions) {
  std::set<std::string> names;
  for (const std::string &folder : getSearchFolders(place))
    for (StringRef extension : extensions)
      if (auto paths = listFiles(folder + "/" + prefix, extension))
        for (StringRef path : *paths)
          if (!sys::path::filename(path).starts_with(".") &&
              fs::is_regular_file(path))
            names.insert((prefix + sys::path::stem(path)).str());
  return {names.begin(), names.end()};
}

std::vector<std::string> graft::getConfigNames() {
  return listNames("", Place(), configExtensions);
}

/// For a file that is not there: the name that it has without its extension,
/// or if it has no extension, the nearest name in its folder.
static std::string suggestNamed(const Setting &file, Extensions extensions) {
  StringRef word = sys::path::filename(file.text);
  StringRef prefix = StringRef(file.text).drop_back(word.size());
  std::string name = (prefix + sys::path::stem(word)).str();
  if (!sys::path::has_extension(word)) {
    std::vector<std::string> names = listNames(prefix, file.place, extensions);
    SmallVector<StringRef> words;
    for (StringRef known : names)
      words.push_back(known.drop_front(prefix.size()));
    name = (prefix + findNearestName(word, words)).str();
  }
  if (findNamed({name, file.place}, extensions).empty())
    return "";
  return "; did you mean the name '" + name + "'?";
}

std::string graft::resolvePath(StringRef path, const Place &place) {
  SmallString<128> result;
  if (place.file && sys::path::is_relative(path))
    result = sys::path::parent_path(place.getPath());
  sys::path::append(result, path);
  return makeAbsolute(result);
}

static bool isOneWord(StringRef reference) {
  return reference.find_first_of("./") == StringRef::npos;
}

/// The files of the configs that have this name. One word is a name even if a
/// file is so called; anything else is first a path.
static std::vector<std::string> findNamedConfigs(const Setting &reference) {
  if (!isOneWord(reference.text) &&
      fs::is_regular_file(resolvePath(reference.text, reference.place)))
    return {};
  return findNamed(reference, configExtensions);
}

bool graft::isConfigName(StringRef reference) {
  return !findNamedConfigs({reference.str(), Place()}).empty();
}

static LogicalResult reportUnknownConfig(const Setting &name) {
  std::vector<std::string> names = getConfigNames();
  // Of two names that are equally near, one with letters swapped is likelier.
  auto swapped = find_if(names, [&](const std::string &known) {
    return std::ranges::is_permutation(known, name.text);
  });
  if (swapped != names.end())
    names = {*swapped};
  return name.place.reportError(
      "unknown config '" + name.text + "'" +
      suggestName(name.text, to_vector_of<StringRef>(names)) +
      " (see --list-configs, put its folder on GRAFT_CONFIG_PATH, or give the "
      "path of a YAML file)");
}

FailureOr<std::string> graft::findConfig(const Setting &reference,
                                         ArrayRef<std::string> open) {
  std::vector<std::string> named = findNamedConfigs(reference);
  for (const std::string &path : named)
    if (none_of(open,
                [&](StringRef outer) { return fs::equivalent(outer, path); }))
      return path;
  if (!named.empty())
    return named.front();

  std::string path = reference.place.file
                         ? resolvePath(reference.text, reference.place)
                         : reference.text;
  if (isOneWord(reference.text) && !fs::is_regular_file(path))
    return reportUnknownConfig(reference);
  if (!fs::exists(path))
    if (std::string hint = suggestNamed(reference, configExtensions);
        !hint.empty())
      return reference.place.reportError("cannot read the config '" + path +
                                         "', which does not exist" + hint);
  return path;
}

std::string graft::findSchedule(const Setting &reference) {
  std::string path = resolvePath(reference.text, reference.place);
  if (fs::is_regular_file(path))
    return path;
  std::vector<std::string> named = findNamed(reference, scheduleExtensions);
  return named.empty() ? path : named.front();
}

std::string graft::suggestSchedule(const Setting &reference) {
  return suggestNamed(reference, scheduleExtensions);
}
