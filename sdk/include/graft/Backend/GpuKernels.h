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

/// A kernel that is compiled once. The layout is final.
struct LaunchedKernel {
  /// Its gpu.module.
  mlir::Operation *source;
  /// Of its symbol in the binary.
  std::string name;
  std::vector<Launch> launches;
};

/// The first half of linkKernels, for a target that compiles each kernel alone.
/// Fills in each launch's name.
mlir::FailureOr<std::vector<LaunchedKernel>>
collectKernels(mlir::ModuleOp module, const HostProgram &host);

/// The second half, for one kernel, whose `source` may be a copy in another
/// context. Gives the bytes of its static shared memory.
mlir::FailureOr<uint64_t> linkKernel(mlir::Operation *source, Launch launch,
                                     llvm::StringRef name,
                                     llvm::StringRef dialect,
                                     const llvm::TargetMachine &machine,
                                     llvm::Module &program);

/// All that linkKernel reads of `launch`, for the key of a cache.
std::string describeKernelUse(Launch launch);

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
