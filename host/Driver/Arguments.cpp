#include "Driver/Arguments.h"

#include "graft/Backend/Cache.h"
#include "graft/Report.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace graft;

/// Makes the early flags known to --help and to its spelling suggestions.
static void declareFlags() {
  static cl::opt<std::string> config(
      "config", cl::value_desc("name|file"),
      cl::desc("Run the config of this name, or the one in a YAML file; with "
               "--stop-after=STAGE, print the IR after that stage"));
  static cl::list<std::string> set(
      "set", cl::value_desc("key=value"),
      cl::desc("Set a param of the config, or a knob of a schedule"));
  static cl::list<std::string> folders(
      "plugin-dir", cl::value_desc("folder"),
      cl::desc("Load every plugin in a folder"));
  static cl::opt<std::string> cache(
      "cache-dir", cl::value_desc("folder"),
      cl::desc("Keep compiled kernels in a folder, by their content"));
  static cl::opt<unsigned> threads(
      "compile-threads", cl::value_desc("N"),
      cl::desc("Compile kernels on N threads; by default, on every core"),
      cl::callback([](const unsigned &count) { setCompileThreads(count); }));
  static cl::opt<bool> noDefaults(
      "no-default-plugins", cl::ValueDisallowed,
      cl::desc(
          "Leave out GRAFT_PLUGIN_PATH and the bundled plugins that have ops"));
}

LogicalResult Arguments::read(int argc, char **argv) {
  declareFlags();
  SmallVector<const char *> all(argv, argv + argc);
  if (Error error = cl::ExpansionContext(storage, cl::TokenizeGNUCommandLine)
                        .expandResponseFiles(all))
    return reportError(toString(std::move(error)));

  std::vector<std::string> configs, stages, caches;
  for (size_t i = 0; i < all.size(); ++i) {
    StringRef word = all[i];
    if (word == "--") {
      append_range(rest, drop_begin(all, i));
      break;
    }
    bool isFlag = word.consume_front("--") || word.consume_front("-");
    auto [name, value] = word.split('=');
    auto *values = StringSwitch<std::vector<std::string> *>(name)
                       .Case("load-dialect-plugin", &plugins.dialectPlugins)
                       .Case("load-pass-plugin", &plugins.passPlugins)
                       .Case("plugin-dir", &plugins.folders)
                       .Case("config", &configs)
                       .Case("set", &assignments)
                       .Case("stop-after", &stages)
                       .Case("cache-dir", &caches)
                       .Default(nullptr);
    if (isFlag && word == "no-default-plugins") {
      plugins.useDefaults = false;
    } else if (isFlag && values) {
      if (!word.contains('=') && i + 1 < all.size())
        value = all[++i];
      if (value.empty())
        return reportError("--" + name + " needs a value");
      values->emplace_back(value);
    } else {
      rest.push_back(all[i]);
    }
  }

  if (configs.size() > 1)
    return reportError("expected one --config; a config can include others");
  if (!configs.empty())
    config = configs.front();
  if (!stages.empty())
    stopAfter = stages.back();
  if (!config && !(assignments.empty() && stages.empty()))
    return reportError("--set and --stop-after need a --config");
  return caches.empty() ? success() : setCacheFolder(caches.back());
}
