// From lowered gpu.modules to one LLVM module, for any GPU that LLVM knows.

#ifndef GRAFT_BACKEND_GPUKERNELS_H
#define GRAFT_BACKEND_GPUKERNELS_H

#include "graft/Backend/Launches.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace graft {

/// Gives the empty `program` the layout of `machine`, and links every kernel
/// that `host` launches into it. Fills in each launch's name and shared
/// memory. The kernels may hold ops of `dialect`, beside LLVM's.
mlir::LogicalResult linkKernels(mlir::ModuleOp module, const HostProgram &host,
                                llvm::StringRef dialect,
                                const llvm::TargetMachine &machine,
                                llvm::Module &program);

/// Device libraries give square roots, or their reciprocals, as the hardware's
/// approximations. This defines the functions of these names, if `program`
/// declares them, by a square root and a division that are correctly rounded.
void defineSquareRoots(llvm::Module &program,
                       llvm::ArrayRef<llvm::StringRef> roots,
                       llvm::ArrayRef<llvm::StringRef> reciprocals);

/// If `program` calls a function whose name starts with `prefix` and does not
/// define it, links in what it needs of a bitcode file. `find` gives the file's
/// path, and is told of one such function.
mlir::LogicalResult linkLibrary(
    llvm::Module &program, llvm::StringRef prefix,
    llvm::function_ref<mlir::FailureOr<std::string>(llvm::StringRef)> find);

/// Optimizes `program`, made of `module`, and refuses it if it still calls a
/// function that it does not define and that is not `provided` by the driver.
mlir::LogicalResult optimizeKernels(mlir::ModuleOp module,
                                    llvm::Module &program,
                                    llvm::TargetMachine &machine,
                                    llvm::ArrayRef<llvm::StringRef> provided);

} // namespace graft

#endif // GRAFT_BACKEND_GPUKERNELS_H
