#include "Run/Device.h"

#include "Target/Backend.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace graft;

FailureOr<std::string> graft::getCpuName() {
  return (llvm::sys::getHostCPUName() + ", " +
          Twine(llvm::hardware_concurrency().compute_thread_count()) +
          " threads")
      .str();
}

ArrayRef<Device> graft::getDevices() {
  static constexpr Device devices[] = {
      {"cpu", "cpu", loadOnCpu, getCpuName},
      {"cuda", "cuda", loadOnCuda, getCudaGpuName},
      {"sim", "cuda", loadOnSimulator, getCpuName, /*hasTwoOrders=*/true},
      {"vulkan", "vulkan", loadOnVulkan, getVulkanGpuName},
  };
  return devices;
}

const Device *graft::findDevice(StringRef name) {
  const auto *found = llvm::find_if(
      getDevices(), [&](const Device &device) { return device.name == name; });
  return found == getDevices().end() ? nullptr : found;
}

FailureOr<const Device *> graft::chooseDevice(StringRef name,
                                              const Config &config) {
  if (!config.targetKind)
    return reportError("the config has no 'target', so what it makes cannot "
                       "run; give it one, or let it extend 'cpu' or 'cuda'");
  if (failed(createBackend(config)))
    return failure();
  StringRef kind = config.targetKind.text;
  SmallVector<StringRef> all, fitting;
  for (const Device &device : getDevices()) {
    all.push_back(device.name);
    if (device.targetKind == kind)
      fitting.push_back(device.name);
  }
  if (!name.empty() && !findDevice(name))
    return reportError("unknown device '" + name + "'" +
                       suggestName(name, all));
  if (fitting.empty())
    return reportError("no device runs code for the target '" + kind + "'");
  if (!name.empty() && !llvm::is_contained(fitting, name))
    return reportError(
        "the device '" + name + "' cannot run code for the target '" + kind +
        "'; use --device=" + llvm::join(fitting, " or --device="));
  return findDevice(name.empty() ? fitting.front() : name);
}
