#include "Support/Overwrites.h"

#include "graft/Files.h"
#include "graft/Report.h"

#include <map>

using namespace llvm;

std::filesystem::path graft::resolveLinks(StringRef path) {
  std::error_code error;
  std::filesystem::path result =
      std::filesystem::weakly_canonical(makeAbsolute(path), error);
  return error ? std::filesystem::path(path.str()) : result;
}

LogicalResult graft::checkOverwrites(ArrayRef<std::string> outputs,
                                     ArrayRef<std::string> kept) {
  if (all_of(outputs, isStream))
    return success();
  std::map<std::filesystem::path, StringRef> taken;
  auto claim = [&](StringRef path) {
    return taken.emplace(resolveLinks(path), path);
  };
  for (const std::string &path : kept)
    claim(path);
  for (const std::string &output : outputs) {
    if (isStream(output))
      continue;
    if (auto [other, isNew] = claim(output); !isNew)
      return reportError("the output '" + output + "' would overwrite '" +
                         other->second + "'; name another file");
  }
  return success();
}
