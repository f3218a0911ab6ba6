// What is generated for a whole plugin.

#include "Description.h"

#include "graft/Version.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::tblgen;

static std::vector<OpDescription>
getSortedOps(const PluginDescription &plugin) {
  std::vector<OpDescription> ops;
  for (const FileDescription &file : plugin.files)
    append_range(ops, file.ops);
  std::ranges::sort(ops, {}, &OpDescription::name);
  return ops;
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
    out.attributeArray("ops", [&] {
      for (const OpDescription &op : getSortedOps(plugin))
        out.value(json::Object{{"name", op.name}, {"summary", op.summary}});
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

/// Declares a function that is known by its qualified name.
static void declare(StringRef function, StringRef parameters, raw_ostream &os) {
  function.consume_front("::");
  auto [scope, name] = function.rsplit("::");
  if (name.empty())
    os << formatv("void {0}({1});\n", function, parameters);
  else
    os << formatv("namespace {0} {{ void {1}({2}); }\n", scope, name,
                  parameters);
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

void graft::tblgen::emitEntry(const PluginDescription &plugin,
                              raw_ostream &os) {
  os << "// Generated: the manifest and the entry points of a plugin.\n"
        "#include \"graft/PluginEntry.h\"\n\n"
        "using namespace graft::detail;\n\n";
  std::string addOps;
  for (const FileDescription &file : plugin.files) {
    declare(file.registrar, "mlir::Dialect &", os);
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
    declare(plugin.registerHook, "mlir::DialectRegistry &", os);
    body += " " + plugin.registerHook + "(*registry);";
  }
  emitEntryPoint(plugin, "Dialect", "mlir::DialectRegistry *registry", body,
                 os);

  if (!plugin.registerPassesHook.empty()) {
    declare(plugin.registerPassesHook, "", os);
    emitEntryPoint(plugin, "Pass", "", plugin.registerPassesHook + "();", os);
  }
}

void graft::tblgen::emitReference(const PluginDescription &plugin,
                                  raw_ostream &os) {
  os << "<!-- Generated from the plugin's .td files. -->\n\n"
     << "# Ops of the " << plugin.name << " plugin\n\n"
     << "| Op | Summary |\n|---|---|\n";
  std::vector<OpDescription> ops = getSortedOps(plugin);
  for (const OpDescription &op : ops) {
    std::string anchor = op.name;
    std::erase(anchor, '.');
    os << formatv("| [`{0}`](#{1}) | {2} |\n", op.name, anchor, op.summary);
  }
  for (const OpDescription &op : ops)
    os << "\n" << op.reference;
}
