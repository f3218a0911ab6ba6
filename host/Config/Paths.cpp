#include "Config/Paths.h"

#include "graft/Files.h"
#include "graft/Spelling.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;

constexpr StringLiteral shippedFolder = "share/graft/configs";

bool graft::isShipped(StringRef path) {
  return path.starts_with(getInstallPath(shippedFolder) + "/");
}

std::vector<std::string> graft::getShippedConfigs() {
  std::vector<std::string> names;
  if (auto paths = listFiles(getInstallPath(shippedFolder), ".yaml"))
    for (StringRef path : *paths)
      names.emplace_back(sys::path::stem(path));
  return names;
}

std::string graft::resolvePath(StringRef path, const Place &place) {
  SmallString<128> result;
  if (place.file && sys::path::is_relative(path))
    result = sys::path::parent_path(place.getPath());
  sys::path::append(result, path);
  return makeAbsolute(result);
}

FailureOr<std::string> graft::findConfig(const Setting &reference) {
  std::vector<std::string> shipped = getShippedConfigs();
  StringRef name = reference.text;
  if (is_contained(shipped, name))
    return getInstallPath(shippedFolder + "/" + name + ".yaml");
  std::string path =
      reference.place.file ? resolvePath(name, reference.place) : name.str();
  if (name.find_first_of("./") != StringRef::npos ||
      sys::fs::is_regular_file(path))
    return path;
  // Of two names that are equally near, one with letters swapped is likelier.
  auto swapped = find_if(shipped, [&](const std::string &known) {
    return std::ranges::is_permutation(known, name);
  });
  if (swapped != shipped.end())
    shipped = {*swapped};
  return reference.place.reportError(
      "unknown config '" + name + "'" +
      suggestName(name, to_vector_of<StringRef>(shipped)) +
      " (see --list-configs, or give the path of a YAML file)");
}
