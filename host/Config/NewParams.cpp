#include "Config/NewParams.h"

#include "Config/Paths.h"
#include "Config/Text.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace graft;

void NewParams::add(const YamlNode &map, const Params &inherited) {
  auto names = std::make_shared<std::vector<std::string>>();
  append_range(*names, make_first_range(inherited));
  if (names->empty() || isShipped(map.place.getPath()))
    return;
  for (const YamlNode &key : map.keys)
    if (!inherited.find(key.text))
      unused.push_back({key.text, key.place, names});
}

/// Adds each text that lies between an `open` and the next `close`.
static void addEnclosed(StringRef text, StringRef open, char close,
                        StringSet<> &words) {
  for (StringRef rest : drop_begin(split(text, open)))
    words.insert(rest.split(close).first);
}

void NewParams::dropUsed(Config &config) {
  if (unused.empty())
    return;
  StringSet<> mentioned;
  for (const Setting *setting : getSettings(config))
    addEnclosed(setting->text, "${", '}', mentioned);
  for (const Stage &stage : config.pipeline) {
    // A library, or a schedule that a param chooses, could have any knob.
    if (StringRef(stage.passes.text).contains("transform-preload-library"))
      return unused.clear();
    if (!stage.schedule)
      continue;
    std::string path = findSchedule(stage.schedule);
    if (!sys::fs::is_regular_file(path))
      return unused.clear();
    if (auto text = MemoryBuffer::getFile(path))
      addEnclosed((*text)->getBuffer(), "\"", '"', mentioned);
  }
  std::erase_if(unused, [&](const Unused &param) {
    return mentioned.contains(param.name);
  });
}

LogicalResult NewParams::report() const {
  constexpr size_t maxWarnings = 20;
  for (const Unused &param : ArrayRef(unused).take_front(maxWarnings)) {
    StringRef nearest =
        findNearestName(param.name, to_vector_of<StringRef>(*param.inherited));
    // Any two short names are near each other.
    if (!nearest.empty() &&
        3 * nearest.edit_distance_insensitive(param.name) <= nearest.size() + 2)
      return param.place.reportError("unknown param '" + param.name +
                                     "', which no stage uses; did you mean '" +
                                     nearest + "'?");
    reportWarning(param.place, "the param '" + param.name +
                                   "' is not inherited, and no stage uses it");
  }
  return success();
}
