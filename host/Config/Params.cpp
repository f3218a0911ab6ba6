#include "Config/Params.h"

#include "Config/Schema.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

using namespace llvm;
using namespace graft;

std::string graft::toText(const ParamValue &value) {
  if (const auto *flag = std::get_if<bool>(&value))
    return *flag ? "true" : "false";
  if (const auto *integer = std::get_if<int64_t>(&value))
    return std::to_string(*integer);
  if (const auto *text = std::get_if<std::string>(&value))
    return *text;
  char digits[32];
  std::string text(
      digits,
      std::to_chars(digits, std::end(digits), std::get<double>(value)).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

bool graft::isParamName(StringRef name) {
  return !name.empty() && all_of(name, [](char c) {
    return isAlnum(c) || StringRef("_-.").contains(c);
  });
}

/// The value that unquoted `text` looks like.
static ParamValue infer(StringRef text) {
  if (is_contained({"true", "True", "TRUE", "false", "False", "FALSE"}, text))
    return text.equals_insensitive("true");
  StringRef digits = text;
  digits.consume_front("+");
  if (int64_t integer = 0;
      !digits.getAsInteger(digits.starts_with("0x") ? 0 : 10, integer))
    return integer;
  if (double real = 0;
      to_float(text, real) && std::isfinite(real) && !text.empty())
    return real;
  return text.str();
}

/// Reads `text` into `value`, which keeps its type.
static LogicalResult parseAs(ParamValue &value, StringRef text, StringRef name,
                             const Place &place) {
  ParamValue parsed =
      std::holds_alternative<std::string>(value) ? text.str() : infer(text);
  if (const auto *integer = std::get_if<int64_t>(&parsed);
      integer && std::holds_alternative<double>(value))
    parsed = static_cast<double>(*integer);
  if (parsed.index() != value.index()) {
    constexpr const char *types[] = {"true or false", "an integer", "a number"};
    return place.reportError("expected " + Twine(types[value.index()]) +
                             " for the param '" + name + "', got '" + text +
                             "'");
  }
  value = std::move(parsed);
  return success();
}

static LogicalResult readValue(const YamlNode &node, StringRef name,
                               ParamValue &value, bool hasType) {
  if (failed(expectKind(node, YamlNode::Kind::Scalar, "'" + name + "'")))
    return failure();
  if (hasType)
    return parseAs(value, node.text, name, node.place);
  value = node.isQuoted ? node.text : infer(node.text);
  return success();
}

static LogicalResult readParam(const YamlNode &node, StringRef name,
                               Param &param, bool isNew) {
  if (node.kind != YamlNode::Kind::Map)
    return readValue(node, name, param.value, !isNew);
  if (failed(expectMap(node, "the param '" + name + "'",
                       {"default", "options", "help", "implied_by"})))
    return failure();

  const YamlNode *value = node.find("default");
  if (!value && isNew)
    return node.place.reportError("the param '" + name + "' needs a 'default'");
  if (value && failed(readValue(*value, name, param.value, !isNew)))
    return failure();
  if (const YamlNode *help = node.find("help")) {
    if (failed(expectKind(*help, YamlNode::Kind::Scalar, "'help'")))
      return failure();
    param.help = help->text;
  }
  if (const YamlNode *options = node.find("options")) {
    if (failed(expectKind(*options, YamlNode::Kind::List, "'options'")))
      return failure();
    param.options.assign(options->children.size(), param.value);
    for (auto [option, parsed] : zip(options->children, param.options))
      if (failed(readValue(option, name, parsed, /*hasType=*/true)))
        return failure();
  }
  return success();
}

/// Reads the `implied_by` of `param`, whose names must be among `params`.
static LogicalResult readImpliedBy(const YamlNode &list, const Params &params,
                                   Param &param) {
  if (failed(expectKind(list, YamlNode::Kind::List, "'implied_by'")))
    return failure();
  if (!std::holds_alternative<bool>(param.value) &&
      !std::holds_alternative<int64_t>(param.value))
    return list.place.reportError(
        "expected a boolean or an integer param with 'implied_by'");
  param.impliedBy.clear();
  for (const YamlNode &name : list.children) {
    if (failed(expectKind(name, YamlNode::Kind::Scalar, "a param's name")))
      return failure();
    if (!params.find(name.text))
      return params.reportUnknown(name.text, name.place);
    param.impliedBy.push_back(name.text);
  }
  return success();
}

/// A switch that was given a value of its own keeps it.
static void turnOn(Param &param) {
  if (param.isGiven)
    return;
  if (std::holds_alternative<bool>(param.value))
    param.value = true;
  else
    param.value = int64_t{1};
}

void Params::markGiven(StringRef name) {
  byName.find(name)->second.isGiven = true;
  for (Param &param : make_second_range(byName))
    if (is_contained(param.impliedBy, name))
      turnOn(param);
}

void Params::inherit(const Params &other) {
  Map added = other.byName;
  for (Param &param : make_second_range(added))
    if (any_of(param.impliedBy, [&](StringRef name) { return find(name); }))
      turnOn(param);
  byName.merge(added);
}

LogicalResult Params::merge(const YamlNode &map, bool isExtension) {
  if (failed(expectKind(map, YamlNode::Kind::Map, "'params'")))
    return failure();
  for (auto [key, node] : zip(map.keys, map.children)) {
    if (!isParamName(key.text))
      return key.place.reportError(
          "expected letters, digits, '_', '-' or '.' as a param's name");
    auto [entry, isNew] = byName.try_emplace(key.text);
    if (failed(readParam(node, key.text, entry->second, isNew)))
      return failure();
    entry->second.isAdded |= isNew && isExtension;
    if (!isNew && (node.kind != YamlNode::Kind::Map || node.find("default")))
      markGiven(key.text);
  }
  for (auto [key, node] : zip(map.keys, map.children)) {
    const YamlNode *list =
        node.kind == YamlNode::Kind::Map ? node.find("implied_by") : nullptr;
    if (list && failed(readImpliedBy(*list, *this, byName[key.text])))
      return failure();
  }
  return success();
}

LogicalResult Params::reportUnknown(StringRef name, const Place &place) const {
  auto known = to_vector_of<StringRef>(make_first_range(byName));
  return place.reportError("unknown param '" + name + "'" +
                           suggestName(name, known));
}

LogicalResult Params::assign(StringRef assignment) {
  if (!assignment.contains('='))
    return reportError("expected --set=KEY=VALUE, got '" + assignment + "'");
  auto [name, text] = assignment.split('=');
  auto param = byName.find(name);
  if (param == byName.end()) {
    waiting.emplace_back(assignment);
    return success();
  }
  markGiven(name);
  return parseAs(param->second.value, text, name, Place());
}

LogicalResult Params::assignWaiting(const Map &knobs) {
  for (StringRef assignment : std::exchange(waiting, {})) {
    StringRef name = assignment.split('=').first;
    auto knob = knobs.find(name);
    if (knob == knobs.end()) {
      Params all = *this;
      all.byName.insert(knobs.begin(), knobs.end());
      return all.reportUnknown(name, Place());
    }
    byName.insert(*knob);
    if (failed(assign(assignment)))
      return failure();
  }
  return success();
}

const Param *Params::find(StringRef name) const {
  auto param = byName.find(name);
  return param == byName.end() ? nullptr : &param->second;
}
