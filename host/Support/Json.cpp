#include "Support/Json.h"

using namespace llvm;

static bool nestsTooDeep(StringRef text) {
  constexpr int maxDepth = 32;
  int depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < text.size() && depth <= maxDepth; ++i) {
    if (text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      isInString = !isInString;
    else if (!isInString)
      depth += (text[i] == '[' || text[i] == '{') -
               (text[i] == ']' || text[i] == '}');
  }
  return depth > maxDepth;
}

Expected<json::Value> graft::parseJson(StringRef text) {
  if (nestsTooDeep(text))
    return createStringError("it nests too deep");
  return json::parse(text);
}
