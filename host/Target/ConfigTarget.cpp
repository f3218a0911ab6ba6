#include "Target/ConfigTarget.h"

#include "Plugins/Provided.h"
#include "graft/Spelling.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <mutex>

using namespace mlir;
using namespace graft;

namespace {
/// A back end may ask from several threads.
struct AskedParams {
  static AskedParams &get() {
    static AskedParams asked;
    return asked;
  }
  std::mutex mutex;
  llvm::StringSet<> names;
};
} // namespace

bool ConfigOptions::wasAskedFor(StringRef name) {
  std::scoped_lock lock(AskedParams::get().mutex);
  return AskedParams::get().names.contains(name);
}

std::optional<std::string> ConfigOptions::getParam(StringRef name) const {
  std::scoped_lock lock(AskedParams::get().mutex);
  AskedParams::get().names.insert(name);
  if (const Param *param = config.params.find(name))
    return toText(param->value);
  return std::nullopt;
}

LogicalResult ConfigOptions::reportError(const Twine &message) const {
  return (config.chip ? config.chip : config.targetKind)
      .place.reportError(message);
}

std::vector<std::string> ConfigOptions::getLinkedFiles() const {
  std::vector<std::string> paths;
  paths.reserve(config.link.size());
  for (const Setting &file : config.link)
    paths.push_back(file.text);
  return paths;
}

LogicalResult ConfigOptions::reportErrorAt(StringRef value,
                                           const Twine &message) const {
  for (ArrayRef<Setting> settings :
       {ArrayRef(config.triple), ArrayRef(config.features),
        ArrayRef(config.link)})
    for (const Setting &setting : settings)
      if (setting && setting.text == value)
        return setting.place.reportError(message);
  return reportError(message);
}

FailureOr<ConfigTarget> ConfigTarget::create(const Config &config) {
  const Setting &kind = config.targetKind;
  Provided targets(&Manifest::targets);
  ConfigTarget target;
  target.entry = targets.find(kind.text);
  if (!target.entry)
    return kind.place.reportError(
        "unknown target kind '" + kind.text + "'; expected one of " +
        llvm::join(targets.getNames(), ", ") + " (see --list-plugins)");
  using Made = FailureOr<std::unique_ptr<Backend>>;
  auto factory =
      targets.getFactory<Made(const TargetOptions &)>("target", *target.entry);
  if (failed(factory))
    return failure();
  target.options = std::make_unique<ConfigOptions>(config);
  Made backend = (*factory)(*target.options);
  if (failed(backend))
    return failure();
  target.backend = std::move(*backend);
  return target;
}

FailureOr<const Manifest::Output *>
ConfigTarget::findOutput(const Setting &wanted) const {
  std::string names = "mlir";
  for (const Manifest::Output &output : entry->outputs) {
    if (output.name == wanted.text)
      return &output;
    names += ", " + output.name;
  }
  return wanted.place.reportError("cannot emit '" + wanted.text +
                                  "'; expected one of " + names);
}

LogicalResult graft::checkEmitIsKnown(const Config &config) {
  Provided targets(&Manifest::targets);
  llvm::SetVector<StringRef> kinds;
  kinds.insert("mlir");
  for (const Manifest::Target &target : targets.getEntries())
    for (const Manifest::Output &output : target.outputs)
      kinds.insert(output.name);
  const Setting &emit = config.emit;
  // An unknown target is the better explanation.
  if (!emit || kinds.contains(emit.text) ||
      (config.targetKind && !targets.find(config.targetKind.text)))
    return success();
  return emit.place.reportError("cannot emit '" + emit.text + "'" +
                                suggestName(emit.text, kinds.getArrayRef()));
}
