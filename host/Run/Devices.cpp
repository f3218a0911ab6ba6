#include "Run/Devices.h"

#include "Plugins/Provided.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace graft;

static FailureOr<OpenDevice> open(const Provided<Manifest::Device> &devices,
                                  const Manifest::Device &entry) {
  auto create = devices.getFactory<std::unique_ptr<Device>()>("device", entry);
  if (failed(create))
    return failure();
  return OpenDevice{entry, (*create)()};
}

FailureOr<OpenDevice> graft::chooseDevice(StringRef name,
                                          const Config &config) {
  if (!config.targetKind)
    return reportError("the config has no 'target', so what it makes cannot "
                       "run; give it one, or let it extend a config that has "
                       "one (see --list-configs)");
  if (failed(ConfigTarget::create(config)))
    return failure();
  StringRef kind = config.targetKind.text;
  Provided devices(&Manifest::devices);
  if (!name.empty() && !devices.find(name))
    return reportError("unknown device '" + name + "'" +
                       suggestName(name, devices.getNames()));

  // Those of the target's own plugin come first, so that no other plugin
  // changes its default.
  SmallVector<StringRef> fitting;
  for (const Manifest *manifest : PluginSet::get().getManifests()) {
    bool isOwn =
        std::ranges::count(manifest->targets, kind, &Manifest::Target::name);
    size_t position = isOwn ? 0 : fitting.size();
    for (const Manifest::Device &device : manifest->devices)
      if (device.target == kind)
        fitting.insert(fitting.begin() + position++, device.name);
  }
  if (fitting.empty())
    return reportError("no device runs code for the target '" + kind + "'");
  if (!name.empty() && !llvm::is_contained(fitting, name))
    return reportError(
        "the device '" + name + "' cannot run code for the target '" + kind +
        "'; use --device=" + llvm::join(fitting, " or --device="));
  return open(devices, *devices.find(name.empty() ? fitting.front() : name));
}

FailureOr<OpenDevice> graft::chooseReferenceDevice(ModuleOp module) {
  llvm::StringSet<> dialects;
  module.walk([&](Operation *op) {
    dialects.insert(op->getName().getDialectNamespace());
  });
  Provided devices(&Manifest::devices);
  const Manifest::Device *general = nullptr;
  for (const Manifest::Device &device : devices.getEntries()) {
    if (device.referenceConfig.empty())
      continue;
    if (dialects.contains(device.referenceDialect))
      return open(devices, device);
    if (!general && device.referenceDialect.empty())
      general = &device;
  }
  if (!general)
    return reportError("no device runs a payload without a schedule, as a "
                       "check needs (see --list-plugins)");
  return open(devices, *general);
}
