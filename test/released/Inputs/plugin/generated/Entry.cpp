// Generated: the manifest and the entry points of a plugin.
#include "graft/PluginEntry.h"

using namespace graft::detail;

void someSourceMustInclude_Scale_ops_inc(mlir::Dialect &);

// The descriptor points here, so the linker never drops the section.
__attribute__((section(".graft.manifest"))) static const char manifest[] =
    "{\"name\":\"kernels\",\"version\":\"1.0\",\"sdk_abi\":1,\"mlir\":\"22.1.8\",\"compiler\":\"Clang 22.1.8\",\"ops\":[{\"name\":\"transform.kernels.number\",\"summary\":\"Gives each target its number in the handle, counting from a param\"},{\"name\":\"transform.kernels.scale\",\"summary\":\"Multiplies an integer constant by a factor\"}]}";

static void addOps([[maybe_unused]] mlir::Dialect &dialect) {
  someSourceMustInclude_Scale_ops_inc(dialect);
}

static const PluginDescriptor plugin = {sizeof(PluginDescriptor), manifest, addOps};

struct DialectPluginInfo {
  uint32_t apiVersion;
  const char *name, *version;
  void (*callback)(mlir::DialectRegistry *registry);
};
extern "C" DialectPluginInfo mlirGetDialectPluginInfo();
extern "C" DialectPluginInfo mlirGetDialectPluginInfo() {
  // A host turns down any version of the plugin API but 1.
  uint32_t apiVersion = admitPlugin(plugin) == Admission::Refused ? 0 : 1;
  return {apiVersion, "kernels", "1.0", [](mlir::DialectRegistry *registry) {
    if (admitPlugin(plugin) != Admission::Admitted)
      return;
    extendTransformDialect(plugin, *registry);
  }};
}
void registerMarkPass();

struct PassPluginInfo {
  uint32_t apiVersion;
  const char *name, *version;
  void (*callback)();
};
extern "C" PassPluginInfo mlirGetPassPluginInfo();
extern "C" PassPluginInfo mlirGetPassPluginInfo() {
  // A host turns down any version of the plugin API but 1.
  uint32_t apiVersion = admitPlugin(plugin) == Admission::Refused ? 0 : 1;
  return {apiVersion, "kernels", "1.0", []() {
    if (admitPlugin(plugin) != Admission::Admitted)
      return;
    registerMarkPass();
  }};
}
