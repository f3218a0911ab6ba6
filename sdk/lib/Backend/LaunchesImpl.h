// What the handles of graft/Backend/Launches.h stand for.

#ifndef GRAFT_LIB_BACKEND_LAUNCHESIMPL_H
#define GRAFT_LIB_BACKEND_LAUNCHESIMPL_H

#include "SizeTable.h"
#include "graft/Backend/Launches.h"

#include "llvm/Support/JSON.h"

namespace graft {

/// What a target adds to an object of the launch description, in order.
using Keys = std::vector<std::pair<std::string, llvm::json::Value>>;

struct LLVM_LIBRARY_VISIBILITY OperandImpl {
  /// Its function's.
  const SizeTable *sizes;
  Operand::Kind kind;
  size_t index;
  mlir::Type type;
  /// The contents of a constant, or the first ones of state.
  mlir::TypedAttr data = nullptr;
  llvm::SmallVector<SizeId, 4> shape = {};
  /// The bytes of a buffer, or the value of a computed operand.
  SizeId size = 0;
  /// The input of an argument or a result, or the storage of a temporary.
  size_t place = 0;
  Keys keys = {};
  /// Of state.
  mlir::StringAttr globalName = nullptr;
};

struct LLVM_LIBRARY_VISIBILITY LaunchImpl {
  /// Its function's.
  SizeTable *sizes = nullptr;
  mlir::SymbolRefAttr symbol;
  std::array<SizeId, 3> grid;
  std::array<int64_t, 3> block;
  int64_t dynamicSharedBytes = 0;
  std::vector<OperandImpl> arguments;
  std::string name;
  uint64_t staticSharedBytes = 0;
  Keys keys;
};

struct LLVM_LIBRARY_VISIBILITY RequirementImpl {
  Size condition;
  std::string message;
  /// Otherwise it is an assertion of the payload.
  bool isAboutExtents = true;
};

struct LLVM_LIBRARY_VISIBILITY HostFunctionImpl {
  std::string name;
  std::vector<OperandImpl> operands;
  std::vector<LaunchImpl> launches;
  /// Stays in place when the function moves.
  std::unique_ptr<SizeTable> sizes = std::make_unique<SizeTable>();
  std::vector<RequirementImpl> requirements;
  /// For a dynamic extent of a result, the size that it is required to equal.
  llvm::DenseMap<SizeId, SizeId> resultExtents;
};

struct LLVM_LIBRARY_VISIBILITY HostProgramImpl {
  std::vector<HostFunctionImpl> functions;
  Keys keys;
};

/// As in "argument".
LLVM_LIBRARY_VISIBILITY llvm::StringRef getKindName(Operand::Kind kind);

/// All the bytes of a constant.
LLVM_LIBRARY_VISIBILITY std::string expandConstant(Operand constant);

} // namespace graft

#endif // GRAFT_LIB_BACKEND_LAUNCHESIMPL_H
