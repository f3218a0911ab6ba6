#include "Driver/Environment.h"

#include "Config/Load.h"
#include "Config/Paths.h"
#include "Driver/Stock.h"
#include "Pipeline/CheckStages.h"
#include "Pipeline/Knobs.h"
#include "Pipeline/Stages.h"
#include "Plugins/Folders.h"
#include "Target/ConfigTarget.h"
#include "graft/Inputs.h"
#include "graft/Spelling.h"

using namespace mlir;
using namespace graft;

/// The command line is not parsed yet, so this goes by its words.
static bool mentions(Arguments &arguments, StringRef flag) {
  return llvm::any_of(ArrayRef(arguments.getArgv(), arguments.getArgc()),
                      [&](StringRef word) { return word.contains(flag); });
}

/// Whether the command line brings schedules of its own, to run on a payload.
static bool hasOtherSchedules(Arguments &arguments) {
  return (mentions(arguments, "graft-interpreter") ||
          mentions(arguments, "transform-preload-library")) &&
         !mentions(arguments, "-print-config") &&
         !mentions(arguments, "-print-mlir-opt-flags");
}

/// Applies each --set that names no param to a knob of the config's schedules.
static LogicalResult assignToKnobs(Config &config,
                                   const DialectRegistry &registry,
                                   const StageChecks &checks) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(checks.allowsUnregisteredDialects);
  Knobs knobs(context);
  return failure(failed(knobs.addStages(config)) ||
                 failed(config.params.assignWaiting(knobs.params)));
}

static StageChecks getStageChecks(Arguments &arguments) {
  StageChecks checks;
  checks.includesShipped = mentions(arguments, "-print-config");
  checks.allowsUnregisteredDialects =
      mentions(arguments, "-allow-unregistered-dialect") ||
      mentions(arguments, "-irdl-file");
  checks.hasLibrary = mentions(arguments, "transform-preload-library");
  if (mentions(arguments, "-no-implicit-module"))
    checks.root = "any";
  return checks;
}

LogicalResult Environment::setUp(int argc, char **argv) {
  if (failed(arguments.read(argc, argv)))
    return failure();
  setPluginFolders(getPluginFolders(arguments.plugins));
  if (arguments.config) {
    FailureOr<Config> loaded = loadConfig(
        *arguments.config, arguments.assignments, hasOtherSchedules(arguments));
    if (failed(loaded))
      return failure();
    config = std::move(*loaded);
    configFiles = getRecordedInputs();
  }

  registerStock(registry);
  registerOpNameHints(registry);

  PluginRequest request = arguments.plugins;
  for (const Setting &plugin : config.plugins)
    if (isPluginPath(plugin.text))
      request.files.push_back(plugin.text);
  if (failed(PluginSet::get().load(request, registry)))
    return failure();

  std::vector<StringRef> loaded;
  for (const Manifest *manifest : PluginSet::get().getManifests())
    loaded.emplace_back(manifest->name);
  for (const Setting &plugin : config.plugins)
    if (!isPluginPath(plugin.text) && !llvm::is_contained(loaded, plugin.text))
      return plugin.place.reportError(
          "the plugin '" + plugin.text + "' is not loaded" +
          suggestName(plugin.text, loaded) +
          " (see --list-plugins, or give its path)");
  StageChecks checks = getStageChecks(arguments);
  return failure(failed(checkEmitIsKnown(config)) ||
                 failed(countStages(config.pipeline, arguments.stopAfter)) ||
                 failed(checkStages(config, registry, checks)) ||
                 (config.params.hasWaiting() && !hasOtherSchedules(arguments) &&
                  failed(assignToKnobs(config, registry, checks))));
}
