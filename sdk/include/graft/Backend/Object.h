// From LLVM IR to an object file or a shared library for this machine's
// architecture. What takes a TargetMachine serves any, and the rest leaves room
// for an overload that takes a triple.

#ifndef GRAFT_BACKEND_OBJECT_H
#define GRAFT_BACKEND_OBJECT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <memory>
#include <optional>
#include <vector>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir {
class Builder;
class NamedAttrList;
} // namespace mlir

namespace graft {

/// The CPUs that createNativeMachine takes, `native` first.
std::vector<llvm::StringRef> getNativeCpus();

/// Makes position-independent code for one of getNativeCpus(), or by default
/// for every CPU of the architecture.
std::unique_ptr<llvm::TargetMachine>
createNativeMachine(llvm::StringRef cpu = "");

/// Adds the vector registers and the caches of one of getNativeCpus() to the
/// `facts` of graft/Hardware.h.
void describeNativeCpu(llvm::StringRef cpu, mlir::Builder &builder,
                       mlir::NamedAttrList &facts);

/// Gives `module` the machine's triple and layout, and each function its CPU.
/// Then verifies and optimizes it.
llvm::LogicalResult optimizeFor(llvm::TargetMachine &machine,
                                llvm::Module &module);

/// Compiles a module that optimizeFor has seen. What has external linkage is
/// exported, so everything but the entries should be internal.
llvm::FailureOr<std::string> emitObject(llvm::TargetMachine &machine,
                                        llvm::Module &module);

/// The path of LLVM's own ld.lld, or else of one on PATH.
std::optional<std::string> searchLld();

/// A linker for this machine: GRAFT_LINKER, or else ld.lld, or else ld.
llvm::FailureOr<std::string> findLinker();

/// The path of a library that is named as for dlopen, as in "libdl.so.2". It is
/// the one that programs run with, so no development package is needed.
llvm::FailureOr<std::string> findSystemLibrary(llvm::StringRef name);

/// Links `object` to those of libc, libm and `libraries` that it calls, with
/// what findLinker finds.
llvm::FailureOr<std::string>
linkShared(llvm::StringRef object,
           llvm::ArrayRef<llvm::StringRef> libraries = {});

} // namespace graft

#endif // GRAFT_BACKEND_OBJECT_H
