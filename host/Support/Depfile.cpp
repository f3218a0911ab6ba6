#include "Support/Depfile.h"

#include "graft/Files.h"
#include "graft/Report.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;
using namespace graft;

/// An absolute path without `..`, which Ninja would drop without looking for
/// links on the way.
static std::string normalize(StringRef path) {
  SmallString<128> result(makeAbsolute(path));
  sys::path::remove_dots(result, /*remove_dot_dot=*/true);
  if (!sys::fs::equivalent(path, result) && sys::fs::real_path(path, result))
    return path.str();
  return std::string(result);
}

/// Puts a backslash before each space, and each of the `special` characters.
static LogicalResult appendEscaped(StringRef path, std::string &rule,
                                   StringRef special = "#:") {
  if (path.find_first_of("\n\r") != StringRef::npos)
    return reportError("a depfile cannot hold the path '" + path +
                       "', which has a line break");
  size_t numBackslashes = 0;
  for (char c : path) {
    if (c == ' ')
      rule.append(numBackslashes + 1, '\\');
    else if (special.contains(c))
      rule += '\\';
    else if (c == '$')
      rule += '$';
    rule += c;
    numBackslashes = c == '\\' ? numBackslashes + 1 : 0;
  }
  return success();
}

FailureOr<std::string> graft::formatDepfile(StringRef output) {
  std::set<std::string> paths;
  for (const std::string &path : getRecordedInputs())
    if (!isStream(path) && sys::fs::exists(path))
      paths.insert(normalize(path));
  // Make would take a target that has a `%` for a pattern.
  std::string rule;
  if (failed(appendEscaped(output, rule, "#:%")))
    return failure();
  rule += ':';
  std::string emptyRules;
  for (StringRef path : paths) {
    std::string name;
    if (failed(appendEscaped(path, name)))
      return failure();
    rule += " \\\n  " + name;
    // Ninja wants the same spelling here, so a path that has a `%` stays a
    // pattern. It matches itself, but counts only if it has a recipe.
    emptyRules += name + (path.contains('%') ? ":\n\t\n" : ":\n");
  }
  return rule + "\n" + emptyRules;
}
