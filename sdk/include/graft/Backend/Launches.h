// What a lowered module asks of the host: buffers, and kernels to launch.

#ifndef GRAFT_BACKEND_LAUNCHES_H
#define GRAFT_BACKEND_LAUNCHES_H

#include "graft/Backend/Sizes.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>

namespace graft {

/// The version of the launch description that this release writes.
inline constexpr int launchFormatVersion = 1;

/// What the calling convention promises of every buffer, in bytes.
inline constexpr uint64_t deviceAlignment = 16;

/// A buffer or a scalar that kernels can take.
struct Operand {
  /// A computed operand is an integer that belongs to one launch.
  enum class Kind { Argument, Result, Temporary, Constant, Computed };

  Kind kind;
  /// The position among its function's operands of this kind.
  size_t index;
  mlir::Type type;
  /// The contents of a constant.
  mlir::TypedAttr data = nullptr;
  /// The extents of a buffer.
  llvm::SmallVector<Size, 4> shape = {};
  /// The bytes of a buffer, or the value of a computed operand.
  Size size = 0;
  /// Of an argument or a result: its position among the inputs, which are the
  /// parameters of the C function. Of a temporary: its storage, which it shares
  /// with others that are never live with it.
  size_t place = 0;
};

/// As in "argument".
llvm::StringRef getKindName(Operand::Kind kind);

/// A constant as it lies in memory: `pattern`, `count` times.
struct ConstantBytes {
  explicit ConstantBytes(mlir::TypedAttr data);
  std::string expand() const;

  std::string pattern;
  size_t count = 1;
};

struct Launch {
  /// The kernel in the IR: its module and its function.
  mlir::SymbolRefAttr symbol;
  /// The launch is skipped if one of these is not positive.
  std::array<Size, 3> grid;
  std::array<int64_t, 3> block;
  int64_t dynamicSharedBytes = 0;
  std::vector<Operand> arguments;

  /// What the target's compiler fills in.
  std::string name;
  uint64_t staticSharedBytes = 0;
};

/// A call is refused if `condition` is 0.
struct Requirement {
  Size condition;
  std::string message;
  /// Otherwise it is an assertion of the payload.
  bool isAboutExtents = true;
};

struct HostFunction {
  std::string name;
  /// The function's arguments and results come first, in order.
  std::vector<Operand> operands;
  std::vector<Launch> launches;
  SizeTable sizes;
  std::vector<Requirement> requirements;
  /// For a dynamic extent of a result, the size that it is required to equal.
  llvm::DenseMap<Size, Size> resultExtents;
};

/// Reads the public functions of `module`. Fails, with an error at the op, if
/// one does anything but compute and check sizes, allocate buffers and launch
/// kernels.
mlir::FailureOr<std::vector<HostFunction>> readLaunches(mlir::ModuleOp module);

/// The launch description, as docs/cuda.md defines it.
std::string describeLaunches(llvm::ArrayRef<HostFunction> functions,
                             llvm::StringRef targetKind, llvm::StringRef chip);

} // namespace graft

#endif // GRAFT_BACKEND_LAUNCHES_H
