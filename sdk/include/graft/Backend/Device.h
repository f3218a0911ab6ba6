// A device: what runs the module that a config's last stage leaves. A
// Graft_Device of graft/Backend.td names the function that makes one.

#ifndef GRAFT_BACKEND_DEVICE_H
#define GRAFT_BACKEND_DEVICE_H

#include "graft/Backend/Array.h"
#include "graft/Backend/Backend.h"
#include "graft/Profile.h"

namespace graft {

/// One call of a compiled function. Only the host makes one, and later versions
/// add fields at the end.
struct Call {
  const TargetOptions &target;
  /// As the config's last stage leaves it. A device may change it.
  mlir::ModuleOp module;
  llvm::StringRef function;
  /// The arguments, and then the results. A scalar result has one element.
  llvm::ArrayRef<Array> operands;
  /// Asks a device that `hasTwoOrders` to run threads from the last to the
  /// first.
  bool isReversed = false;
};

/// A call that is ready on a device: compiled, and with its operands there.
/// It lives in a process of its own, whose crash or hang the host reports.
/// Every other failure is reported where it happens.
class Execution {
public:
  virtual ~Execution();

  /// Runs the function once, and gives the seconds that it took, without copies
  /// to or from the device. It may be called many times.
  virtual llvm::FailureOr<double> run() = 0;

  /// Brings the results and the memref arguments back to the call's operands.
  virtual llvm::LogicalResult fetch() = 0;

  /// The kernels of the last run, in the same order after each. It is called
  /// only if the device `canProfile`, and the module has `profileAttrName`.
  virtual std::vector<KernelTime> getProfile() const;
};

using Loaded = llvm::FailureOr<std::unique_ptr<Execution>>;

/// The host calls these methods in a forked process. A driver does not survive
/// a fork, so start it in them, and not in the constructor.
class Device {
public:
  virtual ~Device();

  virtual Loaded load(const Call &call) const = 0;

  /// The model of what runs the code, under which tuning records are kept. By
  /// default, that of this machine's CPU.
  virtual llvm::FailureOr<std::string> getHardwareName() const;

  /// Whether its executions have a profile. The host asks before it forks.
  virtual bool canProfile() const;
};

} // namespace graft

#endif // GRAFT_BACKEND_DEVICE_H
