#include "Config/Yaml.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

using namespace llvm;
using namespace graft;

// The limits that docs/configs.md states. The last two count what aliases add.
constexpr size_t maxFileBytes = 1 << 20;
constexpr size_t maxDepth = 32;
constexpr size_t maxNodes = 100'000;
constexpr size_t maxTextBytes = 16 << 20;

const YamlNode *YamlNode::find(StringRef key) const {
  for (auto [name, value] : zip(keys, children))
    if (name.text == key)
      return &value;
  return nullptr;
}

namespace {

class Converter {
public:
  explicit Converter(std::shared_ptr<SourceMgr> file) : file(std::move(file)) {}

  Place locate(const YAML::Mark &mark) const {
    StringRef text = file->getMemoryBuffer(file->getMainFileID())->getBuffer();
    return {file,
            SMLoc::getFromPointer(text.substr(std::max(mark.pos, 0)).begin())};
  }

  static LogicalResult reportDepth(const Place &place) {
    return place.reportError("the config nests deeper than the limit of " +
                             Twine(maxDepth) + " levels");
  }

  LogicalResult convert(const YAML::Node &from, YamlNode &to, size_t depth) {
    to.place = locate(from.Mark());
    if (depth > maxDepth)
      return reportDepth(to.place);
    numTextBytes += from.Scalar().size();
    if (++numNodes > maxNodes || numTextBytes > maxTextBytes)
      return to.place.reportError(
          "with its aliases expanded, the config passes the limit of " +
          Twine(maxNodes) + " values or " + Twine(maxTextBytes >> 20) + " MiB");

    if (from.IsMap())
      return convertMap(from, to, depth);
    if (from.IsScalar()) {
      to.kind = YamlNode::Kind::Scalar;
      to.text = from.Scalar();
      to.isQuoted = from.Tag() == "!" || from.Tag() == "tag:yaml.org,2002:str";
    } else if (from.IsSequence()) {
      to.kind = YamlNode::Kind::List;
      for (const YAML::Node &item : from)
        if (failed(convert(item, to.children.emplace_back(), depth + 1)))
          return failure();
    }
    return success();
  }

private:
  LogicalResult convertMap(const YAML::Node &from, YamlNode &to, size_t depth) {
    to.kind = YamlNode::Kind::Map;
    StringSet<> seen;
    std::vector<YamlNode> merged;
    for (const auto &entry : from) {
      YamlNode key, value;
      if (failed(convert(entry.first, key, depth + 1)) ||
          failed(convert(entry.second, value, depth + 1)))
        return failure();
      if (key.kind != YamlNode::Kind::Scalar)
        return key.place.reportError("expected a name as the key");
      if (!seen.insert(key.text).second)
        return key.place.reportError("duplicate key '" + key.text + "'");
      // An empty value is marked at whatever follows it.
      if (value.kind == YamlNode::Kind::Null)
        value.place = key.place;
      if (key.text != "<<") {
        to.keys.push_back(std::move(key));
        to.children.push_back(std::move(value));
      } else if (value.kind == YamlNode::Kind::List) {
        merged = std::move(value.children);
      } else {
        merged.push_back(std::move(value));
      }
    }
    for (YamlNode &map : merged) {
      if (map.kind != YamlNode::Kind::Map)
        return map.place.reportError("expected a map to merge");
      for (auto [key, value] : zip(map.keys, map.children)) {
        if (!seen.insert(key.text).second)
          continue;
        to.keys.push_back(std::move(key));
        to.children.push_back(std::move(value));
      }
    }
    return success();
  }

  std::shared_ptr<SourceMgr> file;
  size_t numNodes = 0;
  size_t numTextBytes = 0;
};

} // namespace

/// Reads up to one byte past the limit, so a pipe or a device is safe to name.
static Expected<std::string> readStart(const std::string &path) {
  int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return errorCodeToError(errnoAsErrorCode());
  scope_exit closeFile([&] { close(file); });
  constexpr int millisecondsForWriter = 1000;
  pollfd request = {file, POLLIN, 0};
  bool isSilent = poll(&request, 1, millisecondsForWriter) == 0;
  fcntl(file, F_SETFL, 0);

  std::string text;
  while (text.size() <= maxFileBytes) {
    char chunk[1 << 14];
    Expected<size_t> size = sys::fs::readNativeFile(file, chunk);
    if (!size)
      return size.takeError();
    if (*size == 0)
      break;
    text.append(chunk, *size);
  }
  if (isSilent && text.empty())
    return createStringError("nothing writes to this pipe");
  return text;
}

/// As UTF-8 with no byte order mark, so that yaml-cpp's marks are offsets.
static std::string decode(StringRef bytes) {
  ArrayRef<char> units(bytes.begin(), bytes.end());
  std::string text;
  if (bytes.starts_with(StringRef("\xFF\xFE\0\0", 4))
          ? !convertUTF32ToUTF8String(units, text)
          : !hasUTF16ByteOrderMark(units) || bytes.size() % 2 != 0 ||
                !convertUTF16ToUTF8String(units, text)) {
    bytes.consume_front("\xEF\xBB\xBF");
    text = bytes;
  }
  // YAML takes a lone CR as a line break, but yaml-cpp does not.
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\r' && text[i + 1] != '\n')
      text[i] = '\n';
  return text;
}

/// The first tab that indents a line with something on it; npos if none does.
static size_t findIndentingTab(StringRef text) {
  for (StringRef rest = text; !rest.empty(); rest = rest.split('\n').second) {
    StringRef line = rest.split('\n').first;
    if (line.starts_with("\t") && !line.trim().empty() &&
        !line.trim().starts_with("#"))
      return line.begin() - text.begin();
  }
  return StringRef::npos;
}

FailureOr<YamlNode> graft::readYaml(StringRef path, const Place &reference) {
  Expected<std::string> bytes = readStart(path.str());
  if (!bytes)
    return reference.reportError("cannot read the config '" + path +
                                 "': " + toString(bytes.takeError()));
  if (bytes->size() > maxFileBytes)
    return reference.reportError("the config '" + path +
                                 "' is larger than the limit of 1 MiB");
  std::string text = decode(*bytes);

  auto file = std::make_shared<SourceMgr>();
  file->AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(text, path), SMLoc());
  Converter converter(file);
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, std::mem_fn(&YAML::Node::IsNull));
    if (documents.size() > 1)
      return converter.locate(documents[1].Mark())
          .reportError("expected one document in a config, found a second");
    documents.resize(1);
    YamlNode root;
    if (failed(converter.convert(documents.front(), root, 0)))
      return failure();
    return root;
  } catch (const YAML::DeepRecursion &exception) {
    return Converter::reportDepth(converter.locate(exception.mark));
  } catch (const YAML::Exception &exception) {
    if (size_t tab = findIndentingTab(text); tab != StringRef::npos) {
      YAML::Mark mark;
      mark.pos = static_cast<int>(tab);
      return converter.locate(mark).reportError(
          "invalid YAML: a tab cannot indent a line; use spaces");
    }
    if (StringRef(text).ltrim().starts_with("```"))
      return converter.locate(exception.mark)
          .reportError("invalid YAML: the file starts with Markdown's fence of "
                       "backticks; remove it");
    bool hasOddSpace = StringRef(text).contains("\u00A0");
    return converter.locate(exception.mark)
        .reportError("invalid YAML: " + exception.msg +
                     (hasOddSpace ? "; the file holds a no-break space "
                                    "(U+00A0), which is no space to YAML"
                                  : ""));
  }
}
