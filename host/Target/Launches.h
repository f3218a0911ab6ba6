// What a lowered module asks of the host: buffers, and kernels to launch.

#ifndef GRAFT_HOST_TARGET_LAUNCHES_H
#define GRAFT_HOST_TARGET_LAUNCHES_H

#include "mlir/IR/BuiltinOps.h"

#include <array>

namespace graft {

/// The version of the launch description that this release writes.
inline constexpr int launchFormatVersion = 1;

/// A buffer or a scalar that kernels can take.
struct Operand {
  enum class Kind { Argument, Result, Temporary, Constant };

  Kind kind;
  /// The position among its function's operands of this kind.
  size_t index;
  mlir::Type type;
  /// The contents of a constant.
  mlir::DenseElementsAttr data;
};

/// As in "argument".
llvm::StringRef getKindName(Operand::Kind kind);

/// A constant as it lies in memory.
std::string getBytes(mlir::DenseElementsAttr data);

struct Launch {
  /// The kernel in the IR: its module and its function.
  mlir::SymbolRefAttr symbol;
  std::array<int64_t, 3> grid;
  std::array<int64_t, 3> block;
  int64_t dynamicSharedBytes = 0;
  std::vector<Operand> arguments;

  /// What the target's compiler fills in.
  std::string name;
  uint64_t staticSharedBytes = 0;
};

struct HostFunction {
  std::string name;
  std::vector<Operand> operands;
  std::vector<Launch> launches;
};

/// Reads the public functions of `module`. Fails, with an error at the op, if
/// one does anything but allocate buffers and launch kernels.
mlir::FailureOr<std::vector<HostFunction>> readLaunches(mlir::ModuleOp module);

/// The launch description, as docs/cuda.md defines it.
std::string describeLaunches(llvm::ArrayRef<HostFunction> functions,
                             llvm::StringRef targetKind, llvm::StringRef chip);

} // namespace graft

#endif // GRAFT_HOST_TARGET_LAUNCHES_H
