// What a lowered module asks of the host: buffers, and kernels to launch.

#ifndef GRAFT_BACKEND_LAUNCHES_H
#define GRAFT_BACKEND_LAUNCHES_H

#include "graft/Backend/Opaque.h"
#include "graft/Backend/SizeNode.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace graft {

struct Call;
class SizeTable;
enum class Status : uint8_t;

/// What the calling convention promises of every buffer, in bytes.
inline constexpr uint64_t deviceAlignment = 16;

/// An integer that the host computes from a call's extents and scalar
/// arguments. It is a part of a HostProgram.
class Size {
public:
  Size(const SizeTable &table, int64_t position)
      : table(&table), position(position) {}

  /// Nothing if it depends on the call.
  std::optional<int64_t> getConstant() const;
  /// Among its function's getSizeNodes. Equal expressions have one position.
  int64_t getPosition() const { return position; }
  /// In the syntax of the launch description.
  std::string print() const;

private:
  const SizeTable *table;
  int64_t position;
};

/// A buffer or a scalar that kernels can take.
class Operand : public Opaque<struct OperandImpl> {
public:
  using Opaque::Opaque;

  /// A computed operand is an integer that belongs to one launch. State is a
  /// buffer that starts as a constant, and keeps what kernels write to it from
  /// one call to the next.
  enum class Kind { Argument, Result, Temporary, Constant, Computed, State };

  Kind getKind() const;
  /// The position among its function's operands of this kind. Views of one
  /// buffer have its kind and its index.
  size_t getIndex() const;
  /// For messages, as in "argument 0".
  std::string getName() const;
  /// A memref or a scalar.
  mlir::Type getType() const;
  bool isBuffer() const;

  /// Of a buffer.
  llvm::SmallVector<Size> getShape() const;
  Size getNumBytes() const;
  /// Of an argument or a result: its position among the inputs, which are the
  /// parameters of the C function.
  int64_t getInput() const;
  /// Of a temporary: the number of its storage, which it shares with others
  /// that are never live with it.
  int64_t getStorage() const;
  /// Of a computed operand.
  Size getValue() const;
  /// Of state: its name in the payload, by which functions share it.
  mlir::StringAttr getGlobalName() const;
  /// Of a constant, or the first value of state. Equal constants have one
  /// attribute, in any function.
  mlir::TypedAttr getAttribute() const;
  /// A constant as it lies in memory: the pattern, so many times.
  std::string getPattern() const;
  int64_t getNumRepeats() const;

  /// Of a launch's argument; see HostProgram::setKey.
  void setKey(llvm::StringRef key, const llvm::json::Value &value);
};

class Launch : public Opaque<struct LaunchImpl> {
public:
  using Opaque::Opaque;

  /// The kernel in the IR: its module and its function.
  mlir::SymbolRefAttr getSymbol() const;
  /// The launch is skipped if one of these is not positive.
  std::array<Size, 3> getGrid() const;
  std::array<int64_t, 3> getBlock() const;
  int64_t getDynamicSharedBytes() const;
  OpaqueRange<Operand> getArguments() const;

  /// The kernel's name in the binary, and its own shared memory. The target's
  /// compiler sets them, as linkKernels does.
  llvm::StringRef getName() const;
  void setName(llvm::StringRef name);
  uint64_t getStaticSharedBytes() const;
  void setStaticSharedBytes(uint64_t bytes);

  /// See HostProgram::setKey.
  void setKey(llvm::StringRef key, const llvm::json::Value &value);
};

/// A call is refused, with the status, if the condition is 0.
class Requirement : public Opaque<struct RequirementImpl> {
public:
  using Opaque::Opaque;

  Size getCondition() const;
  Status getStatus() const;
  llvm::StringRef getMessage() const;
};

class HostFunction : public Opaque<struct HostFunctionImpl> {
public:
  using Opaque::Opaque;

  llvm::StringRef getName() const;
  /// The function's arguments and results come first, in order.
  OpaqueRange<Operand> getOperands() const;
  OpaqueRange<Launch> getLaunches() const;
  OpaqueRange<Requirement> getRequirements() const;
  /// All of its sizes, for evaluateSizes.
  llvm::ArrayRef<SizeNode> getSizeNodes() const;
};

/// The host's half of a module. It owns all that is reached from it.
class HostProgram : public SharedOpaque<struct HostProgramImpl> {
public:
  using SharedOpaque::SharedOpaque;

  OpaqueRange<HostFunction> getFunctions() const;
  /// Those of every function, in order.
  std::vector<Launch> getLaunches() const;

  /// Adds a key of the target's own to `target` in the launch description, or
  /// replaces one that it added. Text that `value` only refers to must outlive
  /// the program.
  void setKey(llvm::StringRef key, const llvm::json::Value &value);
};

/// Reads the public functions of `module`. Fails, with an error at the op, if
/// one does anything but compute and check sizes, allocate buffers and launch
/// kernels.
///
/// These two give only the kinds of operands and of sizes that are named here.
/// A back end that knows a later kind will have to ask for it.
mlir::FailureOr<HostProgram> readLaunches(mlir::ModuleOp module);
/// Keeps only the function that is called, and fails if there is none.
mlir::FailureOr<HostProgram> readLaunches(const Call &call);

/// The launch description, as docs/cuda.md defines it.
std::string describeLaunches(const HostProgram &program,
                             llvm::StringRef targetKind, llvm::StringRef chip);

} // namespace graft

#endif // GRAFT_BACKEND_LAUNCHES_H
