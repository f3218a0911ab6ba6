#include "Config/Print.h"

#include "Config/Paths.h"
#include "Config/Reader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/YAMLParser.h"
#include "llvm/Support/YAMLTraits.h"

using namespace llvm;
using namespace graft;

std::string graft::quoteYaml(StringRef text) {
  return '"' + yaml::escape(text, /*EscapePrintable=*/false) + '"';
}

static std::string toYaml(const ParamValue &value) {
  return std::holds_alternative<std::string>(value) ? quoteYaml(toText(value))
                                                    : toText(value);
}

/// A map on one line, without the keys that have no text.
static std::string toYaml(ArrayRef<std::pair<StringRef, StringRef>> entries) {
  SmallVector<std::string> parts;
  for (auto [key, text] : entries)
    if (!text.empty())
      parts.push_back((key + ": " + quoteYaml(text)).str());
  return "{" + join(parts, ", ") + "}";
}

void graft::printConfig(const Config &config, raw_ostream &os) {
  os << "version: " << configVersion << "\n"
     << "description: " << quoteYaml(config.description) << "\nplugins: [";
  interleaveComma(config.plugins, os,
                  [&](const Setting &plugin) { os << quoteYaml(plugin.text); });
  if (!config.link.empty())
    os << "]\nlink: [";
  interleaveComma(config.link, os,
                  [&](const Setting &file) { os << quoteYaml(file.text); });
  os << "]\nparams:\n";
  for (const auto &[name, param] : config.params) {
    os << "  " << (yaml::isNull(name) || name == "-" ? quoteYaml(name) : name)
       << ": {default: " << toYaml(param.value);
    if (!param.options.empty()) {
      os << ", options: [";
      interleaveComma(param.options, os,
                      [&](const ParamValue &option) { os << toYaml(option); });
      os << "]";
    }
    if (!param.impliedBy.empty())
      os << ", implied_by: ["
         << join(map_range(param.impliedBy, quoteYaml), ", ") << "]";
    if (!param.help.empty())
      os << ", help: " << quoteYaml(param.help);
    os << "}\n";
  }
  os << "pipeline:\n";
  for (const Stage &stage : config.pipeline)
    os << "  - "
       << toYaml({{"name", stage.name},
                  {"part", stage.part},
                  {"schedule", stage.schedule.text},
                  {"entry", stage.entry.text},
                  {"passes", stage.passes.text}})
       << "\n";
  if (config.targetKind)
    os << "target: "
       << toYaml({{"kind", config.targetKind.text},
                  {"chip", config.chip.text},
                  {"triple", config.triple.text},
                  {"features", config.features.text}})
       << "\n";
  if (config.emit)
    os << "emit: " << quoteYaml(config.emit.text) << "\n";
}

LogicalResult graft::listConfigs(raw_ostream &os) {
  // One bad file does not hide the others.
  LogicalResult result = success();
  for (const std::string &name : getConfigNames()) {
    FailureOr<Config> config = readConfig(name);
    if (failed(config))
      result = failure();
    else
      os << left_justify(name, 7) << " " << config->description << "\n";
  }
  return result;
}
