// What NVVM's intrinsics and PTX's instructions do on the simulator.

#ifndef GRAFT_CUDA_SIMULATOR_INTRINSICS_H
#define GRAFT_CUDA_SIMULATOR_INTRINSICS_H

#include "Simulator/Machine.h"

namespace llvm {
class InlineAsm;
} // namespace llvm

namespace graft::sim {

/// It has no handler if the simulator lacks the operation.
struct Builtin {
  Handler handler;
  /// Whether the handler joins a collective.
  bool canWait = false;
  /// For messages, where the intrinsic's own name will not do.
  llvm::StringRef title = {};
};

/// Each takes a name without "llvm.nvvm.".
Builtin findThreadIntrinsic(llvm::StringRef name);
Builtin findMatrixIntrinsic(llvm::StringRef name);
Builtin findMathIntrinsic(llvm::StringRef name);

Builtin findAssembly(const llvm::InlineAsm &assembly);

/// An intrinsic that only joins `collective`. If its scope is a mask's lanes,
/// the operand at `maskPosition` is the mask.
inline Builtin makeCollective(Collective collective,
                              unsigned maskPosition = 0) {
  return {[collective = std::move(collective), maskPosition](Thread &thread) {
            thread.join(collective, collective.scope == Collective::Scope::Lanes
                                        ? thread.in(maskPosition)
                                        : ~0U);
          },
          /*canWait=*/true};
}

/// The address that an operand holds.
template <typename T = char>
T *toPointer(uint64_t bits) {
  return llvm::bit_cast<T *>(bits);
}

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_INTRINSICS_H
