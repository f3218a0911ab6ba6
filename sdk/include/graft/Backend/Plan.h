// The launches of one call on a GPU, with every size known.

#ifndef GRAFT_BACKEND_PLAN_H
#define GRAFT_BACKEND_PLAN_H

#include "graft/Backend/Device.h"
#include "graft/Backend/Launches.h"

namespace graft {

/// Memory that the device must allocate.
class PlannedBuffer : public Opaque<struct PlannedBufferImpl> {
public:
  using Opaque::Opaque;

  /// For messages, as in "argument 0".
  llvm::StringRef getName() const;
  size_t getNumBytes() const;
  /// What it holds at first; empty if that is undefined.
  llvm::StringRef getContents() const;
  /// Where `fetch` puts it; empty unless it is a result or a memref argument.
  llvm::MutableArrayRef<char> getDestination() const;
  /// Whether it is a constant or a tensor argument, which no kernel may write.
  bool isReadOnly() const;
};

class PlannedArgument : public Opaque<struct PlannedArgumentImpl> {
public:
  using Opaque::Opaque;

  /// A position among the plan's buffers, unless the argument goes by value.
  std::optional<size_t> getBuffer() const;
  /// The bytes of a scalar.
  llvm::StringRef getValue() const;
};

class PlannedLaunch : public Opaque<struct PlannedLaunchImpl> {
public:
  using Opaque::Opaque;

  /// Names the kernel, and gives its block.
  Launch getLaunch() const;
  std::array<int64_t, 3> getGrid() const;
  OpaqueRange<PlannedArgument> getArguments() const;
};

/// It owns all that is reached from it, and keeps its HostProgram alive.
class Plan : public SharedOpaque<struct PlanImpl> {
public:
  using SharedOpaque::SharedOpaque;

  /// Those of the call's operands come first, in order.
  OpaqueRange<PlannedBuffer> getBuffers() const;
  /// In order, and without those whose grid is empty.
  OpaqueRange<PlannedLaunch> getLaunches() const;
  /// The parameters of the C function, with 0 for each pointer.
  llvm::ArrayRef<int64_t> getInputs() const;
};

/// Plans `call`, of which readLaunches gave `program`. The call's operands must
/// outlive the plan. Reports an error if their extents do not fit the function,
/// or if a grid exceeds the device's `maxGrid` along an axis.
llvm::FailureOr<Plan> planCall(const Call &call, const HostProgram &program,
                               const std::array<int64_t, 3> &maxGrid);

} // namespace graft

#endif // GRAFT_BACKEND_PLAN_H
