#include "Config/StageNames.h"

#include "graft/Spelling.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace graft;

/// Joins with slashes those of `pieces` that are not empty.
static std::string joinName(ArrayRef<StringRef> pieces) {
  SmallVector<StringRef> present(pieces);
  llvm::erase(present, "");
  return join(present, "/");
}

/// Whether `fullName` is `outer` or a part of it.
static bool isWithin(StringRef fullName, StringRef outer) {
  return fullName.consume_front(outer) &&
         (fullName.empty() || fullName.starts_with("/"));
}

void graft::nestStage(Stage &stage, StringRef name, StringRef part) {
  std::string own;
  if (!name.empty() && name != stage.name)
    own = std::exchange(stage.name, name.str());
  stage.part = joinName({part, own, stage.part});
}

StageNames::StageNames(ArrayRef<Stage> stages) {
  std::vector<std::string> written;
  for (const Stage &stage : stages) {
    names.push_back(stage.name);
    written.push_back(joinName({stage.name, stage.part}));
  }
  auto countWithin = [&](StringRef outer) {
    return count_if(written,
                    [&](StringRef other) { return isWithin(other, outer); });
  };
  StringMap<size_t> lastNumbers;
  for (const std::string &name : written) {
    std::string &fullName = fullNames.emplace_back(name);
    if (name.empty() || countWithin(name) == 1)
      continue;
    // A config may have written a number as a part.
    while (countWithin(fullName) != 0)
      fullName = name + "/" + std::to_string(++lastNumbers[name]);
  }
}

SmallVector<size_t> StageNames::find(StringRef wanted) const {
  if (wanted.empty())
    return {};
  bool isName = is_contained(names, wanted);
  SmallVector<size_t> found;
  for (size_t i = 0; i < names.size(); ++i)
    if (isName ? names[i] == wanted : isWithin(fullNames[i], wanted))
      found.push_back(i);
  return found;
}

std::string StageNames::suggest(StringRef wanted) const {
  SetVector<StringRef> known;
  for (auto [name, fullName] : zip(names, fullNames)) {
    known.insert(name);
    known.insert(fullName);
  }
  known.remove("");
  return suggestName(wanted, known.getArrayRef());
}
