#include "Driver/Environment.h"

#include "Config/Load.h"
#include "Driver/Stock.h"
#include "Pipeline/CheckStages.h"
#include "Pipeline/Stages.h"
#include "Target/ConfigTarget.h"
#include "graft/Spelling.h"

using namespace mlir;
using namespace graft;

/// The command line is not parsed yet, so this goes by its words.
static StageChecks getStageChecks(Arguments &arguments) {
  auto mentions = [&](StringRef flag) {
    return llvm::any_of(ArrayRef(arguments.getArgv(), arguments.getArgc()),
                        [&](StringRef word) { return word.contains(flag); });
  };
  StageChecks checks;
  checks.includesShipped = mentions("-print-config");
  checks.allowsUnregisteredDialects =
      mentions("-allow-unregistered-dialect") || mentions("-irdl-file");
  checks.hasLibrary = mentions("transform-preload-library");
  if (mentions("-no-implicit-module"))
    checks.root = "any";
  return checks;
}

LogicalResult Environment::setUp(int argc, char **argv) {
  if (failed(arguments.read(argc, argv)))
    return failure();
  if (arguments.config) {
    FailureOr<Config> loaded =
        loadConfig(*arguments.config, arguments.assignments);
    if (failed(loaded))
      return failure();
    config = std::move(*loaded);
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
  return failure(
      failed(checkEmitIsKnown(config)) ||
      failed(countStages(config.pipeline, arguments.stopAfter)) ||
      failed(checkStages(config, registry, getStageChecks(arguments))));
}
