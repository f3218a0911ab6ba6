// What runs the module that a config's last stage leaves.

#ifndef GRAFT_HOST_RUN_DEVICE_H
#define GRAFT_HOST_RUN_DEVICE_H

#include "Config/Config.h"
#include "Run/Array.h"

#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// One call of a compiled function.
struct Call {
  const Config &config;
  /// As the config's last stage leaves it. A device may change it.
  mlir::ModuleOp module;
  llvm::StringRef function;
  /// The arguments, and then the results. A scalar result has one element.
  llvm::ArrayRef<Array> operands;
  /// Asks the simulator to run blocks and threads from the last to the first.
  bool isReversed = false;
};

/// A call that is ready on a device: compiled, and with its operands there.
/// It lives in a process of its own, whose crash or hang the caller reports.
/// Every other failure is reported where it happens.
class Execution {
public:
  virtual ~Execution() = default;

  /// Runs the function once, and gives the seconds that it took, without copies
  /// to or from the device. It may be called many times.
  virtual llvm::FailureOr<double> run() = 0;

  /// Brings the results and the memref arguments back to the call's operands.
  virtual llvm::LogicalResult fetch() = 0;
};

using Loaded = llvm::FailureOr<std::unique_ptr<Execution>>;

struct Device {
  /// The value of --device.
  llvm::StringRef name;
  /// The kind of target whose code it runs.
  llvm::StringRef targetKind;
  Loaded (*load)(const Call &call);
  /// The model of what runs the code. Like `load`, it may start a driver.
  llvm::FailureOr<std::string> (*getHardwareName)();
  /// Whether it heeds `Call::isReversed`.
  bool hasTwoOrders = false;
};

Loaded loadOnCpu(const Call &call);
Loaded loadOnSimulator(const Call &call);
Loaded loadOnCuda(const Call &call);
Loaded loadOnVulkan(const Call &call);

llvm::FailureOr<std::string> getCpuName();
llvm::FailureOr<std::string> getCudaGpuName();
llvm::FailureOr<std::string> getVulkanGpuName();

/// The first device for a kind of target is its default.
llvm::ArrayRef<Device> getDevices();

/// Null if there is none of this name.
const Device *findDevice(llvm::StringRef name);

/// The device of this name, or the default if it is empty. Reports an error
/// unless it runs what `config` makes.
llvm::FailureOr<const Device *> chooseDevice(llvm::StringRef name,
                                             const Config &config);

} // namespace graft

#endif // GRAFT_HOST_RUN_DEVICE_H
