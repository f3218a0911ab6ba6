#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace graft;

StringRef graft::findNearestName(StringRef name, ArrayRef<StringRef> known) {
  StringRef nearest;
  unsigned limit = std::max<size_t>(2, name.size() / 3);
  unsigned least = limit + 1;
  for (StringRef candidate : known) {
    unsigned distance = name.edit_distance_insensitive(candidate, true, limit);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string graft::suggestName(StringRef name, ArrayRef<StringRef> known) {
  if (StringRef nearest = findNearestName(name, known); !nearest.empty())
    return ("; did you mean '" + nearest + "'?").str();
  if (known.empty())
    return "";
  return "; expected one of '" + llvm::join(known, "', '") + "'";
}
