#include "Config/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace graft;

constexpr size_t maxValueBytes = 1 << 20;
constexpr size_t maxTotalBytes = 16 << 20;

static StringRef getSource(const Place &place) {
  return place.file->getMemoryBuffer(place.file->getMainFileID())->getBuffer();
}

/// Drops a scalar's anchor, its tag, and the header line of a block.
static StringRef skipHeader(StringRef source) {
  while (source.starts_with("&") || source.starts_with("!"))
    source = source.drop_until(isSpace).ltrim();
  if (source.starts_with(">") || source.starts_with("|"))
    return source.substr(source.find('\n'));
  return source;
}

/// The offset in the file of each character of `setting`. YAML folds white
/// space and drops quotes and escapes, but keeps the order of everything else.
static std::vector<uint32_t> getOrigins(const Setting &setting) {
  if (!setting.origins.empty() || !setting.place.file)
    return setting.origins;
  StringRef source = getSource(setting.place);
  size_t last = setting.place.position.getPointer() - source.begin();
  StringRef rest = skipHeader(source.substr(last));
  std::vector<uint32_t> origins;
  for (char c : setting.text) {
    // A character that was written as an escape is not found.
    constexpr size_t longestEscape = 10;
    rest = rest.ltrim();
    size_t skipped = rest.take_front(longestEscape).find(c);
    if (!isSpace(c) && skipped != StringRef::npos) {
      last = rest.begin() + skipped - source.begin();
      rest = rest.drop_front(skipped + 1);
    }
    origins.push_back(last);
  }
  return origins;
}

Place graft::locate(const Setting &setting, StringRef word) {
  std::vector<uint32_t> origins = getOrigins(setting);
  if (origins.empty())
    return setting.place;
  size_t offset =
      std::min<size_t>(word.begin() - setting.text.data(), origins.size() - 1);
  return {setting.place.file,
          SMLoc::getFromPointer(getSource(setting.place).begin() +
                                origins[offset])};
}

void graft::reportWarning(const Place &place, const Twine &message) {
  place.file->PrintMessage(place.position, SourceMgr::DK_Warning, message);
}

/// The reference that `text` starts with; only the `$` if that starts none.
static StringRef takeReference(StringRef text, ReferenceFiller::Syntax syntax) {
  if (text.starts_with("${"))
    return text.take_front(std::min(text.find('}'), text.size()) + 1);
  auto isOfName = [&](char c) {
    return syntax != ReferenceFiller::Syntax::Braced &&
           (isAlnum(c) || c == '_');
  };
  return text.take_front(text.drop_front().take_while(isOfName).size() + 1);
}

LogicalResult ReferenceFiller::fill(Setting &setting, Syntax syntax,
                                    Lookup lookup) {
  StringRef text = setting.text;
  if (!text.contains('$'))
    return success();
  std::vector<uint32_t> origins = getOrigins(setting);
  Setting filled{"", setting.place};
  for (size_t i = 0; i < text.size();) {
    StringRef piece = text[i] == '$' ? takeReference(text.substr(i), syntax)
                                     : text.substr(i, 1);
    FailureOr<std::string> value = piece.str();
    if (piece.size() > 1) {
      StringRef name = piece.drop_front();
      if (name.consume_front("{") && !name.consume_back("}"))
        return locate(setting, piece).reportError("expected '}' after '${'");
      value = lookup(name, piece);
    }
    if (failed(value))
      return failure();
    filled.text += *value;
    numBytes += value->size();
    if (filled.text.size() > maxValueBytes || numBytes > maxTotalBytes)
      return locate(setting, piece)
          .reportError("with its params filled in, the config passes the limit "
                       "of 1 MiB a value or 16 MiB in all");
    filled.origins.resize(filled.text.size(), origins[i]);
    i += piece.size();
  }
  setting = std::move(filled);
  return success();
}
