// From LLVM IR to assembly, an object file or a shared library.

#ifndef GRAFT_BACKEND_OBJECT_H
#define GRAFT_BACKEND_OBJECT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <memory>
#include <optional>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
class Triple;
} // namespace llvm

namespace graft {

/// For every CPU of this machine's architecture. graft/Backend/Machine.h makes
/// others.
std::unique_ptr<llvm::TargetMachine> createNativeMachine();

/// Gives `module` the machine's triple and layout, and each function its CPU,
/// beside the features that it asks for itself. Then verifies and optimizes it.
llvm::LogicalResult optimizeFor(llvm::TargetMachine &machine,
                                llvm::Module &module);

/// Compiles a module that optimizeFor has seen. What has external linkage is
/// exported, so everything but the entries should be internal.
llvm::FailureOr<std::string> emitObject(llvm::TargetMachine &machine,
                                        llvm::Module &module);
llvm::FailureOr<std::string> emitAssembly(llvm::TargetMachine &machine,
                                          llvm::Module &module);

/// The path of LLVM's own ld.lld, or else of one on PATH.
std::optional<std::string> searchLld();

/// GRAFT_LINKER, or else ld.lld, or else ld.
llvm::FailureOr<std::string> findLinker();

/// The path of a library that is named as for dlopen, as in "libdl.so.2". It is
/// the one that programs run with, so no development package is needed.
llvm::FailureOr<std::string> findSystemLibrary(llvm::StringRef name);

/// The same for any machine, and also for a start file such as "Scrt1.o".
/// Another architecture's are under GRAFT_SYSROOT, or else where Debian's cross
/// packages put them.
llvm::FailureOr<std::string> findSystemLibrary(llvm::StringRef name,
                                               const llvm::Triple &triple);

/// Links `object` to those of libc, libm and `libraries` that it calls, with
/// what findLinker finds.
llvm::FailureOr<std::string>
linkShared(llvm::StringRef object,
           llvm::ArrayRef<llvm::StringRef> libraries = {});

/// The same for any machine. The linker gets `arguments` after the object.
llvm::FailureOr<std::string>
linkShared(llvm::StringRef object, const llvm::Triple &triple,
           llvm::ArrayRef<llvm::StringRef> libraries,
           llvm::ArrayRef<std::string> arguments);

} // namespace graft

#endif // GRAFT_BACKEND_OBJECT_H
