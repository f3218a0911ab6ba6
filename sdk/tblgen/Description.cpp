#include "Description.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Record.h"

using namespace llvm;
using namespace graft::tblgen;

std::vector<Definition> PluginDescription::getAll(StringRef kind) const {
  std::vector<Definition> all;
  for (const FileDescription &file : files)
    for (const Definition &definition : file.definitions)
      if (definition.kind == kind)
        all.push_back(definition);
  if (kind != "device")
    std::ranges::sort(all, {}, &Definition::name);
  return all;
}

json::Value graft::tblgen::toJSON(const Definition &definition) {
  return json::Object{
      {"kind", definition.kind},           {"name", definition.name},
      {"summary", definition.summary},     {"details", definition.details},
      {"reference", definition.reference}, {"factory", definition.factory}};
}

json::Value graft::tblgen::toJSON(const FileDescription &file) {
  return json::Object{{"registrar", file.registrar},
                      {"definitions", file.definitions},
                      {"keep_meaning", file.keepMeaning}};
}

bool graft::tblgen::fromJSON(const json::Value &value, Definition &definition,
                             json::Path path) {
  json::ObjectMapper object(value, path);
  if (!object)
    return false;
  if (const json::Object *details = value.getAsObject()->getObject("details"))
    definition.details = json::Object(*details);
  return object.map("kind", definition.kind) &&
         object.map("name", definition.name) &&
         object.map("summary", definition.summary) &&
         object.map("reference", definition.reference) &&
         object.map("factory", definition.factory);
}

bool graft::tblgen::fromJSON(const json::Value &value, FileDescription &file,
                             json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("registrar", file.registrar) &&
         object.map("definitions", file.definitions) &&
         object.map("keep_meaning", file.keepMeaning);
}

std::string graft::tblgen::reindent(StringRef text, size_t indent) {
  SmallVector<StringRef> lines;
  text.rtrim().split(lines, '\n');
  size_t margin = StringRef::npos;
  for (StringRef line : lines)
    margin = std::min(margin, line.find_first_not_of(" \t\r"));
  std::string result;
  for (StringRef line : lines) {
    line = line.substr(margin).rtrim();
    if (!line.empty())
      result += std::string(indent, ' ') + line.str();
    if (!result.empty())
      result += '\n';
  }
  return result;
}

StringRef graft::tblgen::getText(const Record *record, StringRef field) {
  if (!record->getValue(field))
    return "";
  return record->getValueAsOptionalString(field).value_or("");
}

void graft::tblgen::declare(StringRef result, StringRef function,
                            StringRef parameters, raw_ostream &os) {
  function.consume_front("::");
  auto [scope, name] = function.rsplit("::");
  if (name.empty())
    os << formatv("{0} {1}({2});\n", result, function, parameters);
  else
    os << formatv("namespace {0} {{ {1} {2}({3}); }\n", scope, result, name,
                  parameters);
}
