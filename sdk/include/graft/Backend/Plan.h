// The launches of one call on a GPU, with every size known.

#ifndef GRAFT_BACKEND_PLAN_H
#define GRAFT_BACKEND_PLAN_H

#include "graft/Backend/Device.h"
#include "graft/Backend/Launches.h"

namespace graft {

struct Plan {
  struct Buffer {
    /// For messages, as in "argument 0".
    std::string name;
    size_t size;
    /// What it holds at first; empty if that is undefined.
    std::string contents;
    /// Where `fetch` puts it; empty unless it is a result or a memref argument.
    llvm::MutableArrayRef<char> destination;
  };

  struct Argument {
    /// An index in `buffers`, unless the argument goes by value.
    std::optional<size_t> buffer;
    /// The bytes of a scalar.
    std::string value;
  };

  struct Step {
    /// Names the kernel.
    const Launch *launch;
    std::array<int64_t, 3> grid;
    std::vector<Argument> arguments;
  };

  std::vector<Buffer> buffers;
  /// In order. A launch with an empty grid has no step.
  std::vector<Step> steps;
};

/// The parameters of the C function for `call`, with 0 for each pointer.
std::vector<int64_t> getInputs(const Call &call, const HostFunction &function);

/// Plans `call`, whose function is among `functions`. They must outlive the
/// plan. Reports an error if the operands' extents do not fit the function.
llvm::FailureOr<Plan> planCall(const Call &call,
                               llvm::ArrayRef<HostFunction> functions);

} // namespace graft

#endif // GRAFT_BACKEND_PLAN_H
