// What is generated for a whole plugin.

#include "Description.h"

#include "graft/PluginEntry.h"
#include "graft/Version.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::tblgen;

namespace {
struct Kind {
  StringRef name, key, heading;
};
} // namespace

constexpr Kind kinds[] = {{"op", "ops", "Op"},
                          {"pass", "passes", "Pass"},
                          {"target", "targets", "Target"},
                          {"device", "devices", "Device"},
                          {"importer", "importers", "Importer"}};

/// The definitions that have a factory.
static std::vector<Definition> getProvided(const PluginDescription &plugin) {
  std::vector<Definition> provided;
  for (const FileDescription &file : plugin.files)
    copy_if(file.definitions, std::back_inserter(provided),
            [](const Definition &one) { return !one.factory.empty(); });
  return provided;
}

static bool isOnDemand(const PluginDescription &plugin) {
  return !getProvided(plugin).empty() && plugin.getAll("op").empty() &&
         plugin.registerHook.empty() && plugin.registerPassesHook.empty();
}

static std::string getManifest(const PluginDescription &plugin) {
  std::string text;
  raw_string_ostream os(text);
  json::OStream out(os);
  out.object([&] {
    out.attribute("name", plugin.name);
    out.attribute("version", plugin.version);
    out.attribute("sdk_abi", graft::sdkAbi);
    out.attribute("mlir", plugin.mlir);
    out.attribute("compiler", plugin.compiler);
    for (const Kind &kind : kinds) {
      json::Array entries;
      for (const Definition &definition : plugin.getAll(kind.name)) {
        json::Object entry = *definition.details.getAsObject();
        entry["name"] = definition.name;
        entry["summary"] = definition.summary;
        entries.push_back(std::move(entry));
      }
      out.attribute(kind.key, std::move(entries));
    }
    out.attribute("loads", plugin.loads);
    out.attribute("part_of", plugin.partOf);
    out.attribute("on_demand", isOnDemand(plugin));
    out.attributeArray("keep_meaning", [&] {
      for (const FileDescription &file : plugin.files)
        for (const std::string &name : file.keepMeaning)
          out.value(name);
    });
  });
  return text;
}

/// `text` as a C++ string literal.
static std::string quote(StringRef text) {
  std::string literal;
  raw_string_ostream(literal).write_escaped(text);
  return '"' + literal + '"';
}

/// An entry point whose callback takes `parameters` and runs `body`. The
/// structs are spelt out, since MLIR's headers for them take seconds to
/// compile.
static void emitEntryPoint(const PluginDescription &plugin, StringRef kind,
                           StringRef parameters, StringRef body,
                           raw_ostream &os) {
  os << formatv(R"(
struct {0}PluginInfo {{
  uint32_t apiVersion;
  const char *name, *version;
  void (*callback)({1});
};
extern "C" {0}PluginInfo mlirGet{0}PluginInfo();
extern "C" {0}PluginInfo mlirGet{0}PluginInfo() {{
  // A host turns down any version of the plugin API but 1.
  uint32_t apiVersion = admitPlugin(plugin) == Admission::Refused ? 0 : 1;
  return {{apiVersion, {2}, {3}, []({1}) {{
    if (admitPlugin(plugin) != Admission::Admitted)
      return;
    {4}
  }};
}
)",
                kind, parameters, quote(plugin.name), quote(plugin.version),
                body);
}

static void emitFactoryEntry(ArrayRef<Definition> provided, raw_ostream &os) {
  os << "\n#include <string_view>\n";
  emitFactories(provided, os);
  os << formatv(R"(
extern "C" FindFactory {0};
extern "C" Factory {0}(const char *kind, const char *name) {{
)",
                StringRef(graft::detail::factoryEntryName));
  for (const Definition &one : provided)
    os << formatv("  if (std::string_view({0}) == kind && "
                  "std::string_view({1}) == name)\n"
                  "    return reinterpret_cast<Factory>(&{2});\n",
                  quote(one.kind), quote(one.name), one.factory);
  os << "  return nullptr;\n}\n";
}

void graft::tblgen::emitEntry(const PluginDescription &plugin,
                              raw_ostream &os) {
  os << "// Generated: the manifest and the entry points of a plugin.\n"
        "#include \"graft/PluginEntry.h\"\n\n"
        "using namespace graft::detail;\n\n";
  std::string addOps;
  for (const FileDescription &file : plugin.files) {
    if (file.registrar.empty())
      continue;
    declare("void", file.registrar, "mlir::Dialect &", os);
    addOps += "  " + file.registrar + "(dialect);\n";
  }
  os << formatv(R"(
// The descriptor points here, so the linker never drops the section.
__attribute__((section("{0}"))) static const char manifest[] =
    {1};

static void addOps([[maybe_unused]] mlir::Dialect &dialect) {{
{2}}

static const PluginDescriptor plugin = {{sizeof(PluginDescriptor), manifest, addOps};
)",
                StringRef(manifestSection), quote(getManifest(plugin)), addOps);

  std::string body = "extendTransformDialect(plugin, *registry);";
  if (!plugin.registerHook.empty()) {
    declare("void", plugin.registerHook, "mlir::DialectRegistry &", os);
    body += " " + plugin.registerHook + "(*registry);";
  }
  emitEntryPoint(plugin, "Dialect", "mlir::DialectRegistry *registry", body,
                 os);

  if (!plugin.registerPassesHook.empty()) {
    declare("void", plugin.registerPassesHook, "", os);
    emitEntryPoint(plugin, "Pass", "", plugin.registerPassesHook + "();", os);
  }
  if (std::vector<Definition> provided = getProvided(plugin); !provided.empty())
    emitFactoryEntry(provided, os);
}

void graft::tblgen::emitReference(const PluginDescription &plugin,
                                  raw_ostream &os) {
  os << "<!-- Generated from the plugin's .td files. -->\n\n"
     << (plugin.getAll("op").empty() ? "# The " : "# Ops of the ")
     << plugin.name << " plugin\n";
  std::string entries;
  for (const Kind &kind : kinds) {
    std::vector<Definition> all = plugin.getAll(kind.name);
    if (!all.empty())
      os << "\n| " << kind.heading << " | Summary |\n|---|---|\n";
    for (const Definition &one : all) {
      std::string anchor = one.name, cell = "`" + one.name + "`";
      std::erase(anchor, '.');
      if (!one.reference.empty()) {
        cell = formatv("[{0}](#{1})", cell, anchor).str();
        entries += "\n" + one.reference;
      }
      os << formatv("| {0} | {1} |\n", cell, one.summary);
    }
  }
  os << entries;
}
