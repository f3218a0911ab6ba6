// The C interface of compiled functions, as docs/calling.md defines it.

#ifndef GRAFT_BACKEND_CINTERFACE_H
#define GRAFT_BACKEND_CINTERFACE_H

#include "graft/Backend/Opaque.h"

#include "mlir/IR/BuiltinOps.h"

namespace llvm {
class Function;
class FunctionType;
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace graft {

/// What a compiled function returns. The numbers are released.
enum class Status : uint8_t {
  Success = 0,
  BadPointer = 1,
  BadExtents = 2,
  OutOfMemory = 3,
  AssertionFailed = 4,
  NoDriver = 5,
  DeviceError = 6,
  UnsupportedCpu = 7,
  NoWeights = 8,
};

/// As in "a pointer is null or misaligned".
llvm::StringRef getMeaning(Status status);

class CParameter : public Opaque<struct CParameterImpl> {
public:
  using Opaque::Opaque;

  /// A memref, whose dynamic extents follow its pointer, or a scalar.
  mlir::Type getType() const;
  bool isResult() const;
  bool isReadOnly() const;
};

/// A function as C sees it. It owns its parameters.
class CFunction : public SharedOpaque<struct CFunctionImpl> {
public:
  using SharedOpaque::SharedOpaque;

  /// As in the payload; see getCName.
  llvm::StringRef getName() const;
  OpaqueRange<CParameter> getParameters() const;
};

/// Reads a function that has been through graft-buffer-signature. Fails, with
/// an error at it, if C cannot pass one of its arguments.
mlir::FailureOr<CFunction> readCFunction(mlir::func::FuncOp function);

/// `name` if a C or C++ program can declare and link it. Otherwise `graft_` and
/// the name, with `_` for each character that an identifier cannot hold.
std::string getCName(llvm::StringRef name);

/// Warns of each function that gets another name in C, and fails if two get the
/// same.
llvm::LogicalResult checkCNames(llvm::ArrayRef<CFunction> functions,
                                mlir::Location location);

/// The header, for C and C++. With `hasStream`, a `void *` comes last.
std::string writeHeader(llvm::ArrayRef<CFunction> functions, bool hasStream);

/// Returns i32. Takes a `ptr` for a memref and an i64 for each of its dynamic
/// extents; i1, float or double for such a scalar; and for any other scalar an
/// integer of 8, 16, 32 or 64 bits, whose low bits are the value's.
llvm::FunctionType *getEntryType(const CFunction &function,
                                 llvm::LLVMContext &context, bool hasStream);

/// Adds the exported function, without a body, under its C name. A definition
/// that has this name already is renamed.
llvm::Function *declareEntry(const CFunction &function, llvm::Module &module,
                             bool hasStream);

/// For a scalar or an element of a type that readCFunction accepts: the type
/// that the header gives it, or each half of it if it is complex, and the
/// alignment that C gives that.
std::string getCType(mlir::Type element);
uint64_t getCAlignment(mlir::Type element);

} // namespace graft

#endif // GRAFT_BACKEND_CINTERFACE_H
